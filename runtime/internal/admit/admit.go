// Package admit shares a fixed number of places fairly among callers, and turns
// overload into a quick refusal.
package admit

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// The refusals.
var (
	ErrQueueFull     = errors.New("too many calls are waiting")
	ErrWaitedTooLong = errors.New("no place came free in time")
)

// Gate has a number of places, of which one caller may hold half. Those who wait
// are served by who holds fewest, and then in order.
type Gate struct {
	places, share     int
	queue, queueShare int
	patience          time.Duration

	mu      sync.Mutex
	taken   int
	callers map[string]*caller // those that hold or wait
	waiting []*waiter
}

type caller struct{ holds, waits int }

type waiter struct {
	caller   *caller
	admitted chan struct{}
}

// NewGate makes a gate at which a call waits at most patience. The queue holds 16
// calls for each place, or at least 256, and one caller may fill a quarter of it.
func NewGate(places int, patience time.Duration) *Gate {
	queue := 16 * max(places, 16)
	return &Gate{
		places: places, share: max(places/2, 1), queue: queue, queueShare: queue / 4,
		patience: patience, callers: map[string]*caller{},
	}
}

// Enter takes a place for who, which must Leave unless there is an error.
func (g *Gate) Enter(ctx context.Context, who string) error {
	w, err := g.join(who)
	if w == nil {
		return err
	}
	timer := time.NewTimer(g.patience)
	defer timer.Stop()
	select {
	case <-w.admitted:
		return nil
	case <-timer.C:
		err = ErrWaitedTooLong
	case <-ctx.Done():
		err = ctx.Err()
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	at := slices.Index(g.waiting, w)
	if at < 0 {
		return nil // It was admitted meanwhile.
	}
	g.dequeue(at)
	g.forget(who)
	return err
}

// join takes a place if it can, and otherwise gives a place in the queue, or a refusal.
func (g *Gate) join(who string) (*waiter, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.callers[who]
	if c == nil {
		c = &caller{}
		g.callers[who] = c
	}
	// Leave hands a place on at once, so a free one is one that no waiter may have.
	if g.taken < g.places && c.holds < g.share {
		g.taken++
		c.holds++
		return nil, nil
	}
	if len(g.waiting) == g.queue || c.waits == g.queueShare {
		g.forget(who)
		return nil, ErrQueueFull
	}
	w := &waiter{c, make(chan struct{})}
	g.waiting = append(g.waiting, w)
	c.waits++
	return w, nil
}

// Leave gives up a place that who holds.
func (g *Gate) Leave(who string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.taken--
	g.callers[who].holds--

	next, fewest := -1, g.share
	for i := 0; i < len(g.waiting) && fewest > 0; i++ {
		if holds := g.waiting[i].caller.holds; holds < fewest {
			next, fewest = i, holds
		}
	}
	if next >= 0 {
		w := g.dequeue(next)
		g.taken++
		w.caller.holds++
		close(w.admitted)
	}
	g.forget(who)
}

func (g *Gate) dequeue(at int) *waiter {
	w := g.waiting[at]
	g.waiting = slices.Delete(g.waiting, at, at+1)
	w.caller.waits--
	return w
}

func (g *Gate) forget(who string) {
	if *g.callers[who] == (caller{}) {
		delete(g.callers, who)
	}
}

// Load counts the places that are taken, and the calls that wait for one.
func (g *Gate) Load() (taken, waiting int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.taken, len(g.waiting)
}
