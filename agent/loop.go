package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// loop is a run from start to end. Each step sets the one that follows it, and each
// is followed by a checkpoint, however it ended.
func (r *Run) loop(ctx context.Context) error {
	if err := r.guard(r.accept); err != nil {
		return err
	}
	err := r.hooks(ctx, func(m *Middleware) hook { return m.BeforeRun })
	if failed(err) {
		return err
	}
	err = r.finishStep(ctx, sourceInput, err)

	at, limit := &r.thread.at, cmp.Or(r.input.RecursionLimit, DefaultRecursionLimit)
	for steps := 0; err == nil && at.Next != stepEnd; steps++ {
		r.enter(at.Next)
		switch {
		case ctx.Err() != nil:
			err = ctx.Err()
		case steps >= limit:
			err = fmt.Errorf("%w: %d steps without a final answer", ErrRecursionLimit, limit)
		case at.Next == stepModel:
			err = r.guard(func() error { return r.modelStep(ctx) })
		default:
			err = r.toolsStep(ctx)
		}
		err = r.finishStep(ctx, sourceLoop, err)
	}

	if err == nil {
		r.enter("end")
		err = r.hooks(ctx, func(m *Middleware) hook { return m.AfterRun })
		if err != nil || len(r.thread.changes) > 0 {
			err = r.finishStep(ctx, sourceLoop, err)
		}
	}
	if errors.As(err, new(suspension)) {
		return nil
	}
	return err
}

// failed reports whether err is a failure, not one of the signals that steer a run.
func failed(err error) bool {
	return err != nil && !errors.Is(err, ErrStop) && !errors.As(err, new(suspension))
}

// finishStep stores a step that ended with outcome, and returns nil if the run goes on
// to its next step or to its end.
func (r *Run) finishStep(ctx context.Context, source string, outcome error) error {
	r.mu.Lock()
	w := r.thread
	var questions suspension
	switch {
	case errors.As(outcome, &questions):
		w.at.Started, w.at.Interrupts = false, questions
	case outcome == nil && source == sourceInput:
		w.at.Started = w.at.Next == stepTools // the answers are for the step to come
	case outcome == nil:
		w.at = position{Next: w.at.Next, Started: w.at.Next == stepTools}
	case errors.Is(outcome, ErrStop):
		r.closeCalls(nil)
		w.at, outcome = position{Next: stepEnd}, nil
	default:
		r.closeCalls(nil)
		if w.at.Next == stepTools {
			w.at.Next = stepModel
		}
		w.at = position{Next: w.at.Next}
		if ctx.Err() != nil {
			outcome = ctx.Err()
		}
	}
	// A cancelled run still records what it did.
	update, err := w.commit(context.WithoutCancel(ctx), r.ID(), source)
	checkpoint := w.last
	r.mu.Unlock()
	if err != nil {
		return err
	}
	r.send(Event{Kind: EventCheckpoint, Checkpoint: &checkpoint, Update: &update})
	return outcome
}

type hook = func(context.Context, *Run) error

// hooks calls one kind of hook down the chain, until one returns an error.
func (r *Run) hooks(ctx context.Context, kind func(*Middleware) hook) error {
	chain := r.agent.config.Middleware
	for i := range chain {
		if f := kind(&chain[i]); f != nil {
			if err := r.guard(func() error { return f(ctx, r) }); err != nil {
				return fmt.Errorf("middleware %q: %w", chain[i].Name, err)
			}
		}
	}
	return nil
}
