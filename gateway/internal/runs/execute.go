package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/gateway/internal/langgraph"
	"github.com/deerflow-wasm/deerflow/internal/record"
)

// Request describes a run to start.
type Request struct {
	Agent *agent.Agent
	// Input names the user and the thread, which must exist. Start sets its RunID.
	Input    agent.Input
	Modes    langgraph.Modes
	Strategy Strategy
	// AssistantID, Metadata and Options are only recorded.
	AssistantID string
	Metadata    record.Metadata
	Options     json.RawMessage
	// Limit is the most runs that the user may have under way, on all nodes. Past it
	// Start gives record.ErrTooManyRuns. Zero is no limit.
	Limit int
	// Discard is set if the thread is temporary, and deletes it. It is called when the
	// run has been recorded as ended, before its readers learn of that.
	Discard func(context.Context)
}

// Start returns once the agent has accepted the input and the run is recorded, with
// a stream that has missed none of its events. An input that the agent refuses
// is Start's error, and leaves no run behind.
func (r *Runner) Start(ctx context.Context, req Request) (*Run, Stream, error) {
	now := time.Now().UTC()
	req.Input.RunID = uuid.Must(uuid.NewV7()).String()
	key := agent.ThreadKey{UserID: req.Input.Principal.UserID, ThreadID: req.Input.ThreadID}
	runCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	run := &Run{log: newLog(now), key: key, temporary: req.Discard != nil, cancel: cancel, done: make(chan struct{}), record: record.Run{
		UserID: key.UserID, ThreadID: key.ThreadID, ID: req.Input.RunID, AssistantID: req.AssistantID,
		Status: record.RunRunning, MultitaskStrategy: string(req.Strategy), Metadata: req.Metadata, Options: req.Options,
		CreatedAt: now, UpdatedAt: now,
	}}
	held, err := r.claim(ctx, runCtx, run, req.Strategy, req.Limit)
	if err != nil {
		cancel()
		return nil, nil, err
	}
	reader, accepted := run.Follow(""), make(chan error, 1)
	go r.execute(held, run, req, accepted)

	defer context.AfterFunc(ctx, cancel)() // a client that leaves before this returns has no ID to cancel by
	if err := <-accepted; err != nil {
		return nil, nil, err
	}
	return run, reader, nil
}

// execute is a run's whole life. It sends on accepted exactly once. Every write is
// under ctx, or under recording, so none succeeds once the run has lost its thread.
func (r *Runner) execute(ctx context.Context, run *Run, req Request, accepted chan<- error) {
	defer run.cancel()
	id, recording := req.Input.RunID, context.WithoutCancel(ctx)
	stream := langgraph.Translator{ThreadID: run.key.ThreadID, RunID: id, Modes: req.Modes, Send: run.log.append}
	run.log.append(EventMetadata, map[string]string{"run_id": id, "thread_id": run.key.ThreadID})

	var begun bool
	var refusal error
	begin := func() {
		if begun || refusal != nil {
			return
		}
		r.remember(id, run) // first, so that whoever reads the record can find the run
		if refusal = r.save(recording, run.Record(), nil); refusal != nil {
			r.Forget(id)
			run.cancel()
			return
		}
		begun = true
		accepted <- nil
	}

	// Now that the thread is held it cannot be deleted, but it may just have been.
	_, err := r.store.Thread(recording, run.key.UserID, run.key.ThreadID)
	if refusal = err; refusal == nil {
		run.last, err = req.Agent.Run(ctx, req.Input, func(e agent.Event) {
			begin()
			stream.Translate(e)
		})
	}
	rollback := run.settle()
	if lost := context.Cause(ctx); err != nil && errors.Is(lost, record.ErrUnavailable) {
		err = lost
	}
	if !begun && refusesInput(err) {
		refusal = err
	}
	stale := rollback || !begun // a run cancelled at its very start has not even read the thread
	if begin(); refusal != nil {
		r.release(run)
		accepted <- refusal
		return
	}

	if rollback {
		err = cmp.Or(r.threads.Rollback(recording, run.key, id), context.Canceled)
	}
	if stale {
		var readErr error
		run.last, readErr = r.threads.Get(recording, run.key, "")
		err = cmp.Or(readErr, err)
	}
	r.finish(recording, run, err, req.Discard)
	r.forgetLater(run.key, id)
	r.release(run)
}

func refusesInput(err error) bool {
	return errors.Is(err, agent.ErrInvalidInput) || errors.Is(err, agent.ErrNotSuspended) ||
		errors.Is(err, agent.ErrNoCheckpoint) || errors.Is(err, agent.ErrBusy) || errors.Is(err, record.ErrUnavailable)
}

// finish records how the run ended, and only then tells its readers.
func (r *Runner) finish(ctx context.Context, run *Run, err error, discard func(context.Context)) {
	ended := run.Record()
	ended.Status, ended.Failure = outcome(err)
	if err == nil && run.last.State.Ending() != agent.EndingFinished {
		ended.Status = record.RunError // with no Failure, since its readers have the message
	}
	ended.UpdatedAt = time.Now().UTC()
	switch unsaved := r.save(ctx, ended, &run.last); {
	case errors.Is(unsaved, record.ErrNotFound): // its user has been removed
		ended.Status, ended.Failure = record.RunInterrupted, nil
	case unsaved != nil: // a sweep will record it as interrupted, so its readers must not hear of a success
		err = errors.Join(err, unsaved)
		ended.Status, ended.Failure = outcome(unsaved)
	}
	if ended.Failure != nil {
		r.logger.ErrorContext(ctx, "run failed", "user", ended.UserID, "thread", ended.ThreadID, "run", ended.ID, "error", err)
	}
	if discard != nil {
		discard(ctx)
	}
	run.leaveStore()
	run.mu.Lock()
	defer run.mu.Unlock()
	run.record = ended
	if ended.Failure != nil {
		run.log.append(EventError, Problem(ended.Failure))
	}
	run.log.append(EventEnd, nil)
}

// Problem is a failure's JSON. DeerFlow's clients read "name", and LangGraph's "error".
func Problem(f *record.Failure) map[string]string {
	return map[string]string{"name": f.Name, "error": f.Name, "message": f.Message}
}

func (r *Runner) save(ctx context.Context, run record.Run, last *agent.Checkpoint) error {
	return r.store.SaveRun(ctx, run, listing(run, last))
}

// listing brings a thread's listing up to date with its run and with last, which is
// nil until the run has ended.
func listing(run record.Run, last *agent.Checkpoint) func(*record.Thread) error {
	return func(t *record.Thread) error {
		switch {
		case last == nil:
			t.Status = record.ThreadBusy
		case len(last.Interrupts) > 0:
			t.Status = record.ThreadInterrupted
		case run.Status == record.RunError || run.Status == record.RunTimeout:
			t.Status = record.ThreadError
		default:
			t.Status = record.ThreadIdle
		}
		if last != nil {
			t.Title = last.State.Title
		}
		t.UpdatedAt = run.UpdatedAt
		return nil
	}
}
