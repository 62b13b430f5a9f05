package runs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// Handle is a run, wherever it is: on this node, on another, or only in the store.
type Handle interface {
	// Record returns the run as it was last seen.
	Record() record.Run
	// Cancel stops the run and, with rollback, drops what it added to the thread. It
	// does not wait, and reports false if the run had ended.
	Cancel(ctx context.Context, rollback bool) (bool, error)
	// Wait returns once the run has ended and that is stored.
	Wait(ctx context.Context) (Result, error)
	// Follow returns the events after lastID or, given "", all that are held.
	Follow(lastID string) Stream
}

// Result is how a run ended.
type Result struct {
	Failure *record.Failure
	// Values encodes as the thread's state.
	Values any
}

// Stream is one reader's place among a run's events. It must be closed.
type Stream interface {
	// Next waits up to patience for more events, and reports whether they are the last.
	// It may return none. A reader that has missed some gets a gap event, as its last.
	Next(ctx context.Context, patience time.Duration) (events []Event, ended bool, err error)
	Close()
}

// Record is Find for a caller that needs no more than the record.
func (r *Runner) Record(ctx context.Context, thread agent.ThreadKey, id string) (record.Run, error) {
	if r.local(thread, id) == nil {
		if run, err := r.store.Run(ctx, thread.UserID, thread.ThreadID, id); !errors.Is(err, record.ErrNotFound) {
			return run, err
		}
	}
	run, err := r.Find(ctx, thread, id)
	if err != nil {
		return record.Run{}, err
	}
	return run.Record(), nil
}

// Find returns one of a thread's runs, or gives record.ErrNotFound. The store says
// whether a run exists, since any node may have deleted it. Only the run of a
// temporary thread outlasts its record.
func (r *Runner) Find(ctx context.Context, thread agent.ThreadKey, id string) (Handle, error) {
	here := r.local(thread, id)
	if here != nil && (here.temporary || !here.isSettled()) {
		return here, nil
	}
	run, missing := r.store.Run(ctx, thread.UserID, thread.ThreadID, id)
	switch {
	case missing != nil && (here != nil || !errors.Is(missing, record.ErrNotFound)):
		return nil, missing
	case here != nil:
		return here, nil
	}

	running, limit := run.Status == record.RunRunning, lingeringAskLimit
	if running {
		limit = askLimit
	}
	node, reply, err := r.askAll(ctx, limit, question{Verb: verbFind, Thread: thread, Run: id, OnlyTemporary: missing != nil})
	switch {
	case reply != nil:
		return &remote{runner: r, node: node, record: reply.Record}, nil
	case !running:
		return stored{r, run}, missing
	case err != nil:
		return nil, err
	}

	// Nobody has it, so it has just ended or its node has died.
	if err := r.sweep(ctx); err != nil {
		return nil, err
	}
	run, err = r.store.Run(ctx, thread.UserID, thread.ThreadID, id)
	if run.Status == record.RunRunning {
		err = fmt.Errorf("%w: no node answers for run %s", record.ErrUnavailable, id)
	}
	return stored{r, run}, err
}

// stored is a run that has ended, and whose events are no longer held.
type stored struct {
	runner *Runner
	record record.Run
}

func (s stored) Record() record.Run { return s.record }

func (stored) Cancel(context.Context, bool) (bool, error) { return false, nil }

func (s stored) Wait(ctx context.Context) (Result, error) {
	last, err := s.runner.threads.Get(ctx, threadOf(s.record), "")
	return Result{s.record.Failure, Values{Checkpoint: &last}}, err
}

func (s stored) Follow(lastID string) Stream {
	switch {
	case lastID != "":
		return lastWords{gap(s.record, "")}
	case s.record.Failure != nil:
		return lastWords{{Name: EventError, Data: Problem(s.record.Failure)}, {Name: EventEnd}}
	}
	return lastWords{{Name: EventEnd}}
}

// lastWords is a Stream that is known in advance.
type lastWords []Event

func (w lastWords) Next(context.Context, time.Duration) ([]Event, bool, error) { return w, true, nil }

func (lastWords) Close() {}

// gap closes a stream that cannot go on. Its ID is the newest event's: the clients
// reconnect by themselves, and so pick the run up there and not at the gap again.
func gap(r record.Run, latestID string) Event {
	return Event{ID: latestID, Name: "gap", Data: map[string]string{
		"code": "stream_replay_gap", "run_id": r.ID, "thread_id": r.ThreadID,
		"message": "Some events are no longer held; read the thread's state.",
	}}
}
