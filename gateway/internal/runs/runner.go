// Package runs carries out runs in the background, one at a time on each thread. It
// records their status and holds their events for any number of readers. It knows
// no HTTP: a run outlives the request that started it.
package runs

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/record"
)

const (
	// An ended run's events are held for linger, but only for so many runs, since
	// each keeps its own copy of its thread's state in memory.
	linger                = time.Minute
	maxLingering          = 1024
	maxLingeringPerThread = 4
)

// ErrClosed means that the server is shutting down.
var ErrClosed = errors.New("the server is shutting down")

// Strategy says what to do about a run that already holds the thread.
type Strategy string

// The strategies.
const (
	Reject    Strategy = "reject"    // give agent.ErrBusy
	Interrupt Strategy = "interrupt" // cancel it
	Rollback  Strategy = "rollback"  // cancel it, and drop its steps
)

// Store is where runs are recorded.
type Store interface {
	Thread(ctx context.Context, userID, id string) (record.Thread, error)
	SaveRun(ctx context.Context, r record.Run, change func(*record.Thread) error) error
	UnfinishedRuns(ctx context.Context) ([]record.Run, error)
}

// Runner knows the runs of this process. It is safe for concurrent use.
type Runner struct {
	store   Store
	threads *agent.Threads
	logger  *slog.Logger

	mu        sync.Mutex
	holders   map[agent.ThreadKey]*Run
	byID      map[string]*Run // under way or lingering
	lingering []endedRun      // oldest first
	closed    bool
}

// New returns a runner, having recorded as interrupted the runs that an earlier
// process left unfinished.
func New(ctx context.Context, store Store, threads *agent.Threads, logger *slog.Logger) (*Runner, error) {
	r := &Runner{store: store, threads: threads, logger: logger, holders: map[agent.ThreadKey]*Run{}, byID: map[string]*Run{}}
	unfinished, err := store.UnfinishedRuns(ctx)
	if err != nil {
		return nil, err
	}
	for _, run := range unfinished {
		// One unreadable thread must not keep the server from starting.
		last, err := threads.Get(ctx, agent.ThreadKey{UserID: run.UserID, ThreadID: run.ThreadID}, "")
		if err != nil {
			logger.Error("cannot read the thread of an unfinished run", "run", run.ID, "error", err)
		}
		run.Status, run.UpdatedAt = record.RunInterrupted, time.Now().UTC()
		if err := r.save(run, &last); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Find returns a run that is under way or whose events are still held, or nil.
func (r *Runner) Find(thread agent.ThreadKey, id string) *Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	if run := r.byID[id]; run != nil && run.key == thread {
		return run
	}
	return nil
}

// Forget drops the events of a run whose record has been deleted.
func (r *Runner) Forget(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byID, id)
}

// Evict cancels the thread's run, forgets the events of its earlier ones, and calls
// remove while no other can start.
func (r *Runner) Evict(ctx context.Context, thread agent.ThreadKey, remove func() error) error {
	placeholder := &Run{key: thread, done: make(chan struct{}), settled: true}
	if err := r.claim(ctx, placeholder, Interrupt); err != nil {
		return err
	}
	defer r.release(placeholder)
	r.mu.Lock()
	maps.DeleteFunc(r.byID, func(_ string, run *Run) bool { return run.key == thread })
	r.mu.Unlock()
	return remove()
}

// Close interrupts every run, and returns once they are recorded and their streams have ended.
func (r *Runner) Close() {
	r.mu.Lock()
	r.closed = true
	holders := slices.Collect(maps.Values(r.holders))
	r.mu.Unlock()
	for _, run := range holders {
		run.Cancel(false)
	}
	for _, run := range holders {
		<-run.done
	}
}

// claim makes run the holder of its thread, until release.
func (r *Runner) claim(ctx context.Context, run *Run, strategy Strategy) error {
	for {
		r.mu.Lock()
		holder, closed := r.holders[run.key], r.closed
		if holder == nil && !closed {
			r.holders[run.key] = run
		}
		r.mu.Unlock()
		switch {
		case closed:
			return ErrClosed
		case holder == nil:
			return nil
		case strategy != Reject:
			holder.Cancel(strategy == Rollback)
		case !holder.isSettled():
			return agent.ErrBusy
		}
		// A holder that has settled is only being recorded. A client may have seen
		// that it ended, so even Reject waits for it.
		if _, err := holder.Wait(ctx); err != nil {
			return err
		}
	}
}

func (r *Runner) release(run *Run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.holders, run.key)
	close(run.done)
}

func (r *Runner) remember(id string, run *Run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byID[id] = run
}

// endedRun names a run without keeping it in memory.
type endedRun struct {
	thread agent.ThreadKey
	id     string
}

// forgetLater lets a run linger, and drops the oldest that are past a limit.
func (r *Runner) forgetLater(thread agent.ThreadKey, id string) {
	time.AfterFunc(linger, func() { r.Forget(id) })
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lingering = append(r.lingering, endedRun{thread, id})
	drop, onThread := -1, 0
	for i, ended := range slices.Backward(r.lingering) {
		if ended.thread == thread {
			onThread++
		}
		if onThread > maxLingeringPerThread || len(r.lingering)-i > maxLingering {
			drop = i
			break
		}
	}
	if drop >= 0 {
		delete(r.byID, r.lingering[drop].id)
		r.lingering = slices.Delete(r.lingering, drop, drop+1)
	}
}
