package runs

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/lead/hooks"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// The events that frame every stream, whatever its modes.
const (
	EventMetadata = "metadata"
	EventError    = "error"
	EventEnd      = "end"
)

// Run is the Handle of a run of this node that is under way, or that ended a short while ago.
type Run struct {
	log       *Log
	key       agent.ThreadKey
	temporary bool // its thread is deleted when it ends
	unlisted  bool // its thread is not in the store
	cancel    context.CancelCauseFunc
	letGo     atomic.Pointer[func()] // set once it holds its thread in the store
	done      chan struct{}

	mu       sync.Mutex
	record   record.Run
	last     agent.Checkpoint
	err      error
	rollback bool
	settled  bool // the agent has returned, so it is too late to cancel
}

// Record returns the run as it stands.
func (r *Run) Record() record.Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.record
}

// Cancel implements Handle.
func (r *Run) Cancel(_ context.Context, rollback bool) (bool, error) { return r.stop(rollback), nil }

func (r *Run) stop(rollback bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.settled {
		return false
	}
	r.rollback = r.rollback || rollback
	r.cancel(nil)
	return true
}

// Wait implements Handle.
func (r *Run) Wait(ctx context.Context) (Result, error) {
	if err := r.awaitEnd(ctx); err != nil {
		return Result{}, err
	}
	return Result{r.Record().Failure, Values{Checkpoint: &r.last}}, nil
}

// Done is closed once the run has ended and that is stored.
func (r *Run) Done() <-chan struct{} { return r.done }

// Err is why a run that is done did not reach its end, or nil. Unlike the record's Failure,
// it is for a caller in this process, and may name files.
func (r *Run) Err() error { return r.err }

func (r *Run) awaitEnd(ctx context.Context) error {
	select {
	case <-r.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Follow implements Handle.
func (r *Run) Follow(lastID string) Stream { return localStream{r.log.Follow(lastID), r} }

type localStream struct {
	*Reader
	run *Run
}

func (s localStream) Next(ctx context.Context, patience time.Duration) ([]Event, bool, error) {
	for {
		events, ended, err := s.Read()
		if err != nil {
			return []Event{gap(s.run.Record(), s.LatestID())}, true, nil
		}
		if len(events) > 0 || ended || patience <= 0 {
			return events, ended, nil
		}
		select {
		case <-s.Ready():
		case <-time.After(patience):
			return nil, false, nil
		case <-ctx.Done():
			return nil, false, ctx.Err()
		}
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
	var full *diskroom.Refusal
	var hook *hooks.Failure
	switch {
	case err == nil:
		return record.RunSuccess, nil
	case errors.Is(err, record.ErrUnavailable):
		return record.RunInterrupted, &record.Failure{Name: "UnavailableError", Message: "Storage became unavailable, and the run was interrupted. Continue it shortly."}
	case errors.Is(err, context.Canceled), errors.Is(err, ErrClosed):
		return record.RunInterrupted, nil
	case errors.As(err, &full):
		return record.RunError, &record.Failure{Name: "QuotaError", Message: "The run was stopped, as " + full.Error() + "."}
	case errors.As(err, &hook):
		return record.RunError, &record.Failure{Name: "HookError", Message: "The run was stopped, as " + strings.TrimSuffix(hook.Error(), ".") + "."}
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
