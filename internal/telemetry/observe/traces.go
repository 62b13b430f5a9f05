package observe

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/tracing"
)

// Traces says where traces go.
type Traces struct {
	// Endpoint is the base URL of an OTLP/HTTP collector, to which /v1/traces is added.
	Endpoint string            `yaml:"endpoint"`
	Headers  map[string]string `yaml:"headers"`
	// SampleRatio is the share of requests that are traced, from 0 to 1.
	SampleRatio float64 `yaml:"sample_ratio"`
}

// Export traces requests from now on. Call it before the first, and Close after the last.
func (o *Observer) Export(ctx context.Context, to Traces, logger *slog.Logger) error {
	exporter, err := otlptracehttp.New(ctx,
		otlptracehttp.WithEndpointURL(strings.TrimSuffix(to.Endpoint, "/")+"/v1/traces"), otlptracehttp.WithHeaders(to.Headers))
	if err != nil {
		return err
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "deerflow")), resource.WithFromEnv())
	if err != nil {
		return err
	}
	// The operator's ratio holds, whatever a client's traceparent asks.
	provider := sdk.NewTracerProvider(sdk.WithBatcher(loggedExporter{exporter, logger}),
		sdk.WithResource(service), sdk.WithSampler(sampler(to.SampleRatio)))
	o.tracer, o.shutdown = provider.Tracer(tracing.Scope), provider.Shutdown
	return nil
}

func sampler(ratio float64) sdk.Sampler {
	share := sdk.TraceIDRatioBased(ratio)
	return sdk.ParentBased(share, sdk.WithRemoteParentSampled(share), sdk.WithRemoteParentNotSampled(share))
}

// Close sends the traces that are waiting, unless the collector is slow to take them.
func (o *Observer) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = o.shutdown(ctx) // a failure to send is logged
}

// loggedExporter reports to our log, where the library would use a global handler.
type loggedExporter struct {
	sdk.SpanExporter
	logger *slog.Logger
}

func (e loggedExporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	if err := e.SpanExporter.ExportSpans(ctx, spans); err != nil {
		e.logger.Warn("traces were lost", "spans", len(spans), "error", err)
	}
	return nil
}

func (o *Observer) traceRequest(r *http.Request, method, route string) (_ context.Context, end func(status int)) {
	if o.tracer == nil || route == "" {
		return r.Context(), func(int) {}
	}
	ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
	ctx, span := o.tracer.Start(ctx, method+" "+route, trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(
		attribute.String("http.request.method", method), attribute.String("http.route", route),
		attribute.String("request.id", logs.RequestID(ctx))))
	return ctx, func(status int) {
		span.SetAttributes(attribute.Int("http.response.status_code", status))
		if status >= http.StatusInternalServerError {
			span.SetStatus(codes.Error, "")
		}
		span.End()
	}
}
