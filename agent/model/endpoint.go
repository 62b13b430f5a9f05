package model

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
)

const (
	defaultTimeout = 10 * time.Minute
	// maxStreamBytes is about four times the stream of the longest reply that any
	// model can write.
	maxStreamBytes = 128 << 20
	maxErrorBytes  = 64 << 10
)

// httpClient follows no redirect, so a key goes to base_url and nowhere else.
var httpClient = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 30 * time.Second,
		ForceAttemptHTTP2:   true,
		WriteBufferSize:     32 << 10,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     90 * time.Second,
	},
}

// An endpoint is where requests go, with what they need to get there.
type endpoint struct {
	base    *url.URL
	key     string
	headers map[string]string
	timeout time.Duration
	secrets *strings.Replacer
}

func newEndpoint(class class, c Config) (*endpoint, error) {
	base, key, err := class.address(c)
	if err != nil {
		return nil, err
	}
	e := &endpoint{base: base, key: key, headers: c.Headers, timeout: cmp.Or(c.Timeout, defaultTimeout)}

	password, _ := base.User.Password()
	secrets := []string{key, password}
	for _, value := range c.Headers {
		secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
	}
	var pairs []string
	for _, secret := range secrets {
		// Anything shorter is a placeholder, and a part of too many words.
		if len(secret) > 3 {
			pairs = append(pairs, secret, "***")
		}
	}
	e.secrets = strings.NewReplacer(pairs...)
	return e, nil
}

// send makes a request through next. What it returns is a successful response of
// bounded size that is never silent for longer than the timeout.
func (e *endpoint) send(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	for name, value := range e.headers {
		req.Header.Set(name, value)
	}
	// llama.cpp closes a connection after a stream without saying so, and a quick
	// next step finds it dead. An empty entry, which is not sent, lets net/http
	// move to a new connection when a reused one gives no byte of a response.
	req.Header["X-Idempotency-Key"] = nil
	// Anthropic's SDK wraps the body in a type that net/http must assume to be slow, and so
	// sends the headers ahead of it. A plain copy goes out in the same write.
	if body, err := req.GetBody(); err == nil {
		req.Body = body
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	timer := time.AfterFunc(e.timeout, func() {
		cancel(&agent.ModelError{Code: "timeout", Message: fmt.Sprintf("%s sent nothing for %v", e.base.Host, e.timeout)})
	})
	res, err := next(req.WithContext(ctx))
	if err != nil {
		timer.Stop()
		cancel(err)
		return nil, context.Cause(ctx)
	}
	res.Body = &watchedBody{body: res.Body, ctx: ctx, cancel: cancel, timer: timer, timeout: e.timeout}
	if res.StatusCode != http.StatusOK || hasType(res, "text/html") {
		return nil, responseError(res)
	}
	return res, nil
}

func hasType(res *http.Response, mediaType string) bool {
	return strings.HasPrefix(res.Header.Get("Content-Type"), mediaType)
}

// expectStream turns a response that is one JSON value into the error that it most likely holds.
func expectStream(res *http.Response) error {
	if hasType(res, "application/json") {
		return responseError(res)
	}
	return nil
}

type watchedBody struct {
	body    io.ReadCloser
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
	read    int
}

func (b *watchedBody) Read(p []byte) (int, error) {
	// Only time spent waiting counts, not the time that the reader takes.
	b.timer.Reset(b.timeout)
	n, err := b.body.Read(p)
	b.timer.Stop()
	b.read += n
	if b.read > maxStreamBytes {
		b.cancel(&agent.ModelError{Code: "reply_too_large", Message: fmt.Sprintf("the reply's stream passed %d MiB", maxStreamBytes>>20)})
	}
	if b.ctx.Err() != nil {
		return 0, context.Cause(b.ctx)
	}
	return n, err
}

// Close waits briefly for the end of the response, which follows the last event.
// Without that, every step of a run would need a new connection.
func (b *watchedBody) Close() error {
	b.timer.Reset(100 * time.Millisecond)
	_, _ = io.CopyN(io.Discard, b.body, 4096)
	b.timer.Stop()
	defer b.cancel(nil)
	return b.body.Close()
}
