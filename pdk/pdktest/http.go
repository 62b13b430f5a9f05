//go:build !wasip1

package pdktest

import (
	"errors"
	"net/http"
	"net/http/httptest"
)

// canned is a transport whose network is a handler.
type canned struct{ handler http.Handler }

func (c canned) RoundTrip(r *http.Request) (*http.Response, error) {
	if c.handler == nil {
		return nil, errors.New("pdktest.Options.HTTP is not set")
	}
	received := r.Clone(r.Context())
	received.RequestURI = r.URL.RequestURI()
	recorder := httptest.NewRecorder()
	c.handler.ServeHTTP(recorder, received)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}
