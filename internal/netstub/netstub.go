// Package netstub lets `plugin test` answer a plugin's requests in place of the
// network, after the host has checked them and filled in their secrets.
package netstub

import (
	"context"
	"net/http"
)

type key struct{}

// With makes stub answer the requests of every plugin call under the context.
func With(ctx context.Context, stub http.RoundTripper) context.Context {
	return context.WithValue(ctx, key{}, stub)
}

// Transport is the network, except under a context from With.
type Transport struct{ *http.Transport }

// RoundTrip sends a request.
func (t Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if stub, ok := r.Context().Value(key{}).(http.RoundTripper); ok {
		return stub.RoundTrip(r)
	}
	return t.Transport.RoundTrip(r)
}
