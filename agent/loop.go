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
			if failed(err) && ctx.Err() != nil {
				r.keepCancelled()
			}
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
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.unasked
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
	update, err := r.store(ctx, source, outcome)
	if err != nil {
		return err
	}
	r.send(Event{Kind: EventCheckpoint, Checkpoint: new(r.thread.last), Update: &update})
	switch {
	case failed(outcome):
		return cmp.Or(ctx.Err(), outcome)
	case errors.Is(outcome, ErrStop):
		return nil
	}
	return outcome
}

// store sets where the thread stands after a step, and commits it. Only a suspended
// step, or one that leads straight to the tools, leaves a call without a result.
func (r *Run) store(ctx context.Context, source string, outcome error) (Update, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := &r.thread.at
	var questions suspension
	switch {
	case errors.As(outcome, &questions):
		at.Started, at.Interrupts = false, questions
		if source == sourceInput || at.Next == stepModel { // the tools' step knows which call each is about
			at.holdBack(ToolCall{}, questions)
		}
	case outcome == nil && source == sourceInput:
		at.Started = at.Next == stepTools // the rest is for the step that is being resumed
	case outcome == nil:
		*at = position{Next: at.Next, Started: at.Next == stepTools}
	case errors.Is(outcome, ErrStop) || at.Next == stepEnd:
		r.closeCalls(nil)
		*at = position{Next: stepEnd}
	default:
		r.closeCalls(nil)
		*at = position{Next: stepModel}
	}
	// A cancelled run still records what it did.
	return r.thread.commit(context.WithoutCancel(ctx), r.ID(), source)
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
