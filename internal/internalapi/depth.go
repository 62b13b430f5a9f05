package internalapi

import "context"

type depthKey struct{}

// WithDepth marks a run's context with how many runs that plugins started have led to it, itself included.
func WithDepth(ctx context.Context, depth int) context.Context {
	return context.WithValue(ctx, depthKey{}, depth)
}

// DepthOf gives that number, which is 0 in a run that a person started.
func DepthOf(ctx context.Context) int {
	depth, _ := ctx.Value(depthKey{}).(int)
	return depth
}
