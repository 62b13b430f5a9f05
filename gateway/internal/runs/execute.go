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
	// Cleanup, if set, is called when the run has been recorded as ended, before
	// its readers learn of that.
	Cleanup func()
}

// Start returns once the agent has accepted the input and the run is recorded, with
// a reader that has missed none of its events. An input that the agent refuses
// is Start's error, and leaves no run behind.
func (r *Runner) Start(ctx context.Context, req Request) (*Run, *Reader, error) {
	now := time.Now().UTC()
	req.Input.RunID = uuid.Must(uuid.NewV7()).String()
	key := agent.ThreadKey{UserID: req.Input.Principal.UserID, ThreadID: req.Input.ThreadID}
	runCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	run := &Run{Log: newLog(now), key: key, cancel: cancel, done: make(chan struct{}), record: record.Run{
		UserID: key.UserID, ThreadID: key.ThreadID, ID: req.Input.RunID, AssistantID: req.AssistantID,
		Status: record.RunRunning, MultitaskStrategy: string(req.Strategy), Metadata: req.Metadata, Options: req.Options,
		CreatedAt: now, UpdatedAt: now,
	}}
	if err := r.claim(ctx, run, req.Strategy); err != nil {
		return nil, nil, err
	}
	reader, accepted := run.Log.Follow(""), make(chan error, 1)
	go r.execute(runCtx, run, req, accepted)

	defer context.AfterFunc(ctx, cancel)() // a client that leaves before this returns has no ID to cancel by
	if err := <-accepted; err != nil {
		return nil, nil, err
	}
	return run, reader, nil
}

// execute is a run's whole life. It sends on accepted exactly once.
func (r *Runner) execute(ctx context.Context, run *Run, req Request, accepted chan<- error) {
	defer run.cancel()
	id := req.Input.RunID
	stream := langgraph.Translator{ThreadID: run.key.ThreadID, RunID: id, Modes: req.Modes, Send: run.Log.append}
	run.Log.append(EventMetadata, map[string]string{"run_id": id, "thread_id": run.key.ThreadID})

	var begun bool
	var refusal error
	begin := func() {
		if begun || refusal != nil {
			return
		}
		if refusal = r.save(run.Record(), nil); refusal != nil {
			run.cancel()
			return
		}
		begun = true
		r.remember(id, run)
		accepted <- nil
	}

	// Now that the thread is held it cannot be deleted, but it may just have been.
	_, err := r.store.Thread(context.WithoutCancel(ctx), run.key.UserID, run.key.ThreadID)
	if refusal = err; refusal == nil {
		run.last, err = req.Agent.Run(ctx, req.Input, func(e agent.Event) {
			begin()
			stream.Translate(e)
		})
	}
	rollback := run.settle()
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
		err = cmp.Or(r.threads.Rollback(context.Background(), run.key, id), context.Canceled)
	}
	if stale {
		var readErr error
		run.last, readErr = r.threads.Get(context.Background(), run.key, "")
		err = cmp.Or(readErr, err)
	}
	r.finish(run, err, req.Cleanup)
	r.forgetLater(run.key, id)
	r.release(run)
}

func refusesInput(err error) bool {
	return errors.Is(err, agent.ErrInvalidInput) || errors.Is(err, agent.ErrNotSuspended) ||
		errors.Is(err, agent.ErrNoCheckpoint) || errors.Is(err, agent.ErrBusy)
}

// finish records how the run ended, and only then tells its readers.
func (r *Runner) finish(run *Run, err error, cleanup func()) {
	ended := run.Record()
	ended.Status, ended.Failure = outcome(err)
	ended.UpdatedAt = time.Now().UTC()
	if ended.Failure != nil {
		r.logger.Error("run failed", "user", ended.UserID, "thread", ended.ThreadID, "run", ended.ID, "error", err)
	}
	if err := r.save(ended, &run.last); err != nil {
		r.logger.Error("cannot record the end of a run", "run", ended.ID, "error", err)
	}
	if cleanup != nil {
		cleanup()
	}
	run.mu.Lock()
	defer run.mu.Unlock()
	run.record = ended
	if ended.Failure != nil {
		run.Log.append(EventError, Problem(ended.Failure))
	}
	run.Log.append(EventEnd, nil)
}

// Problem is a failure's JSON. DeerFlow's clients read "name", and LangGraph's "error".
func Problem(f *record.Failure) map[string]string {
	return map[string]string{"name": f.Name, "error": f.Name, "message": f.Message}
}

// save stores a run and brings its thread's listing up to date with last, which is
// nil until the run has ended.
func (r *Runner) save(run record.Run, last *agent.Checkpoint) error {
	return r.store.SaveRun(context.Background(), run, func(t *record.Thread) error {
		switch {
		case last == nil:
			t.Status = record.ThreadBusy
		case len(last.Interrupts) > 0:
			t.Status = record.ThreadInterrupted
		case run.Failure != nil:
			t.Status = record.ThreadError
		default:
			t.Status = record.ThreadIdle
		}
		if last != nil {
			t.Title = last.State.Title
		}
		t.UpdatedAt = run.UpdatedAt
		return nil
	})
}
