package internalapi

import (
	"context"
	"sync/atomic"
)

// Relay joins the calls of built-in guests that do one job together. Only this module
// can make one, so no operator or embedder can give it to a plugin.
type Relay struct {
	// Send answers deerflow_relay. It must not keep the message.
	Send func(ctx context.Context, message []byte) ([]byte, error)
	// Held counts the memory of all the calls, which together have the limit of one.
	Held *atomic.Int64
	// HTTP counts their requests in the same way.
	HTTP *HTTPUse
	// Clock measures their time.
	Clock *Clock
}

// HTTPUse is how many requests a call has made, and how many bytes their responses had.
type HTTPUse struct{ Requests, Received atomic.Int64 }

type relayKey struct{}

// WithRelay gives the context for a call that may use deerflow_relay.
func WithRelay(ctx context.Context, r Relay) context.Context {
	return context.WithValue(ctx, relayKey{}, r)
}

// RelayOf gives the call's Relay, which for an ordinary plugin is the zero one.
func RelayOf(ctx context.Context) Relay {
	r, _ := ctx.Value(relayKey{}).(Relay)
	return r
}
