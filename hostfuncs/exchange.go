package hostfuncs

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

var (
	errHeadTooLarge = errorf(statusLimit, "a request's URL and header are over the limit of 64 KiB")

	// hostHeaders are the host's to set. Host could steer a request to another
	// site behind the same address, and Accept-Encoding could get a body that
	// the host can't search for secrets.
	hostHeaders = []string{
		"Host", "Accept-Encoding", "Connection", "Content-Length", "Expect", "Keep-Alive",
		"Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
	}
	methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "QUERY", "PROPFIND", "REPORT"}
)

// exchange is one request of a guest, through its redirects. It follows those
// itself, so that each hop is checked and gets only the secrets that it may have.
type exchange struct {
	session *Session // Only its log and its caller are used, since a batch's requests run concurrently.
	network *network
	budget  *internalapi.HTTPUse

	method string
	url    *url.URL
	to     destination
	header http.Header // It keeps the placeholders, which are filled in again for each hop.
	body   []byte

	own map[ownKey]ownSecret // These are the caller's secrets for the hops so far.

	sent    []*secret // These were filled in for some hop.
	inQuery []*secret // These were filled into the first URL.
	exposed []*secret // These may go to a host that was visited, so its answers could hold them.
	forms   []string  // These encode the exposed secrets, longest first, since one may contain another.
}

func (s *Session) fetch(ctx context.Context, request fetchRequest) (fetchResponse, error) {
	if request.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, request.Timeout)
		defer cancel()
	}
	x := &exchange{session: s, network: s.host.network, own: map[ownKey]ownSecret{}, budget: cmp.Or(internalapi.RelayOf(ctx).HTTP, &s.http)}
	response, err := x.run(ctx, request)
	if err != nil {
		return fetchResponse{}, x.blankError(explain(x.to, err))
	}
	return x.blankResponse(response), nil
}

func (x *exchange) run(ctx context.Context, request fetchRequest) (fetchResponse, error) {
	if err := x.start(ctx, request); err != nil {
		return fetchResponse{}, err
	}
	for range 1 + maxRedirects {
		response, err := x.send(ctx)
		if err == nil && response.StatusCode == http.StatusUnauthorized && x.renewOwn(ctx) { // Such a request has had no effect.
			response.Body.Close()
			response, err = x.send(ctx)
		}
		if err != nil {
			return fetchResponse{}, err
		}
		if request.NoRedirect || !isRedirect(response) {
			defer response.Body.Close()
			return x.read(ctx, response)
		}
		response.Body.Close()
		if err := x.redirect(ctx, response); err != nil {
			return fetchResponse{}, err
		}
		if !internalapi.MayRedirect(ctx, x.url) {
			return fetchResponse{}, errorf(statusFailed, "the page redirects to %.2000s, which is on another host; to go on, fetch that address", x.url)
		}
	}
	return fetchResponse{}, errorf(statusLimit, "a request is over the limit of %d redirects", maxRedirects)
}

func (x *exchange) start(ctx context.Context, request fetchRequest) (err error) {
	x.method, x.header = strings.ToUpper(cmp.Or(request.Method, "GET")), http.Header{}
	size := len(request.URL)
	for name, values := range request.Header {
		name = http.CanonicalHeaderKey(name)
		size += len(name) + len(strings.Join(values, ", "))
		if !slices.Contains(hostHeaders, name) {
			x.header[name] = append(x.header[name], values...)
		}
	}
	switch {
	case size > maxHeaderBytes:
		return errHeadTooLarge
	case len(request.Body) > maxBodyBytes:
		return errorf(statusLimit, "a request's body is over the limit of 8 MiB")
	case !slices.Contains(methods, x.method): // CONNECT would open a tunnel, and TRACE would echo a secret.
		return errorf(statusInvalid, "a method is one of %s", strings.Join(methods, ", "))
	}
	if err := x.network.refuseUnfilled(request); err != nil {
		return err
	}
	if err := reserve(ctx, int64(len(request.Body))); err != nil {
		return err
	}
	// net/http may still be reading the body after it has returned the response.
	x.body = bytes.Clone(request.Body)
	x.url, err = url.Parse(request.URL)
	if err != nil {
		return errorf(statusInvalid, "%.300v", err)
	}
	x.to, err = x.network.checkURL(x.url)
	if err != nil {
		return err
	}
	if err := x.loadOwn(ctx, x.to); err != nil {
		return err
	}
	return x.fillQuery()
}

func (x *exchange) send(ctx context.Context) (*http.Response, error) {
	header, err := x.fillHeader()
	if err != nil {
		return nil, err
	}
	if x.budget.Requests.Add(1) > maxCallRequests {
		return nil, errorf(statusLimit, "HTTP is over the limit of %d requests a call", maxCallRequests)
	}
	x.url.RawQuery = escapeUnsafe(x.url.RawQuery)
	request, err := http.NewRequestWithContext(ctx, x.method, x.url.String(), bytes.NewReader(x.body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	if header.Get("User-Agent") == "" {
		header.Set("User-Agent", "deerflow")
	}
	response, err := x.network.transport.RoundTrip(request)
	status := 0
	if err == nil {
		status = response.StatusCode
	}
	// The path and the query are left out: either may hold a secret or a user's words.
	x.session.record(slog.LevelInfo, "plugin made a request", "audit", "outgoing_request",
		"method", x.method, "origin", x.url.Scheme+"://"+x.url.Host, "sent_bytes", len(x.body), "status", status)
	return response, err
}

// escapeUnsafe encodes spaces and non-ASCII, as a browser does. net/http sends a query as it is.
func escapeUnsafe(query string) string {
	var escaped []byte
	for _, b := range []byte(query) {
		if b <= ' ' || b > '~' {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

func isRedirect(response *http.Response) bool {
	return slices.Contains([]int{301, 302, 303, 307, 308}, response.StatusCode) && response.Header.Get("Location") != ""
}

// redirect turns the request into the one that the response asks for, by the rules of a browser.
func (x *exchange) redirect(ctx context.Context, response *http.Response) error {
	location := response.Header.Get("Location")
	next, err := x.url.Parse(location)
	if err != nil {
		return errorf(statusFailed, "%s redirected to a malformed URL", x.to)
	}
	to, err := x.network.checkURL(next)
	if err == nil {
		err = x.loadOwn(ctx, to)
	}
	if err := cmp.Or(err, x.keepSecretsFrom(to, location)); err != nil {
		return err
	}
	if to != x.to {
		x.header.Del("Authorization")
		x.header.Del("Cookie")
	}
	if status := response.StatusCode; status == 303 && x.method != "HEAD" || status < 303 && x.method == "POST" {
		x.method, x.body = "GET", nil
		x.header.Del("Content-Type")
	}
	x.url, x.to = next, to
	return nil
}

func (x *exchange) read(ctx context.Context, response *http.Response) (fetchResponse, error) {
	if response.StatusCode == http.StatusSwitchingProtocols { // reading its body would ignore the deadline
		return fetchResponse{}, errorf(statusFailed, "%s switched protocols", x.to)
	}
	body, err := io.ReadAll(&meteredBody{ctx: ctx, body: response.Body, budget: x.budget})
	if err != nil {
		return fetchResponse{}, err
	}
	// net/http has undone the gzip that it asked for, and taken that off the header.
	coding := strings.Join(response.Header.Values("Content-Encoding"), ", ")
	if len(x.exposed) > 0 && len(body) > 0 && coding != "" && !strings.EqualFold(coding, "identity") {
		return fetchResponse{}, errorf(statusFailed, "%s sent a body in an encoding that can't be searched for secrets", x.to)
	}
	return fetchResponse{response.StatusCode, x.url.String(), response.Header, body}, nil
}

// meteredBody counts bytes as they arrive, so that a batch can't hold more than the call's
// limit, nor all calls more than the memory budget.
type meteredBody struct {
	ctx    context.Context
	body   io.Reader
	budget *internalapi.HTTPUse
	size   int
}

func (m *meteredBody) Read(p []byte) (int, error) {
	n, err := m.body.Read(p)
	m.size += n
	switch total := m.budget.Received.Add(int64(n)); {
	case m.size > maxBodyBytes:
		return 0, errorf(statusLimit, "the response is over the limit of 8 MiB")
	case total > maxCallBodyBytes:
		return 0, errorf(statusLimit, "responses are over the limit of 32 MiB a call")
	}
	// A body is held twice: as it is read, and in the reply that is made of it.
	if err := reserve(m.ctx, 2*int64(n)); err != nil {
		return 0, err
	}
	return n, err
}
