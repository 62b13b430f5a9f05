package runs

import (
	"context"
	"errors"
	"sync"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/record"
)

// The events that frame every stream, whatever its modes.
const (
	EventMetadata = "metadata"
	EventError    = "error"
	EventEnd      = "end"
)

// Run is a run that is under way, or that ended a short while ago.
type Run struct {
	Log *Log

	key    agent.ThreadKey
	cancel context.CancelFunc
	done   chan struct{}

	mu       sync.Mutex
	record   record.Run
	last     agent.Checkpoint
	rollback bool
	settled  bool // the agent has returned, so it is too late to cancel
}

// Record returns the run as it stands.
func (r *Run) Record() record.Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.record
}

// Cancel stops the run and, with rollback, drops what it added to the thread. It
// does not wait, and reports false if the run had ended.
func (r *Run) Cancel(rollback bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.settled {
		return false
	}
	r.rollback = r.rollback || rollback
	r.cancel()
	return true
}

// Wait returns the thread's last checkpoint once the run has ended and that is stored.
func (r *Run) Wait(ctx context.Context) (*agent.Checkpoint, error) {
	select {
	case <-r.done:
		return &r.last, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// settle fixes the outcome, and reports whether a rollback was asked for in time.
func (r *Run) settle() (rollback bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settled = true
	return r.rollback
}

func (r *Run) isSettled() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.settled
}

// outcome classifies what the agent returned. An unexpected error's text may name
// files or internals, so it is for the log alone.
func outcome(err error) (record.RunStatus, *record.Failure) {
	var model *agent.ModelError
	switch {
	case err == nil:
		return record.RunSuccess, nil
	case errors.Is(err, context.Canceled):
		return record.RunInterrupted, nil
	case errors.As(err, &model):
		return record.RunError, &record.Failure{Name: "ModelError", Message: model.Error()}
	case errors.Is(err, context.DeadlineExceeded):
		return record.RunTimeout, &record.Failure{Name: "TimeoutError", Message: "The run timed out."}
	case errors.Is(err, agent.ErrRecursionLimit):
		return record.RunError, &record.Failure{Name: "GraphRecursionError", Message: err.Error()}
	case errors.Is(err, agent.ErrInvalidInput):
		return record.RunError, &record.Failure{Name: "ValueError", Message: err.Error()}
	}
	return record.RunError, &record.Failure{Name: "InternalError", Message: "The run failed; the server's log has the cause."}
}
