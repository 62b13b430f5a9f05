package internalapi

import "context"

// Account is what one call holds of the server's memory and of its plugin's concurrency.
type Account interface {
	// Reserve counts n more bytes toward the memory budget until the call ends, and may
	// wait for them. A negative n gives bytes back. It is safe for concurrent use.
	Reserve(ctx context.Context, n int64) error
	// Await runs wait, which blocks on other calls, and lets one of those have this
	// call's concurrency slot meanwhile.
	Await(ctx context.Context, wait func() error) error
}

type accountKey struct{}

// WithAccount gives the context for a call that has an account.
func WithAccount(ctx context.Context, a Account) context.Context {
	return context.WithValue(ctx, accountKey{}, a)
}

// AccountOf gives the call's Account. Outside a registry's call, it is one with no limits.
func AccountOf(ctx context.Context) Account {
	if a, ok := ctx.Value(accountKey{}).(Account); ok {
		return a
	}
	return unlimited{}
}

type unlimited struct{}

func (unlimited) Reserve(context.Context, int64) error             { return nil }
func (unlimited) Await(_ context.Context, wait func() error) error { return wait() }
