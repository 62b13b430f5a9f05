// Package jobs runs plugins' jobs, and starts the runs that plugins ask for, when they are due.
//
// Each user has a queue in each plugin, whose records are attempted one at a time. A plugin's queues take
// turns at half of its concurrency slots, so no user can starve another, and no plugin waits for another.
// The scheduler sleeps until the next turn, or until the store says that one has come to be sooner.
package jobs

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/runtime"
)

const (
	// recheckHeld is how often a queue that another gateway holds is looked at, since one that dies tells nobody.
	recheckHeld = 300 * time.Millisecond
	// afterFailure is the pause after the store has failed.
	afterFailure = time.Second
	// longestSleep bounds the delay when the machine was suspended or its clock was set, which timers don't notice.
	longestSleep = time.Minute
)

// DefaultPace lets all of a user's jobs in a plugin start at once, at the default limit on their number.
var DefaultPace = store.Pace{Burst: 1000, Every: time.Second}

// Options are what a Scheduler works with. All are required.
type Options struct {
	Store    *store.Store
	Registry *runtime.Registry
	Logger   *slog.Logger
	Pace     store.Pace
	// Observe is told of each attempt: how long after its time it began, and how it ended.
	Observe func(plugin, queue string, late time.Duration, outcome string)
}

// Scheduler is safe for concurrent use.
type Scheduler struct {
	Options
	wake         chan struct{}
	stop, cancel context.CancelFunc // end the loop, and the attempts
	ended        chan struct{}
	workers      sync.WaitGroup
	suspect      chan struct{} // is full while a job runs that may have killed its gateway

	mu      sync.Mutex
	running map[store.Queue]bool
	failing bool
}

// Start returns a running scheduler, which must be stopped. A store has at most one.
func Start(o Options) *Scheduler {
	s := &Scheduler{Options: o, wake: make(chan struct{}, 1), ended: make(chan struct{}), suspect: make(chan struct{}, 1), running: map[store.Queue]bool{}}
	work, cancel := context.WithCancel(context.Background())
	open, stop := context.WithCancel(work)
	s.stop, s.cancel = stop, cancel
	go func() {
		defer close(s.ended)
		s.loop(open, work)
		s.workers.Wait()
	}()
	return s
}

// Wake has the scheduler look again, as it must when the loaded plugins have changed.
func (s *Scheduler) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Stop begins no more attempts, and waits for those under way. When ctx ends it cancels them, which
// leaves their jobs due. It may be called again.
func (s *Scheduler) Stop(ctx context.Context) {
	s.stop()
	defer context.AfterFunc(ctx, s.cancel)()
	<-s.ended
}

func (s *Scheduler) loop(open, work context.Context) {
	for open.Err() == nil {
		next, err := s.dispatch(open, work)
		if err != nil {
			s.failed(open, err)
			continue
		}
		select {
		case <-open.Done():
		case <-s.wake:
		case <-s.Store.Sooner():
		case <-time.After(time.Until(next)):
		}
	}
}

// failed logs the first of a series of failures of the store, and pauses.
func (s *Scheduler) failed(open context.Context, err error) {
	if !s.setFailing(true) && open.Err() == nil {
		s.Logger.Error("cannot start plugins' jobs; trying again", "error", err)
	}
	select {
	case <-open.Done():
	case <-time.After(afterFailure):
	}
}

func (s *Scheduler) setFailing(failing bool) (was bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	was, s.failing = s.failing, failing
	return was
}

// lane is the queues of one kind in one plugin.
type lane struct {
	namespace string
	kind      hostfuncs.Queue
}

// lanes gives the number of slots of each lane that may run. The rest are never read, so they cost nothing.
func (s *Scheduler) lanes() map[lane]int {
	slots := map[lane]int{}
	for _, p := range s.Registry.Plugins() {
		for _, kind := range hostfuncs.Queues() {
			if c := p.Contribution(); c.Enabled && kind.AllowedBy(p.Allowed()) {
				slots[lane{c.Namespace, kind}] = max(p.Concurrency()/2, 1)
			}
		}
	}
	return slots
}

// dispatch gives each free slot to a queue whose turn has come, and says when to look again.
// The end of an attempt wakes the loop, so a lane that is full needs no time.
func (s *Scheduler) dispatch(open, work context.Context) (next time.Time, err error) {
	now, lanes := time.Now(), s.lanes()
	next = now.Add(longestSleep)
	if len(lanes) == 0 {
		return next, nil
	}
	elsewhere, err := s.Store.HeldQueues(open)
	if err != nil {
		return next, err
	}
	for l, slots := range lanes {
		free := slots - s.runningIn(l)
		if free <= 0 {
			continue
		}
		due, turn, err := s.Store.DueQueues(open, l.namespace, l.kind, now, slots+len(elsewhere))
		if err != nil {
			return next, err
		}
		for _, q := range due {
			if elsewhere[q] {
				turn = earlier(turn, now.Add(recheckHeld))
			} else if free > 0 && s.begin(open, work, q) {
				free--
			}
		}
		next = earlier(turn, next)
	}
	return next, nil
}

// earlier takes a zero a for never.
func earlier(a, b time.Time) time.Time {
	if !a.IsZero() && a.Before(b) {
		return a
	}
	return b
}

func (s *Scheduler) runningIn(l lane) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for q := range s.running {
		if l == (lane{q.Namespace, q.Kind}) {
			count++
		}
	}
	return count
}

// begin starts the queue's turn, unless it is having one.
func (s *Scheduler) begin(open, work context.Context, q store.Queue) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[q] {
		return false
	}
	s.running[q] = true
	s.workers.Go(func() {
		if err := s.turn(open, work, q); err != nil {
			s.failed(open, err)
		} else {
			s.setFailing(false)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, q)
		s.Wake()
	})
	return true
}
