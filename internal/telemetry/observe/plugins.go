package observe

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/deerflow-wasm/deerflow/runtime"
)

var pluginOutcomes = []struct {
	err  error
	name string
}{
	{nil, "ok"},
	{context.Canceled, "cancelled"},
	{runtime.ErrDisabled, "disabled"},
	{runtime.ErrNotGranted, "not_granted"},
	{runtime.ErrInputTooLarge, "input_too_large"},
	{runtime.ErrNotObject, "invalid_input"},
	{runtime.ErrSchema, "invalid_input"},
	{runtime.ErrInvalidInput, "invalid_input"},
	{runtime.ErrOverloaded, "overloaded"},
	{runtime.ErrTimeout, "timeout"},
	{runtime.ErrResultTooLarge, "result_too_large"},
	{runtime.ErrUnavailable, "storage_unavailable"},
	{runtime.ErrOutcomeUnknown, "storage_unavailable"},
}

// PluginCall is for runtime.Options.Observe.
func (o *Observer) PluginCall(call runtime.Call, took time.Duration, err error) {
	o.plugins.add(took, Outcome(err), call.Namespace, string(call.Kind), call.Name)
}

// Outcome names how a plugin's call ended.
func Outcome(err error) string {
	for _, known := range pluginOutcomes {
		if errors.Is(err, known.err) {
			return known.name
		}
	}
	return "failed"
}

// PluginTokens counts what a plugin's request to a model was charged. Neither count may be negative.
func (o *Observer) PluginTokens(plugin, model string, input, output int) {
	o.pluginTokens.WithLabelValues(plugin, model, "input").Add(float64(input))
	o.pluginTokens.WithLabelValues(plugin, model, "output").Add(float64(output))
}

// Watch adds what the registry's plugins hold to the metrics.
func (o *Observer) Watch(plugins *runtime.Registry) {
	gauge := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("deerflow_plugin_"+name, help, append([]string{"plugin"}, labels...), nil)
	}
	instances := gauge("instances", "Sandboxes that are running a call, and those that are pooled.", "state")
	waiting := gauge("calls_waiting", "Calls that are waiting for a sandbox.")
	memory := gauge("memory_bytes", "What the calls under way hold of the memory budget.")
	o.registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for _, p := range plugins.Plugins() {
			usage, namespace := p.Usage(), p.Contribution().Namespace
			out <- prometheus.MustNewConstMetric(instances, prometheus.GaugeValue, float64(usage.Running), namespace, "running")
			out <- prometheus.MustNewConstMetric(instances, prometheus.GaugeValue, float64(usage.Idle), namespace, "idle")
			out <- prometheus.MustNewConstMetric(waiting, prometheus.GaugeValue, float64(usage.Waiting), namespace)
			out <- prometheus.MustNewConstMetric(memory, prometheus.GaugeValue, float64(usage.Memory), namespace)
		}
	}))
}
