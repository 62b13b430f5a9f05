// Package runs carries out runs in the background, one at a time on each thread. It
// records their status and holds their events for any number of readers. It knows
// no HTTP: a run outlives the request that started it.
//
// A run and its events stay on the node that started it. Other nodes that share the
// store reach it by asking that one (remote.go, answer.go).
package runs

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const (
	// An ended run's events are held for linger, but only for so many runs, since
	// each keeps its own copy of its thread's state in memory.
	linger                = time.Minute
	maxLingering          = 1024
	maxLingeringPerThread = 4
	maxLingeringBytes     = 128 << 20
)

// ErrClosed means that the runner takes no more runs, or has cancelled one for that reason.
var ErrClosed = errors.New("deerflow is shutting down")

// Store is where runs are recorded, and how nodes reach each other.
type Store interface {
	Thread(ctx context.Context, userID, id string) (record.Thread, error)
	AddThread(ctx context.Context, t record.Thread) error
	RemoveThread(ctx context.Context, userID, id string) error
	HoldThread(ctx context.Context, thread agent.ThreadKey, runID string, limit int) (held context.Context, release func(), err error)

	Run(ctx context.Context, userID, threadID, id string) (record.Run, error)
	SaveRun(ctx context.Context, r record.Run, change func(*record.Thread) error) error
	AbandonedRuns(ctx context.Context) ([]record.Run, error)
	AbandonedThreads(ctx context.Context) ([]record.Thread, error)
	SaveAbandonedRun(ctx context.Context, r record.Run, change func(*record.Thread) error) error

	ClaimDisk(thread agent.ThreadKey) *store.Claim
	CountFiles(ctx context.Context, thread agent.ThreadKey) error
	SettleAbandoned(ctx context.Context) error

	Answer(topic string, answer func(ctx context.Context, request []byte) (reply []byte))
	Ask(ctx context.Context, node store.Node, topic string, request []byte) ([]byte, error)
	AskAll(ctx context.Context, topic string, request []byte) iter.Seq2[store.Reply, error]
}

// Runner knows the runs of this process. It is safe for concurrent use.
type Runner struct {
	store        Store
	threads      *agent.Threads
	discard      func(context.Context, agent.ThreadKey)
	logger       *slog.Logger
	stopWatching func()
	bookmarks    bookmarks

	mu               sync.Mutex
	holders          map[agent.ThreadKey]*Run
	byID             map[string]*Run // under way or lingering
	lingering        []endedRun      // oldest first
	draining, closed bool
}

// New returns a runner, which must be closed. From now until then it records as
// interrupted the runs whose process has died. threads are those in the store, and
// discard deletes a temporary one.
func New(ctx context.Context, store Store, threads *agent.Threads, discard func(context.Context, agent.ThreadKey), logger *slog.Logger) *Runner {
	r := &Runner{store: store, threads: threads, discard: discard, logger: logger, holders: map[agent.ThreadKey]*Run{}, byID: map[string]*Run{}}
	store.Answer(topic, r.answer)
	r.stopWatching = r.watch(ctx)
	return r
}

// Drain refuses new runs, and waits for those under way until ctx ends.
func (r *Runner) Drain(ctx context.Context) {
	for _, run := range r.refuse(&r.draining) {
		select {
		case <-run.done:
		case <-ctx.Done():
			return
		}
	}
}

// Draining reports whether new runs are refused.
func (r *Runner) Draining() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.draining || r.closed
}

// Close interrupts every run, and returns once they are recorded and their streams have ended.
// It may be called again.
func (r *Runner) Close() {
	holders := r.refuse(&r.closed)
	for _, run := range holders {
		run.cancel(ErrClosed)
	}
	for _, run := range holders {
		<-run.done
	}
	r.stopWatching()
	r.bookmarks.awaitNone()
}

// refuse sets one of the flags that turn claims away, and returns those made before it.
func (r *Runner) refuse(flag *bool) []*Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	*flag = true
	return slices.Collect(maps.Values(r.holders))
}

// local returns a run of this node that is under way or whose events are still held, or nil.
func (r *Runner) local(thread agent.ThreadKey, id string) *Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	if run := r.byID[id]; run != nil && run.key == thread {
		return run
	}
	return nil
}

func (r *Runner) remember(id string, run *Run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byID[id] = run
}

// Forget drops the events of a run whose record has been deleted. If another node
// holds them they stay until their time is up, and nobody is given them.
func (r *Runner) Forget(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byID, id)
}

// endedRun names a run without keeping it in memory.
type endedRun struct {
	thread agent.ThreadKey
	id     string
	size   int64 // of its state
}

// forgetLater lets a run linger. Past a limit on their number the oldest is dropped, and past
// that on their size the largest.
func (r *Runner) forgetLater(run endedRun) {
	time.AfterFunc(linger, func() { r.Forget(run.id) })
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lingering = append(slices.DeleteFunc(r.lingering, func(ended endedRun) bool { return r.byID[ended.id] == nil }), run)
	for i := r.lingersTooMuch(run.thread); i >= 0; i = r.lingersTooMuch(run.thread) {
		delete(r.byID, r.lingering[i].id)
		r.lingering = slices.Delete(r.lingering, i, i+1)
	}
}

// lingersTooMuch returns the index of a run to drop, now that one of thread has ended, or -1.
func (r *Runner) lingersTooMuch(thread agent.ThreadKey) int {
	onThread, largest, bytes := 0, 0, int64(0)
	for i, ended := range slices.Backward(r.lingering) {
		if ended.thread == thread {
			onThread++
		}
		if onThread > maxLingeringPerThread || len(r.lingering)-i > maxLingering {
			return i
		}
		if ended.size >= r.lingering[largest].size {
			largest = i
		}
		bytes += ended.size
	}
	if bytes > maxLingeringBytes {
		return largest
	}
	return -1
}
