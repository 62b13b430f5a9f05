package bash

import (
	"context"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
)

// progressInterval spaces the events of one stage, since a terminal gives each a line.
const progressInterval = 3 * time.Second

// progressEvent is the custom event that says why a command line is waiting for Python.
type progressEvent struct {
	Type    string           `json:"type"` // "python_setup"
	Stage   pythonpack.Stage `json:"stage"`
	Done    int64            `json:"done_bytes,omitempty"`
	Total   int64            `json:"total_bytes,omitempty"`
	Message string           `json:"message,omitempty"`
}

type progressKey struct{}

// withProgress makes progressOf emit events.
func withProgress(ctx context.Context, emit func(any)) context.Context {
	var (
		mu    sync.Mutex // A pipeline may have several Pythons waiting.
		stage = pythonpack.Ready
		sent  time.Time
	)
	return context.WithValue(ctx, progressKey{}, func(p pythonpack.Progress) {
		mu.Lock()
		defer mu.Unlock()
		if p.Stage != stage || p.Stage == pythonpack.Downloading && time.Since(sent) >= progressInterval {
			stage, sent = p.Stage, time.Now()
			emit(progressEvent{"python_setup", p.Stage, p.Done, p.Total, p.String()})
		}
	})
}

func showCompiling(ctx context.Context) (done func()) {
	progressOf(ctx)(pythonpack.Progress{Stage: pythonpack.Compiling})
	return func() { progressOf(ctx)(pythonpack.Progress{Stage: pythonpack.Ready}) }
}

// progressOf gives the function that shows Python's first use to whoever follows the run.
func progressOf(ctx context.Context) func(pythonpack.Progress) {
	if report, ok := ctx.Value(progressKey{}).(func(pythonpack.Progress)); ok {
		return report
	}
	return func(pythonpack.Progress) {}
}
