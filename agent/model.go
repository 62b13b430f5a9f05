package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"
)

// Model is a language model. It must be safe for concurrent use.
type Model interface {
	// Generate returns the model's whole reply, and meanwhile passes each piece of
	// it to stream, which may be nil. It does not wait and try again: that is
	// the caller's choice. A failure of the provider is a *ModelError.
	//
	// A reply that is not whole has its [Ending] in Metadata, as "finish_reason".
	Generate(ctx context.Context, req Request, stream func(Delta)) (Message, error)
}

// Limits say how much a model takes in one request. A zero is unknown.
type Limits struct {
	// Window is the most tokens, of the request and its reply together.
	Window int
	// Reply is how many of those the provider sets aside for the reply.
	Reply int
	// Tools is the most tools.
	Tools int
}

// LimitsOf returns what a model says of itself through a method Limits() Limits, if it has
// one. They may change, as the model learns from what its provider refuses.
func LimitsOf(m Model) Limits {
	if limited, ok := m.(interface{ Limits() Limits }); ok {
		return limited.Limits()
	}
	return Limits{}
}

// Request is what a model is asked. Its slices are shared: replace them, never
// write to their elements.
type Request struct {
	// System is the only system text, and goes first.
	System string
	// Messages has no system message, and each tool call in it is followed at once
	// by exactly one result.
	Messages   []Message
	Tools      []Tool
	ToolChoice ToolChoice
	// Thinking asks for extended reasoning, of a model that has it.
	Thinking bool
	// Effort is the provider's word for how hard to think, such as "low" or "high".
	// Empty leaves it to the provider.
	Effort string
	// MaxTokens, if set, lowers the model's own limit on the reply.
	MaxTokens int

	sound []Message // a history that is known to need no repair
}

// ToolChoice limits a model's choice of tool. Any value other than the constants
// is the name of the tool that the model must call.
type ToolChoice string

// No tool has a name with a "*" in it, so these stand for themselves.
const (
	ToolChoiceAuto ToolChoice = ""      // the model decides
	ToolChoiceAny  ToolChoice = "*any"  // it must call some tool
	ToolChoiceNone ToolChoice = "*none" // it must call none
)

// Delta is a piece of a reply that is still being written.
type Delta struct {
	// MessageID is set by the agent, and is the ID that the whole reply will have.
	MessageID string
	Text      string
	Reasoning string
	ToolCalls []ToolCallDelta
	// Usage is set by the agent, on a reply's last piece.
	Usage Usage
}

// ToolCallDelta is a piece of a tool call. Pieces with the same Index belong to one
// call, and only the first has its ID and Name.
type ToolCallDelta struct {
	Index int
	ID    string
	Name  string
	Args  string
}

// MarshalJSON writes the delta as LangChain's AIMessageChunk.
func (d Delta) MarshalJSON() ([]byte, error) {
	type chunk struct {
		Name  *string `json:"name"`
		Args  string  `json:"args"`
		ID    *string `json:"id"`
		Index int     `json:"index"`
		Type  string  `json:"type"`
	}
	w := struct {
		Type    string `json:"type"`
		ID      string `json:"id"`
		Content string `json:"content"`
		Kwargs  struct {
			Reasoning string `json:"reasoning_content,omitempty"`
		} `json:"additional_kwargs"`
		Metadata struct{}    `json:"response_metadata"`
		Calls    [0]struct{} `json:"tool_calls"`
		Invalid  [0]struct{} `json:"invalid_tool_calls"`
		Chunks   []chunk     `json:"tool_call_chunks"`
		Usage    Usage       `json:"usage_metadata,omitzero"`
	}{Type: "AIMessageChunk", ID: d.MessageID, Content: d.Text, Chunks: []chunk{}, Usage: d.Usage}
	w.Kwargs.Reasoning = d.Reasoning
	for _, call := range d.ToolCalls {
		w.Chunks = append(w.Chunks, chunk{nullIfEmpty(call.Name), call.Args, nullIfEmpty(call.ID), call.Index, "tool_call_chunk"})
	}
	return json.Marshal(w)
}

// ModelError is a failure to get a reply from a provider.
type ModelError struct {
	// Status is the HTTP status. It is 0 if there was none, or if the reply broke
	// off or reported an error after it had begun.
	Status int
	// Code is the provider's name for the error, such as "insufficient_quota".
	Code string
	// Message is the provider's explanation.
	Message string
	// RetryAfter is how long the provider asked the caller to wait, or 0.
	RetryAfter time.Duration
	// Err is the underlying error, if any.
	Err error
}

func (e *ModelError) Error() string {
	parts := []string{"model request failed"}
	if e.Status != 0 {
		parts = append(parts, fmt.Sprintf("HTTP %d", e.Status))
	}
	if e.Code != "" {
		parts = append(parts, e.Code)
	}
	if e.Message != "" {
		parts = append(parts, e.Message)
	} else if e.Err != nil {
		parts = append(parts, e.Err.Error())
	}
	return strings.Join(parts, ": ")
}

// LogValue leaves out the provider's explanation where it may quote the conversation, which is
// unless it is about the key, the model's name or the rate, or is our own about the connection.
func (e *ModelError) LogValue() slog.Value {
	ours := e.Status == 0 && (e.Err != nil || e.Code == "timeout")
	if ours || slices.Contains([]int{401, 402, 404, 429}, e.Status) {
		return slog.StringValue(e.Error())
	}
	return slog.StringValue((&ModelError{Status: e.Status, Code: e.Code}).Error())
}

func (e *ModelError) Unwrap() error { return e.Err }
