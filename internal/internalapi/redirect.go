package internalapi

import (
	"context"
	"net/url"
)

type redirectKey struct{}

// WithRedirectRule gives the context for a call whose requests follow a redirect only
// if may agrees, as well as the grant. may is called concurrently.
func WithRedirectRule(ctx context.Context, may func(to *url.URL) bool) context.Context {
	return context.WithValue(ctx, redirectKey{}, may)
}

// MayRedirect applies the call's rule. An ordinary plugin's call has none.
func MayRedirect(ctx context.Context, to *url.URL) bool {
	may, ok := ctx.Value(redirectKey{}).(func(*url.URL) bool)
	return !ok || may(to)
}
