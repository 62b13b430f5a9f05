package deerflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/app"
)

// EventType says which of an Event's fields are set.
type EventType string

// The types of event. More may be added: ignore those you don't know.
const (
	// EventDelta has a Delta: a piece of an AI message that is being written. If
	// the model fails midway and is asked again, the pieces start over under a
	// new MessageID.
	EventDelta EventType = "delta"
	// EventMessage has a Message: a whole AI message, or a tool's result.
	EventMessage EventType = "messages-tuple"
	// EventValues has the State of the thread after a step.
	EventValues EventType = "values"
	// EventCustom has the Custom value of a middleware or a tool, such as
	// {"type": "llm_retry", …}.
	EventCustom EventType = "custom"
	// EventEnd is the last event of a turn that did not fail. It has the turn's
	// Usage, Ending and Context, its final State and its Interrupts.
	EventEnd EventType = "end"
)

// Event is something that happened in a turn. It is safe to keep, but shares
// its contents with the run: don't change them.
type Event struct {
	Type EventType
	// ThreadID is the call's thread, which is made up if the call named none.
	ThreadID string

	Delta   agent.Delta
	Message agent.Message
	State   agent.State
	Custom  json.RawMessage
	// Usage is the sum over the turn's AI messages, and its subagents'.
	Usage agent.Usage
	// Ending says whether the turn's last reply is whole.
	Ending agent.Ending
	// Context is how much of the model's context window the thread now fills.
	Context middleware.Context
	// Interrupts, if any, are the questions on which the turn is suspended.
	// Answer with [Client.Resume].
	Interrupts []agent.Interrupt
}

// MarshalJSON writes {"type": …, "data": …}, with the data in the shape that
// the HTTP API streams.
func (e Event) MarshalJSON() ([]byte, error) {
	var data any
	switch e.Type {
	case EventDelta:
		data = e.Delta
	case EventMessage:
		data = e.Message
	case EventValues:
		data = e.State
	case EventCustom:
		data = e.Custom
	case EventEnd:
		data = struct {
			Usage      agent.Usage        `json:"usage"`
			Ending     agent.Ending       `json:"finish_reason,omitempty"`
			Context    middleware.Context `json:"context_usage,omitzero"`
			Interrupts []agent.Interrupt  `json:"interrupts,omitempty"`
		}{e.Usage, e.Ending, e.Context, e.Interrupts}
	}
	return json.Marshal(struct {
		Type EventType `json:"type"`
		Data any       `json:"data"`
	}{e.Type, data})
}

// ErrModelFailed means that the model gave no reply, even after any retries.
var ErrModelFailed = errors.New("the model failed")

// UnfinishedError is how [Client.Chat] and [Reply] report a turn whose last reply is not whole.
// Try again with [Client.Retry]. One for a model that failed matches [ErrModelFailed].
type UnfinishedError struct {
	ThreadID string
	Ending   agent.Ending
	// Explanation is what to do about a provider's error, if there was one.
	Explanation string
}

func (e *UnfinishedError) Error() string {
	return strings.TrimSuffix(e.Ending.Cause()+": "+e.Explanation, ": ")
}

// Is matches ErrModelFailed if the provider answered with an error.
func (e *UnfinishedError) Is(target error) bool {
	return target == ErrModelFailed && e.Explanation != ""
}

// SuspendedError is how [Client.Chat] and [Reply] report a turn that waits for
// a person's decision. Answer with [Client.Resume]. It matches
// [agent.ErrSuspended].
type SuspendedError struct {
	ThreadID   string
	Interrupts []agent.Interrupt
}

func (e *SuspendedError) Error() string {
	return fmt.Sprintf("thread %s: %v", e.ThreadID, agent.ErrSuspended)
}

func (e *SuspendedError) Unwrap() error { return agent.ErrSuspended }

// Reply runs a turn to its end and returns the last thing that the agent said:
// its answer, or its question if it asks for clarification. If that reply is not
// whole, it returns as much as there is, along with an [*UnfinishedError].
func Reply(events iter.Seq2[Event, error]) (string, error) {
	var last agent.Message
	for event, err := range events {
		switch m := event.Message; {
		case err != nil:
			return "", err
		case len(event.Interrupts) > 0:
			return "", &SuspendedError{ThreadID: event.ThreadID, Interrupts: event.Interrupts}
		case app.Speaks(m):
			last = m
		case event.Type == EventEnd && event.Ending.Cause() != "" && last.IsError:
			return "", &UnfinishedError{ThreadID: event.ThreadID, Ending: event.Ending, Explanation: last.Text}
		case event.Type == EventEnd && event.Ending.Cause() != "":
			return last.Text, &UnfinishedError{ThreadID: event.ThreadID, Ending: event.Ending}
		}
	}
	return last.Text, nil
}
