package agent

import (
	"context"
	"encoding/json"
)

// Tool is something that a model can call.
type Tool struct {
	// Name is 1 to 64 letters, digits, "_" or "-".
	Name string
	// Description is part of the prompt: say what the tool returns, and what it changes.
	Description string
	// Schema is the JSON Schema of the arguments. Nil means that there are none.
	Schema json.RawMessage
	// Group lets a named agent be limited to some tools. A tool with no group is
	// given to every agent.
	Group string
	// Deferred keeps the tool out of requests until the model has found it with
	// tool_search, if the chain has the middleware for that.
	Deferred bool
	// Ordered is for a tool that changes what other calls read or write, such as files. Its call
	// runs after the reply's earlier calls and before its later ones. All others run concurrently.
	Ordered bool
	// Run does the work, and must return soon after ctx is done.
	Run ToolFunc
}

// ToolFunc answers a tool call. With the standard middleware an error reaches the
// model as text; without it, an error fails the run.
type ToolFunc func(ctx context.Context, call Call) (Result, error)

// Call is a tool call under way.
type Call struct {
	ToolCall
	// Run is the run that the call belongs to.
	Run *Run
	// Batch is all the calls of the same reply, this one included.
	Batch []ToolCall
}

// Result is a tool's answer.
type Result struct {
	Text    string
	IsError bool
	// Artifact is JSON for clients. No model sees it.
	Artifact json.RawMessage
}
