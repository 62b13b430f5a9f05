package runtime

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/contention/fair"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

const (
	// briefWait is how long a call waits for room if its caller can try again.
	briefWait = 2 * time.Second
	// lendAfter is how long a call waits for a lock before it lends its slot. Most waits
	// are shorter, and getting the slot back may mean queueing with the lock held.
	lendAfter = 10 * time.Millisecond
)

var errWaitedTooLong = errors.New("none came free in time")

// shares are what a plugin's calls compete for.
type shares struct {
	// slots bound the calls that run. A call that waits for a lock has none, so started
	// bounds both kinds: lending slots must not let a user start more calls.
	slots, started *fair.Pool
	budget         *fair.Pool
	memory         atomic.Int64 // what the plugin's calls hold of budget
}

func newShares(concurrency int, budget *Budget) *shares {
	queue := 16 * max(concurrency, 16)
	return &shares{
		slots:   fair.New(fair.Options{Capacity: int64(concurrency), Queue: 4 * queue}),
		started: fair.New(fair.Options{Capacity: int64(queue), PerUser: int64(max(concurrency*2/3, 1)), Queue: queue}),
		budget:  (*fair.Pool)(budget),
	}
}

// account is what one call holds of its plugin's shares. It implements [internalapi.Account].
type account struct {
	shares        *shares
	started, slot *fair.Hold
	// impatient calls wait briefWait for anything, and the others until their context ends.
	impatient bool
	// memory is the job in the budget. If nested is set, it is that of the call which made this one.
	memory *fair.Hold
	nested bool

	mu            sync.Mutex
	used, granted int64
	refusal       error // why Reserve last failed
}

// open waits until a call by who can start with so many bytes. The caller must close the account.
func (s *shares) open(ctx context.Context, who string, bytes int64, impatient bool) (*account, error) {
	a := &account{shares: s, impatient: impatient}
	// Calls that do one job wait for each other, so the budget must see them as one in
	// order to see a deadlock. The slots can't, so the wait for one is brief.
	if parent, ok := internalapi.AccountOf(ctx).(*account); ok && internalapi.RelayOf(ctx).Held != nil {
		a.memory, a.nested = parent.memory, true
	}
	if err := a.start(ctx, who, bytes); err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

func (a *account) start(ctx context.Context, who string, bytes int64) (err error) {
	var deadline time.Time
	acquire := func(pool *fair.Pool, n int64) (*fair.Hold, error) {
		if hold := pool.Try(who, n); hold != nil {
			return hold, nil
		}
		if !a.impatient && !a.nested {
			return pool.Acquire(ctx, who, n)
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(briefWait)
		}
		brief, cancel := context.WithDeadlineCause(ctx, deadline, errWaitedTooLong)
		defer cancel()
		return pool.Acquire(brief, who, n)
	}
	a.started, err = acquire(a.shares.started, 1)
	if err == nil {
		a.slot, err = acquire(a.shares.slots, 1)
	}
	if err != nil {
		return fmt.Errorf("waiting for a concurrency slot: %w", err)
	}
	if a.nested {
		return nil
	}
	a.memory, err = acquire(a.shares.budget, bytes)
	if err != nil {
		return overBudget(err)
	}
	a.count(bytes)
	return nil
}

func overBudget(cause error) error {
	return fmt.Errorf("no room in the server's memory budget (sandbox.memory_budget): %w", cause)
}

func (a *account) count(granted int64) {
	a.granted += granted
	a.shares.memory.Add(granted)
}

func (a *account) Reserve(ctx context.Context, n int64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if more := a.used + n - a.granted; more > 0 {
		if err := a.grow(ctx, more); err != nil {
			a.refusal = overBudget(err)
			return a.refusal
		}
		a.count(more)
	}
	a.used += n
	return nil
}

func (a *account) grow(ctx context.Context, n int64) error {
	if a.memory.TryGrow(n) {
		return nil
	}
	if a.impatient {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, briefWait, errWaitedTooLong)
		defer cancel()
	}
	return a.memory.Grow(ctx, n)
}

func (a *account) Await(ctx context.Context, wait func() error) error {
	lent := make(chan struct{})
	timer := time.AfterFunc(lendAfter, func() {
		a.slot.Shrink(1)
		close(lent)
	})
	err := wait()
	if timer.Stop() {
		return err
	}
	<-lent
	return errors.Join(err, a.slot.Grow(ctx, 1))
}

// stop is called when the guest has returned, so that more calls than there are slots can
// share a commit. It keeps only the memory that is still in use, such as buffered writes.
func (a *account) stop() {
	for _, hold := range []*fair.Hold{a.slot, a.started} {
		if hold != nil {
			hold.Release()
		}
	}
	a.slot, a.started = nil, nil
	if spare := a.granted - a.used; spare > 0 {
		a.memory.Shrink(spare)
		a.count(-spare)
	}
}

func (a *account) close() {
	a.used = 0
	a.stop()
	if a.memory != nil && !a.nested {
		a.memory.Release()
	}
}

// blame gives ErrOverloaded in place of a failure that followed a refusal of memory.
func (a *account) blame(err error) error {
	if a.refusal != nil && (errors.Is(err, ErrFailed) || errors.Is(err, ErrTimeout)) {
		return because(ErrOverloaded, a.refusal)
	}
	return err
}
