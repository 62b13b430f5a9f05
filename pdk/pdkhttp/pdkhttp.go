// Package pdkhttp lets a plugin use a library that wants an http.Client. In the sandbox,
// importing it also makes http.Get and http.DefaultClient work, and "deerflow plugin build"
// imports it for a plugin that may use them.
//
// It is apart from package pdk because importing net/http makes a plugin much
// larger. A plugin that makes its own requests needs only [pdk.Call.Fetch].
package pdkhttp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk"
)

// Client gives a client that works until the call's handler returns. It sends through
// [pdk.Call.Fetch], under the same grants and limits. Bodies are not streamed, and
// goroutines' requests go one after another. A context's deadline is the request's timeout.
func Client(c *pdk.Call) *http.Client { return &http.Client{Transport: transport{c}} }

// divert sends a standard transport's requests through the host. It stays an *http.Transport,
// since libraries assert that of the default one.
func divert(standard *http.Transport, c *pdk.Call) {
	standard.Protocols = new(http.Protocols)
	standard.Protocols.SetHTTP1(true) // HTTP/2 would register https for itself.
	standard.RegisterProtocol("http", transport{c})
	standard.RegisterProtocol("https", transport{c})
}

type transport struct{ call *pdk.Call }

// RoundTrip sends one request, and leaves redirects to the client.
func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	request := pdk.Request{Method: r.Method, URL: r.URL.String(), Header: pdk.Header(r.Header), NoRedirect: true}
	if r.Body != nil {
		defer r.Body.Close()
		var err error
		request.Body, err = io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	if deadline, ok := r.Context().Deadline(); ok {
		request.Timeout = max(time.Until(deadline), time.Millisecond)
	}
	response, err := t.call.Fetch(request)
	if errors.Is(err, pdk.ErrTimeout) { // as the client's library expects
		return nil, fmt.Errorf("%w: %w", err, context.DeadlineExceeded)
	} else if err != nil {
		return nil, err
	}
	return &http.Response{
		Status:     fmt.Sprintf("%d %s", response.Status, http.StatusText(response.Status)),
		StatusCode: response.Status,
		Proto:      "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header:        http.Header(response.Header),
		Body:          io.NopCloser(bytes.NewReader(response.Body)),
		ContentLength: int64(len(response.Body)),
		Request:       r,
	}, nil
}
