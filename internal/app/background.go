package app

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/app/jobs"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
	"github.com/deerflow-wasm/deerflow/internal/contention/fair"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/observe"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// background is the work that plugins do with no request from their user.
type background struct {
	scheduler atomic.Pointer[jobs.Scheduler] // nil in a process that runs no jobs
	translate func(threadID string) runs.Translate
	address   atomic.Pointer[string] // where this process listens
	webhooks  webhookLimits
	reading   *fair.Pool // the bytes of the threads that plugins are reading
}

// StartJobs has this process run plugins' jobs, and start their runs, until StopJobs or Close. Call it at most once, and not
// from a short command, which would cut off what it had begun. translate, if set, gives the events of those runs to their readers.
func (a *App) StartJobs(translate func(threadID string) runs.Translate) {
	a.background.translate = translate
	a.background.scheduler.Store(jobs.Start(jobs.Options{
		Store: a.Store, Registry: a.Registry, Logger: a.Logger, Pace: jobs.DefaultPace, Observe: a.Observer.Job,
	}))
	a.wakeJobs() // A load may have ended meanwhile.
}

// StopJobs begins no more jobs, and waits for those under way until ctx ends. It cancels the rest, which stay due.
func (a *App) StopJobs(ctx context.Context) {
	if s := a.background.scheduler.Load(); s != nil {
		s.Stop(ctx)
	}
}

func (a *App) cancelJobs() {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	a.StopJobs(now)
}

func (a *App) wakeJobs() {
	if s := a.background.scheduler.Load(); s != nil {
		s.Wake()
	}
}

// SwitchPlugin switches a plugin on or off for one user. While it is off their jobs wait, and their webhooks are not found.
func (a *App) SwitchPlugin(ctx context.Context, userID, namespace string, on bool) error {
	if err := a.Store.SwitchPlugin(ctx, hostfuncs.Caller{Namespace: namespace, UserID: userID}, on); err != nil {
		return err
	}
	a.Changes.Announce(TopicCards, userID)
	return nil
}

// observeCall measures every call of a plugin's, and audits those that no person made.
func (a *App) observeCall(call runtime.Call, took time.Duration, err error) {
	a.Observer.PluginCall(call, took, err)
	if call.Kind == bundle.Job || call.Kind == bundle.Webhook {
		a.Logger.Info("a plugin's "+string(call.Kind)+" was called", "audit", string(call.Kind),
			"plugin", call.Namespace, "handler", call.Name, "user", call.Principal.UserID, "outcome", observe.Outcome(err))
	}
}
