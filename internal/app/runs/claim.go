package runs

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
)

// Strategy says what to do about a run that already holds the thread.
type Strategy string

// The strategies.
const (
	Reject    Strategy = "reject"    // give agent.ErrBusy
	Interrupt Strategy = "interrupt" // cancel it
	Rollback  Strategy = "rollback"  // cancel it, and drop its steps
)

// A thread that is held, though no runner says that it has it, is usually just
// changing hands. Otherwise its node has died, and its lease has yet to run out.
const (
	unownedTries = 20
	unownedPause = 25 * time.Millisecond
)

// Change calls change while no run can start on the thread, or gives agent.ErrBusy
// if one is under way. change must write under the context that it is given, and be
// brief: whatever arrives meanwhile waits for it.
func (r *Runner) Change(ctx context.Context, thread agent.ThreadKey, change func(context.Context) error) error {
	return r.hold(ctx, thread, Reject, true, change)
}

// Occupy is Change for slow work. What arrives meanwhile treats it as a run, and so is refused or cancels it.
func (r *Runner) Occupy(ctx context.Context, thread agent.ThreadKey, work func(context.Context) error) error {
	return r.hold(ctx, thread, Reject, false, work)
}

// Evict is Change for deleting a thread: it cancels the thread's run, and forgets
// the events of its earlier ones.
func (r *Runner) Evict(ctx context.Context, thread agent.ThreadKey, remove func(context.Context) error) error {
	return r.hold(ctx, thread, Interrupt, true, func(held context.Context) error {
		r.mu.Lock()
		maps.DeleteFunc(r.byID, func(_ string, run *Run) bool { return run.key == thread })
		r.mu.Unlock()
		return remove(held)
	})
}

func (r *Runner) hold(ctx context.Context, thread agent.ThreadKey, strategy Strategy, brief bool, change func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	placeholder := &Run{key: thread, cancel: cancel, done: make(chan struct{}), settled: brief}
	held, err := r.claim(ctx, ctx, placeholder, strategy, 0)
	if err != nil {
		return err
	}
	defer r.release(placeholder)
	return change(held)
}

// claim makes run the holder of its thread until release: first among this node's
// runs, then in the store. held is made from life, and ctx ends only the wait.
func (r *Runner) claim(ctx, life context.Context, run *Run, strategy Strategy, limit int) (held context.Context, err error) {
	if err := r.claimHere(ctx, run, strategy); err != nil {
		return nil, err
	}
	if run.unlisted {
		return life, nil
	}
	for unowned := 0; err == nil; {
		var letGo func()
		held, letGo, err = r.store.HoldThread(life, run.key, run.Record().ID, limit)
		if err == nil {
			run.letGo.Store(&letGo)
			return held, nil
		} else if !errors.Is(err, agent.ErrBusy) {
			break
		}
		var owned bool
		owned, err = r.askToYield(ctx, run.key, strategy)
		if owned {
			unowned = 0
			continue
		}
		unowned++
		if err == nil && unowned == unownedTries {
			err = agent.ErrBusy
		} else if err == nil {
			time.Sleep(unownedPause)
		}
	}
	r.release(run)
	return nil, err
}

func (r *Runner) claimHere(ctx context.Context, run *Run, strategy Strategy) error {
	isRun := run.Record().ID != ""
	for {
		r.mu.Lock()
		holder, refused := r.holders[run.key], r.closed || r.draining && isRun
		if holder == nil && !refused {
			r.holders[run.key] = run
		}
		r.mu.Unlock()
		switch {
		case refused:
			return ErrClosed
		case holder == nil:
			return nil
		}
		if err := holder.yield(ctx, strategy); err != nil {
			return err
		}
	}
}

// yield returns nil once r has given up its thread.
func (r *Run) yield(ctx context.Context, strategy Strategy) error {
	if strategy != Reject {
		r.stop(strategy == Rollback)
	} else if !r.isSettled() {
		return agent.ErrBusy
	}
	// A holder that has settled is only being recorded. A client may have seen
	// that it ended, so even Reject waits for it.
	return r.awaitEnd(ctx)
}

// askToYield is yield for a holder on another node. It may return before that has
// ended, and reports whether there is one.
func (r *Runner) askToYield(ctx context.Context, thread agent.ThreadKey, strategy Strategy) (owned bool, err error) {
	r.mu.Lock()
	closed := r.closed
	r.mu.Unlock()
	if closed {
		return false, ErrClosed
	}
	_, reply, err := r.askAll(ctx, askLimit, question{Verb: verbYield, Thread: thread, Strategy: strategy})
	if reply != nil && reply.Refused {
		return true, agent.ErrBusy
	}
	return reply != nil, err
}

// holder returns the run that has the thread in the store, if it is this node's.
// One that is still waiting for it must not count, or two could wait for each other.
func (r *Runner) holder(thread agent.ThreadKey) *Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	if run := r.holders[thread]; run != nil && run.letGo.Load() != nil {
		return run
	}
	return nil
}

func (r *Runner) release(run *Run) {
	run.leaveStore()
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.holders, run.key)
	close(run.done)
}

// leaveStore gives up the thread, and the run's place under its user's limit. It may be called again.
func (r *Run) leaveStore() {
	if letGo := r.letGo.Load(); letGo != nil {
		(*letGo)()
	}
}
