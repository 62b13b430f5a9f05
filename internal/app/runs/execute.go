package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
)

// Request describes a run to start.
type Request struct {
	Agent *agent.Agent
	// Input names the user and the thread. Start sets its RunID.
	Input    agent.Input
	Strategy Strategy
	// ID is the run's, and is made up if it is empty. Like those, it must be a UUID of version 7.
	ID string
	// Depth is what internalapi.DepthOf gives in the run.
	Depth int
	// Precondition, if set, is asked once the thread is held. Its error is Start's.
	Precondition func(held context.Context, thread record.Thread) error
	// AssistantID, Metadata and Options are only recorded.
	AssistantID string
	Metadata    record.Metadata
	Options     json.RawMessage
	// Limit is the most runs that the user may have under way, on all nodes. Past it
	// Start gives record.ErrTooManyRuns. Zero is no limit.
	Limit int

	// CreateThread lists the thread if it is new. Without it, that is record.ErrNotFound.
	CreateThread bool
	// ThreadMetadata goes in that new listing.
	ThreadMetadata record.Metadata
	// Temporary has the thread deleted when the run has been recorded as ended, before its
	// readers learn of that.
	Temporary bool
	// Unlisted says that the agent does not keep its threads in the store. The run is then
	// not recorded, and does not hold its thread.
	Unlisted bool

	// One of Translate and Emit takes the run's events.
	//
	// With Translate the run outlives the context of Start. It is called once, with the run's ID and
	// a function that adds to the run's log, and returns what turns the agent's events into the log's.
	Translate Translate
	// With Emit the run ends with the context of Start, and nothing of it is held afterwards. The run
	// waits for Emit, which must return soon after the context that it is given is done.
	Emit func(context.Context, agent.Event)

	// Follow, if set, is given the run's events too. Ended, if set, is called once a run that began has been
	// recorded as ended and its readers have been told. The thread stays held until it returns.
	Follow func(agent.Event)
	Ended  func(ctx context.Context, run record.Run, last agent.Checkpoint)
}

// Translate is described at Request.Translate.
type Translate func(runID string, send func(name string, data any)) func(agent.Event)

// Start returns once the agent has accepted the input and the run is recorded, with
// a stream that has missed none of its events. An input that the agent refuses
// is Start's error, and leaves no run and no new thread behind.
func (r *Runner) Start(ctx context.Context, req Request) (*Run, Stream, error) {
	now := time.Now().UTC()
	req.Input.RunID = cmp.Or(req.ID, uuid.Must(uuid.NewV7()).String())
	ctx = internalapi.WithDepth(ctx, req.Depth)
	life := ctx
	if req.Emit == nil {
		life = context.WithoutCancel(ctx)
	}
	life, cancel := context.WithCancelCause(life)
	run := &Run{
		log: newLog(now), temporary: req.Temporary, unlisted: req.Unlisted, cancel: cancel, done: make(chan struct{}),
		record: record.Run{
			UserID: req.Input.Principal.UserID, ThreadID: req.Input.ThreadID, ID: req.Input.RunID, AssistantID: req.AssistantID,
			Status: record.RunRunning, MultitaskStrategy: string(req.Strategy), Metadata: req.Metadata, Options: req.Options,
			CreatedAt: now, UpdatedAt: now, Depth: req.Depth,
		},
	}
	if run.record.Metadata == nil {
		run.record.Metadata = record.Metadata{}
	}
	run.key = threadOf(run.record)
	if req.Unlisted { // a key of its own, so that it is in no other run's way and Close still finds it
		run.key.ThreadID = "/" + req.Input.RunID
	}
	held, err := r.claim(ctx, life, run, req.Strategy, req.Limit)
	if err != nil {
		cancel(nil)
		return nil, nil, err
	}
	reader, accepted := run.Follow(""), make(chan error, 1)
	go r.execute(held, run, req, accepted)

	// A client that leaves before this returns has no ID to cancel by.
	defer context.AfterFunc(ctx, func() { cancel(nil) })()
	if err := <-accepted; err != nil {
		return nil, nil, err
	}
	return run, reader, nil
}

// execute is a run's whole life. It sends on accepted exactly once. Every write is
// under ctx, or under recording, so none succeeds once the run has lost its thread.
func (r *Runner) execute(ctx context.Context, run *Run, req Request, accepted chan<- error) {
	defer run.cancel(nil)
	id, recording := req.Input.RunID, context.WithoutCancel(ctx)
	run.log.append(EventMetadata, map[string]string{"run_id": id, "thread_id": req.Input.ThreadID})
	emit := func(e agent.Event) { req.Emit(ctx, e) }
	if req.Translate != nil {
		emit = req.Translate(id, run.log.append)
	}

	created, refusal := r.findThread(recording, run, req)
	begun := false
	begin := func(first *agent.Checkpoint) {
		if begun || refusal != nil {
			return
		}
		r.remember(id, run) // first, so that whoever reads the record can find the run
		refusal = r.save(recording, run, run.Record(), first)
		if refusal != nil {
			r.Forget(id)
			run.cancel(nil)
			return
		}
		begun = true
		accepted <- nil
	}

	var err error
	if refusal == nil {
		disk := r.store.ClaimDisk(threadOf(run.Record()))
		run.last, err = req.Agent.Run(diskroom.With(ctx, disk.TakeAfresh), req.Input, func(e agent.Event) {
			begin(e.Checkpoint)
			if req.Follow != nil {
				req.Follow(e)
			}
			emit(e)
		})
		_ = disk.Close() // a sweep settles what this can't
	}
	rollback := run.settle()
	if cause := context.Cause(ctx); err != nil && (errors.Is(cause, record.ErrUnavailable) || errors.Is(cause, ErrClosed)) {
		err = cause
	}
	if !begun && refusesInput(err) {
		refusal = err
	}
	stale := rollback || !begun // a run cancelled at its very start has not even read the thread
	begin(nil)
	if refusal != nil {
		r.abandon(recording, run, created)
		accepted <- refusal
		return
	}

	if rollback {
		err = cmp.Or(r.threads.Rollback(recording, run.key, id), context.Canceled)
	}
	if stale && !run.unlisted {
		var readErr error
		run.last, readErr = r.threads.Get(recording, run.key, "")
		err = cmp.Or(readErr, err)
	}
	r.finish(recording, run, err, req.Emit == nil)
	if req.Ended != nil {
		req.Ended(recording, run.Record(), run.last)
	}
	r.release(run)
}

// findThread makes sure of a run's thread. Now that it is held it cannot be deleted, but it may just have been.
func (r *Runner) findThread(ctx context.Context, run *Run, req Request) (created bool, err error) {
	if run.unlisted {
		return false, nil
	}
	thread, err := r.store.Thread(ctx, run.key.UserID, run.key.ThreadID)
	if err == nil && req.Precondition != nil {
		return false, req.Precondition(ctx, thread)
	}
	if !req.CreateThread || !errors.Is(err, record.ErrNotFound) {
		return false, err
	}
	thread = record.NewThread(run.key.UserID, run.key.ThreadID, time.Now())
	thread.Title = req.Input.Update.Title
	maps.Copy(thread.Metadata, req.ThreadMetadata)
	if run.temporary {
		thread.TemporaryFor = run.Record().ID
	}
	err = r.store.AddThread(ctx, thread)
	if errors.Is(err, record.ErrExists) { // listing a thread needs no hold on it
		return false, nil
	}
	return err == nil, err
}

// abandon ends a run that never began. A listing that it made goes again; uploads that
// were waiting for the first message stay.
func (r *Runner) abandon(ctx context.Context, run *Run, createdThread bool) {
	defer r.release(run)
	if run.temporary {
		r.discard(ctx, run.key)
	} else if createdThread {
		_ = r.store.RemoveThread(ctx, run.key.UserID, run.key.ThreadID) // at worst an empty thread is listed
	}
}

func refusesInput(err error) bool {
	return errors.Is(err, agent.ErrInvalidInput) || errors.Is(err, agent.ErrNotSuspended) || errors.Is(err, agent.ErrChanged) ||
		errors.Is(err, agent.ErrNoCheckpoint) || errors.Is(err, agent.ErrBusy) || errors.Is(err, record.ErrUnavailable) || errors.Is(err, diskroom.ErrNone)
}

// finish records how the run ended, and only then tells its readers. A detached run has no
// caller to take its error, so that is logged, and its events are held for a while.
func (r *Runner) finish(ctx context.Context, run *Run, err error, detached bool) {
	ended := run.Record()
	ended.Status, ended.Failure = outcome(err)
	if err == nil && run.last.State.Ending() != agent.EndingFinished {
		ended.Status = record.RunError // with no Failure, since its readers have the message
	}
	ended.UpdatedAt = time.Now().UTC()
	switch unsaved := r.save(ctx, run, ended, &run.last); {
	case errors.Is(unsaved, record.ErrNotFound): // its user has been removed
		ended.Status, ended.Failure = record.RunInterrupted, nil
	case unsaved != nil: // a sweep will record it as interrupted, so its readers must not hear of a success
		err = errors.Join(err, unsaved)
		ended.Status, ended.Failure = outcome(unsaved)
	}
	if ended.Failure != nil && detached {
		r.logger.ErrorContext(ctx, "run failed", "user", ended.UserID, "thread", ended.ThreadID, "run", ended.ID, logs.Error(r.logger, err))
	}
	if run.temporary {
		r.discard(ctx, run.key)
	}
	run.leaveStore()
	run.end(ended, err)
	if detached {
		r.forgetLater(endedRun{run.key, ended.ID, run.last.State.Size()})
	} else {
		r.Forget(ended.ID)
	}
}

func (r *Run) end(ended record.Run, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record, r.err = ended, err
	if ended.Failure != nil {
		r.log.append(EventError, Problem(ended.Failure))
	}
	r.log.append(EventEnd, nil)
}

// Problem is a failure's JSON. DeerFlow's clients read "name", and LangGraph's "error".
func Problem(f *record.Failure) map[string]string {
	return map[string]string{"name": f.Name, "error": f.Name, "message": f.Message}
}

func (r *Runner) save(ctx context.Context, run *Run, now record.Run, last *agent.Checkpoint) error {
	if run.unlisted {
		return nil
	}
	return r.store.SaveRun(ctx, now, listing(now, last))
}

// listing brings a thread's listing up to date with its run and with last, which may be
// nil until the run has ended.
func listing(run record.Run, last *agent.Checkpoint) func(*record.Thread) error {
	return func(t *record.Thread) error {
		if last != nil {
			Describe(t, last)
		}
		switch {
		case run.Status == record.RunRunning:
			t.Status, t.AwaitsAnswer = record.ThreadBusy, false
		case t.Status == record.ThreadIdle && (run.Status == record.RunError || run.Status == record.RunTimeout):
			t.Status = record.ThreadError
		}
		t.UpdatedAt, t.Depth = run.UpdatedAt, run.Depth
		return nil
	}
}

// Describe copies what a listing shows of a thread from its latest checkpoint.
func Describe(t *record.Thread, last *agent.Checkpoint) {
	t.Title, t.AwaitsAnswer, t.Status = last.State.Title, last.State.AwaitsAnswer(), record.ThreadIdle
	if len(last.Interrupts) > 0 {
		t.Status = record.ThreadInterrupted
	}
}
