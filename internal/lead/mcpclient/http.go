package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// originOnly adds a server's headers to each request, and sends none to another origin,
// whether a redirect or an SSE server's endpoint names it.
type originOnly struct {
	origin  *url.URL
	headers map[string]string
	next    http.RoundTripper
}

// errForgotten means that a server, having restarted, did not take a call. So it may be made again.
var errForgotten = errors.New("it no longer knows the session")

type forgottenKey struct{}

// watchForgotten tells whether a call's own request was turned away. The SDK's ErrSessionMissing
// can't: every call under way gets that, those that the server did take too.
func watchForgotten(ctx context.Context) (context.Context, *atomic.Bool) {
	forgotten := new(atomic.Bool)
	return context.WithValue(ctx, forgottenKey{}, forgotten), forgotten
}

func (s *server) httpClient() *http.Client {
	origin, _ := url.Parse(s.config.URL) // one that doesn't parse is a Fault
	return &http.Client{Transport: originOnly{origin, s.config.Headers, authorizing{s}}}
}

func (o originOnly) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != o.origin.Scheme || !strings.EqualFold(req.URL.Host, o.origin.Host) {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, fmt.Errorf("the server points to %s://%s; if that is right, make it the url", req.URL.Scheme, req.URL.Host)
	}
	req = req.Clone(req.Context())
	for name, value := range o.headers {
		req.Header.Set(name, value)
	}
	resp, err := o.next.RoundTrip(req)
	if forgotten, ok := req.Context().Value(forgottenKey{}).(*atomic.Bool); ok && err == nil && req.Method == http.MethodPost {
		forgotten.Store(resp.StatusCode == http.StatusNotFound)
	}
	// The SDK bounds each event of a stream, but reads a plain reply whole.
	if err == nil && (resp.StatusCode != http.StatusOK || !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")) {
		resp.Body = http.MaxBytesReader(nil, resp.Body, mcp.DefaultMaxEventSize)
	}
	return resp, err
}
