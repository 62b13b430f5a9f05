package pdk

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
)

// Header is the fields of an HTTP header. It converts to and from http.Header.
type Header map[string][]string

// Get gives the first value of a field, whatever the case of its name, or "".
func (h Header) Get(name string) string {
	for key, values := range h {
		if len(values) > 0 && strings.EqualFold(key, name) {
			return values[0]
		}
	}
	return ""
}

// Secret gives the placeholder for a secret of Permissions.Secrets or UserSecrets. Put it
// in a header's value or a URL's query. The host fills it in, only toward the hosts
// that the operator named for it, and blanks the value out of the response.
// A request with a user secret that the caller hasn't given fails with ErrNotFound.
func Secret(name string) string { return "{{secret:" + name + "}}" }

// UserSecrets reports, for each user secret that is granted, whether the caller has given it.
func (c *Call) UserSecrets() (map[string]bool, error) {
	return decoded[map[string]bool](c.host.Call0(host.UserSecrets))
}

// Request is an HTTP request, to a host of Permissions.HTTP.
type Request struct {
	// Method is GET by default.
	Method string
	URL    string
	Header Header
	Body   []byte
	// Timeout covers the whole exchange. The default is the rest of the call,
	// which leaves the handler no time to deal with ErrTimeout.
	Timeout time.Duration
	// NoRedirect returns a redirect instead of following it.
	NoRedirect bool
}

// Response is an HTTP response, read whole and decompressed.
type Response struct {
	Status int `json:"status"`
	// URL is the one that answered, after any redirects.
	URL    string `json:"url"`
	Header Header `json:"headers"`
	Body   []byte `json:"-"`
}

// Fetch sends a request. A status such as 404 or 500 is not an error. Unlike a
// write to storage, a request is not undone if the handler then fails.
func (c *Call) Fetch(request Request) (Response, error) {
	responses, errs := c.FetchAll(request)
	return responses[0], errs[0]
}

// FetchAll sends up to 32 requests concurrently, and waits for them all. It
// gives a response and an error for each, in the order of the requests.
func (c *Call) FetchAll(requests ...Request) ([]Response, []error) {
	var batch []byte
	for _, r := range requests {
		head, _ := json.Marshal(requestHead{ // strings and numbers always encode
			r.Method, r.URL, r.Header, (max(r.Timeout, 0) + time.Millisecond - 1).Milliseconds(), r.NoRedirect,
		})
		batch = appendFrame(appendFrame(batch, head), r.Body)
	}
	frames, batchErr := result(c.host.Call1(host.Fetch, batch))

	responses, errs := make([]Response, len(requests)), make([]error, len(requests))
	for i := range requests {
		if batchErr != nil {
			errs[i] = batchErr
		} else {
			responses[i], errs[i] = nextResponse(&frames)
		}
	}
	return responses, errs
}

type requestHead struct {
	Method     string `json:"method,omitempty"`
	URL        string `json:"url"`
	Header     Header `json:"headers,omitempty"`
	TimeoutMS  int64  `json:"timeout_ms,omitempty"`
	NoRedirect bool   `json:"no_redirect,omitempty"`
}

func nextResponse(frames *[]byte) (Response, error) {
	head, err := result(nextFrame(frames))
	response := Response{Body: nextFrame(frames)}
	if err != nil {
		return Response{}, err
	}
	err = json.Unmarshal(head, &response)
	return response, err
}
