package observe

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

func (o *Observer) newJobs() timed {
	auto := promauto.With(o.registry)
	return timed{
		auto.NewCounterVec(prometheus.CounterOpts{
			Name: "deerflow_job_attempts_total", Help: "Attempts at plugins' jobs and at starting their runs, by outcome.",
		}, []string{"plugin", "queue", "outcome"}),
		auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: "deerflow_job_delay_seconds", Help: "Those attempts, by how long after their time they began.",
			Buckets: []float64{0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000},
		}, []string{"plugin", "queue"}),
	}
}

// Job is for jobs.Options.Observe.
func (o *Observer) Job(plugin, queue string, late time.Duration, outcome string) {
	o.jobs.add(late, outcome, plugin, queue)
}
