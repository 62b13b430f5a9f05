package internalapi

import (
	"context"
	"time"
)

type wallClockKey struct{}

// WithWallClock sets the date and time that guests read in the calls under the context. It is for an author's tests.
func WithWallClock(ctx context.Context, now func() time.Time) context.Context {
	return context.WithValue(ctx, wallClockKey{}, now)
}

// WallClockOf gives that clock, which by default is time.Now.
func WallClockOf(ctx context.Context) func() time.Time {
	if now, ok := ctx.Value(wallClockKey{}).(func() time.Time); ok {
		return now
	}
	return time.Now
}
