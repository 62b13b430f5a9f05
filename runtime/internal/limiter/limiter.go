// Package limiter shares a fixed number of concurrency slots fairly among callers, and turns
// overload into a quick refusal.
package limiter

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// The errors with which Acquire refuses a call.
var (
	ErrQueueFull     = errors.New("too many calls are waiting")
	ErrWaitedTooLong = errors.New("no concurrency slot came free in time")
)

// Limiter has a number of slots, of which one caller may hold half. A free slot goes
// to the waiting caller who holds fewest, and among those to the one who came first.
type Limiter struct {
	slots, share      int
	queue, queueShare int
	maxWait           time.Duration

	mu      sync.Mutex
	taken   int
	callers map[string]*caller // those that hold a slot or wait for one
	waiting []*waiter
}

type caller struct{ holds, waits int }

type waiter struct {
	caller  *caller
	granted chan struct{}
}

// New makes a limiter at which a call waits at most maxWait. The queue holds 16
// calls for each slot, or at least 256, and one caller may fill a quarter of it.
func New(slots int, maxWait time.Duration) *Limiter {
	queue := 16 * max(slots, 16)
	return &Limiter{
		slots: slots, share: max(slots/2, 1), queue: queue, queueShare: queue / 4,
		maxWait: maxWait, callers: map[string]*caller{},
	}
}

// Acquire takes a slot for who, which must Release unless there is an error.
func (l *Limiter) Acquire(ctx context.Context, who string) error {
	w, err := l.join(who)
	if w == nil {
		return err
	}
	timer := time.NewTimer(l.maxWait)
	defer timer.Stop()
	select {
	case <-w.granted:
		return nil
	case <-timer.C:
		err = ErrWaitedTooLong
	case <-ctx.Done():
		err = ctx.Err()
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.Index(l.waiting, w)
	if at < 0 {
		return nil // It was given a slot meanwhile.
	}
	l.dequeue(at)
	l.forget(who)
	return err
}

// join takes a slot if it can, and otherwise returns a waiter that it has queued, or a refusal.
func (l *Limiter) join(who string) (*waiter, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.callers[who]
	if c == nil {
		c = &caller{}
		l.callers[who] = c
	}
	// Release hands a slot straight to a waiter who may take it, so taking a free
	// one never jumps the queue.
	if l.taken < l.slots && c.holds < l.share {
		l.taken++
		c.holds++
		return nil, nil
	}
	if len(l.waiting) == l.queue || c.waits == l.queueShare {
		l.forget(who)
		return nil, ErrQueueFull
	}
	w := &waiter{c, make(chan struct{})}
	l.waiting = append(l.waiting, w)
	c.waits++
	return w, nil
}

// Release gives up a slot that who holds.
func (l *Limiter) Release(who string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.taken--
	l.callers[who].holds--

	next, fewest := -1, l.share
	for i := 0; i < len(l.waiting) && fewest > 0; i++ {
		if holds := l.waiting[i].caller.holds; holds < fewest {
			next, fewest = i, holds
		}
	}
	if next >= 0 {
		w := l.dequeue(next)
		l.taken++
		w.caller.holds++
		close(w.granted)
	}
	l.forget(who)
}

func (l *Limiter) dequeue(at int) *waiter {
	w := l.waiting[at]
	l.waiting = slices.Delete(l.waiting, at, at+1)
	w.caller.waits--
	return w
}

func (l *Limiter) forget(who string) {
	if *l.callers[who] == (caller{}) {
		delete(l.callers, who)
	}
}

// Load counts the slots that are taken, and the calls that wait for one.
func (l *Limiter) Load() (taken, waiting int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.taken, len(l.waiting)
}
