// Package observe counts and traces what a server does, for Prometheus and
// OpenTelemetry. No label or attribute holds a user's words.
package observe

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/trace"
)

// Observer is one server's metrics and traces. It is safe for concurrent use.
type Observer struct {
	registry *prometheus.Registry
	requests timed
	plugins  timed
	jobs     timed
	models   timed
	tokens   *prometheus.CounterVec
	// pluginTokens are as the users' budgets count them.
	pluginTokens *prometheus.CounterVec

	tracer   trace.Tracer // nil unless traces are exported
	shutdown func(context.Context) error
}

// New returns an observer that keeps metrics, and exports no traces.
func New() *Observer {
	o := &Observer{registry: prometheus.NewRegistry()}
	o.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	o.requests = o.newTimed("http_request", "HTTP requests", "status", time.Millisecond, "method", "route")
	o.plugins = o.newTimed("plugin_call", "Calls of plugins' actions and tools", "outcome", 100*time.Microsecond, "plugin", "kind", "name")
	o.jobs = o.newJobs()
	o.models = o.newTimed("model_request", "Requests to models", "outcome", 50*time.Millisecond, "model")
	o.tokens = promauto.With(o.registry).NewCounterVec(prometheus.CounterOpts{
		Name: "deerflow_model_tokens_total", Help: "Tokens that models report having read and written.",
	}, []string{"model", "direction"})
	o.pluginTokens = promauto.With(o.registry).NewCounterVec(prometheus.CounterOpts{
		Name: "deerflow_plugin_model_tokens_total", Help: "Tokens that plugins' own requests to models were charged.",
	}, []string{"plugin", "model", "direction"})
	return o
}

// Metrics serves the metrics in Prometheus's format.
func (o *Observer) Metrics() http.Handler {
	return promhttp.HandlerFor(o.registry, promhttp.HandlerOpts{})
}

// Request begins an HTTP request to a route, or to "" if it matched none. The
// context is the request's own, with the trace in it.
func (o *Observer) Request(r *http.Request, route string) (_ context.Context, ended func(status int)) {
	method, began := r.Method, time.Now()
	if route == "" {
		method = "" // it is then any word that the client likes
	}
	ctx, endSpan := o.traceRequest(r, method, route)
	return ctx, func(status int) {
		endSpan(status)
		o.requests.add(time.Since(began), strconv.Itoa(status), method, route)
	}
}

// timed counts something by how it ended, and measures how long it took.
type timed struct {
	count   *prometheus.CounterVec
	seconds *prometheus.HistogramVec
}

func (o *Observer) newTimed(name, what, result string, fastest time.Duration, labels ...string) timed {
	auto := promauto.With(o.registry)
	return timed{
		auto.NewCounterVec(prometheus.CounterOpts{
			Name: "deerflow_" + name + "s_total", Help: what + ", by " + result + ".",
		}, slices.Concat(labels, []string{result})),
		auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: "deerflow_" + name + "_duration_seconds", Help: what + ", by how long they took.",
			Buckets: prometheus.ExponentialBucketsRange(fastest.Seconds(), 120, 14),
		}, labels),
	}
}

func (t timed) add(took time.Duration, result string, labels ...string) {
	t.seconds.WithLabelValues(labels...).Observe(took.Seconds())
	t.count.WithLabelValues(append(labels, result)...).Inc()
}
