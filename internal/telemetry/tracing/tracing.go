// Package tracing adds spans to the trace that a context is already part of. It
// has no global state: with no such trace, a span costs one lookup.
package tracing

import (
	"context"
	"errors"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// Scope names this program's instrumentation.
const Scope = "github.com/deerflow-wasm/deerflow"

// Start begins a span, with attributes given as pairs of key and value. Call end
// once, with the outcome.
func Start(ctx context.Context, name string, pairs ...string) (_ context.Context, end func(error)) {
	parent := trace.SpanFromContext(ctx)
	// A run outlives its request, whose span has then stopped recording.
	if !parent.SpanContext().IsSampled() {
		return ctx, func(error) {}
	}
	var attributes []attribute.KeyValue
	for pair := range slices.Chunk(pairs, 2) {
		attributes = append(attributes, attribute.String(pair[0], pair[1]))
	}
	ctx, span := parent.TracerProvider().Tracer(Scope).Start(ctx, name, trace.WithAttributes(attributes...))
	return ctx, func(err error) {
		// An error's text may hold a user's or a plugin's words, which stay out of traces.
		if err != nil && !errors.Is(err, context.Canceled) {
			span.SetStatus(codes.Error, "")
		}
		span.End()
	}
}

type allowanceKey struct{}

// Allow lets [StartSome] begin n spans under ctx, from one goroutine.
func Allow(ctx context.Context, n int) context.Context {
	if !trace.SpanContextFromContext(ctx).IsSampled() {
		return ctx
	}
	return context.WithValue(ctx, allowanceKey{}, new(n))
}

// StartSome is Start until the allowance is spent, and then does nothing.
func StartSome(ctx context.Context, name string) (_ context.Context, end func(error)) {
	left, _ := ctx.Value(allowanceKey{}).(*int)
	if left == nil || *left == 0 {
		return ctx, func(error) {}
	}
	*left--
	return Start(ctx, name)
}
