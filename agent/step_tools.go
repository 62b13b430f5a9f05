package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/internal/telemetry/tracing"
)

// cancelGrace is how long a cancelled run waits for its tools before it leaves them behind.
const cancelGrace = 2 * time.Second

// outcome is how one call ended. It has no result if the call failed or is suspended.
type outcome struct {
	index  int
	result *Message
	err    error
}

// toolsStep runs the last reply's unanswered calls, and adds their results in order.
func (r *Run) toolsStep(ctx context.Context) error {
	r.mu.Lock()
	batch, open := lastCalls(r.thread.state.Messages)
	r.holding = true
	r.mu.Unlock()

	done := make(chan outcome, len(open))
	var order turnTaking
	for i, call := range open {
		tool := r.agent.tools[call.Name]
		place := order.next(tool != nil && tool.Ordered)
		go func() {
			o := outcome{index: i, err: errors.New("the tool's goroutine exited")}
			held, err := place.wait(ctx)
			defer func() {
				done <- o
				place.finish(held, o.err)
			}()
			if err != nil {
				o.err = err
				return
			}
			o.result, o.err = r.answer(ctx, Call{ToolCall: call, Run: r, Batch: batch}, held)
		}()
	}
	outcomes := r.collect(ctx, done, len(open))

	var (
		results       []Message
		questions     suspension
		failure, stop error
	)
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, o := range outcomes {
		var asked suspension
		switch {
		case errors.As(o.err, &asked):
			questions = questions.with(asked)
			if _, reached := r.reached.Load(open[i].ID); !reached {
				r.thread.at.holdBack(open[i], asked)
			}
		case failed(o.err):
			failure = cmp.Or(failure, o.err)
		default:
			results, stop = append(results, *o.result), cmp.Or(stop, o.err)
		}
	}
	r.reached.Clear()
	r.holding = false
	r.thread.appendMessages(results...)
	if err := cmp.Or(failure, stop); err != nil {
		return err
	}
	if questions != nil {
		return questions
	}
	r.closeCalls(nil)
	r.thread.at.Next = stepModel
	return nil
}

// collect waits for n outcomes, and reports each result as it comes.
func (r *Run) collect(ctx context.Context, done <-chan outcome, n int) []outcome {
	outcomes := slices.Repeat([]outcome{{err: context.Canceled}}, n)
	cancelled := ctx.Done()
	var giveUp <-chan time.Time
	for n > 0 {
		select {
		case o := <-done:
			outcomes[o.index] = o
			n--
			if o.result != nil {
				r.send(Event{Kind: EventMessage, Message: o.result})
			}
		case <-cancelled:
			cancelled, giveUp = nil, time.After(cancelGrace)
		case <-giveUp:
			return outcomes
		}
	}
	return outcomes
}

func (r *Run) answer(ctx context.Context, call Call, held bool) (*Message, error) {
	var (
		result Result
		err    error
		began  = time.Now()
	)
	if call.Invalid != nil {
		result = Result{Text: "Error: nothing was run, because " + call.Invalid.Reason + ". Correct the call and try again.", IsError: true}
	} else {
		result, err = r.callGuarded(ctx, call, held)
	}
	if err != nil && !errors.Is(err, ErrStop) {
		return nil, fmt.Errorf("tool %q: %w", call.Name, err)
	}
	if !json.Valid(result.Artifact) {
		result.Artifact = nil
	}
	return &Message{
		Role: RoleTool, ID: uuid.NewString(), Name: call.Name, ToolCallID: call.ID,
		Text: cmp.Or(result.Text, "(no output)"), IsError: result.IsError, Artifact: result.Artifact,
		Metadata: map[string]any{"duration_ms": float64(time.Since(began).Milliseconds())}, // as JSON reads it back
	}, err
}

// callGuarded passes a call through the whole chain, to its tool. A model's calls and direct ones both come here.
func (r *Run) callGuarded(ctx context.Context, call Call, held bool) (result Result, err error) {
	ctx, end := tracing.Start(ctx, "agent.tool", "gen_ai.tool.name", call.Name)
	err = r.guard(func() (err error) {
		result, err = r.callChain(ctx, r.agent.config.Middleware, call, held)
		return err
	})
	end(spanError(err, result.IsError))
	return result, err
}

// spanError is what a trace is told of a call's end. A signal that steers the run is no failure.
func spanError(err error, errorResult bool) error {
	switch {
	case failed(err):
		return err
	case errorResult:
		return errors.New("the result is an error")
	}
	return nil
}

func (r *Run) callChain(ctx context.Context, chain []Middleware, call Call, held bool) (result Result, err error) {
	for i := range chain {
		if wrap := chain[i].WrapTool; wrap != nil {
			return wrap(ctx, call, func(ctx context.Context, call Call) (Result, error) {
				return r.callChain(ctx, chain[i+1:], call, held)
			})
		}
	}
	tool := r.agent.tools[call.Name]
	if tool == nil {
		return Result{Text: fmt.Sprintf("Error: there is no tool named %q. Use one of the tools that you were given.", call.Name), IsError: true}, nil
	}
	if err := r.passGates(call.ToolCall); err != nil {
		return Result{}, err
	}
	if held { // it has no question of its own, and runs when the step is resumed
		return Result{}, suspension{}
	}
	r.reached.Store(call.ID, nil)
	// Guarded again here, so that the chain sees a tool's panic as that tool's error.
	err = r.guard(func() (err error) {
		result, err = tool.Run(ctx, call)
		return err
	})
	return result, err
}

// closeCalls gives a placeholder to each open call that coming does not answer, and
// then adds the messages that were waiting for the results.
func (r *Run) closeCalls(coming []Message) {
	w := r.thread
	_, open := lastCalls(w.state.Messages)
	answered := map[string]bool{}
	for _, m := range coming {
		answered[m.ToolCallID] = m.Role == RoleTool
	}
	for _, call := range open {
		if !answered[call.ID] {
			result := placeholder(call)
			result.ID = uuid.NewString()
			w.appendMessages(result)
		}
	}
	if len(w.at.Held) > 0 {
		w.add(change{storedUpdate: storedUpdate{Messages: w.at.Held}})
		w.at.Held = nil
	}
}
