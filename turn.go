package deerflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/lead/subagent"
)

// Chat sends a message and returns the agent's last words, as [Reply] does.
func (c *Client) Chat(ctx context.Context, message string, options ...CallOption) (string, error) {
	return Reply(c.Stream(ctx, message, options...))
}

// Stream sends a message and yields what happens. The turn starts when the loop
// does, and its last pair is an EventEnd or an error. Leaving the loop early
// cancels the turn and waits for it to stop; the thread is then ready for the
// next one. A thread takes one turn at a time: another gets [agent.ErrBusy].
func (c *Client) Stream(ctx context.Context, message string, options ...CallOption) iter.Seq2[Event, error] {
	call := c.defaults.with(options)
	human := agent.Human(message)
	human.Files = call.files
	return c.turn(ctx, call, agent.Input{Messages: []agent.Message{human}})
}

// Resume answers the first interrupt of a suspended turn, and yields the rest of
// the turn as Stream does. The answer is encoded as JSON; a map keyed by
// interrupt IDs answers several. The turn goes on with the model and switches that it
// began with; with a Checkpointer of your own, pass those options again. The
// answer is read by the middleware that asked: without that, the error matches
// [agent.ErrInvalidInput], no tool that was waiting runs, and the question stays open.
func (c *Client) Resume(ctx context.Context, answer any, options ...CallOption) iter.Seq2[Event, error] {
	encoded, err := json.Marshal(answer)
	if err == nil && c.app.Threads == nil {
		err = errNoThreads
	}
	if err != nil {
		return failing(fmt.Errorf("resume: %w", err))
	}
	return c.turn(ctx, c.defaults.with(options), agent.Input{Resume: encoded})
}

// Retry has the model write the thread's last reply again, if that was not finished, or goes on
// with a turn that was cancelled. It yields as Stream does. The old reply stays until there is a
// new one. To continue a reply that was cut off, send a message that asks for the rest.
func (c *Client) Retry(ctx context.Context, options ...CallOption) iter.Seq2[Event, error] {
	if c.app.Threads == nil {
		return failing(fmt.Errorf("retry: %w", errNoThreads))
	}
	return c.turn(ctx, c.defaults.with(options), agent.Input{})
}

func failing(err error) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) { yield(Event{}, err) }
}

// Compact summarises a thread's finished turns now, as is done anyway when the model's context
// window fills up. The thread keeps every message; only the model is sent less. It returns how
// many messages it summarised, and how full the window is then.
func (c *Client) Compact(ctx context.Context, threadID string, options ...CallOption) (summarised int, _ middleware.Context, _ error) {
	if c.app.Threads == nil {
		return 0, middleware.Context{}, errNoThreads
	}
	view := c.With(options...)
	done, _, err := c.app.Compact(ctx, view.key(threadID), view.defaults.agent)
	return done.Summarised, done.Context, err
}

// State returns the state of a thread, and the interrupts that it waits on.
// A thread that was never used has the zero state.
func (c *Client) State(ctx context.Context, threadID string) (agent.State, []agent.Interrupt, error) {
	if c.app.Threads == nil {
		return agent.State{}, nil, errNoThreads
	}
	last, err := c.app.Threads.Get(ctx, c.key(threadID), "")
	return last.State, last.Interrupts, err
}

func (c *Client) turn(ctx context.Context, call call, in agent.Input) iter.Seq2[Event, error] {
	in.Principal, in.Update.Fields, in.RecursionLimit = call.principal, call.fields, call.recursionLimit
	return func(yield func(Event, error) bool) {
		in := in
		in.ThreadID = cmp.Or(call.threadID, uuid.NewString())
		end := Event{Type: EventEnd, ThreadID: in.ThreadID}
		for happened, err := range c.app.Stream(ctx, call.agent, in) {
			event := Event{ThreadID: in.ThreadID}
			switch happened.Kind {
			case agent.EventDelta:
				event.Type, event.Delta = EventDelta, happened.Delta
			case agent.EventMessage:
				event.Type, event.Message = EventMessage, *happened.Message
				end.Usage = end.Usage.Add(event.Message.Usage)
			case agent.EventCheckpoint:
				event.Type, event.State = EventValues, happened.Checkpoint.State
				end.State, end.Interrupts = event.State, happened.Checkpoint.Interrupts
			case agent.EventCustom:
				event.Type = EventCustom
				event.Custom, err = json.Marshal(happened.Custom)
				end.Usage = end.Usage.Add(subagent.Usage(happened.Custom))
			}
			if err != nil {
				yield(Event{ThreadID: in.ThreadID}, err)
				return
			}
			if event.Type != "" && !yield(event, nil) {
				return
			}
		}
		end.Ending, end.Context = end.State.Ending(), middleware.ContextOf(end.State)
		yield(end, nil)
	}
}
