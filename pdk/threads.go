package pdk

import (
	"encoding/json"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
)

// Thread is one of the caller's conversations.
type Thread struct {
	ID    string `json:"thread_id"`
	Title string `json:"title"`
	// Status is "idle", "busy", "interrupted" or "error".
	Status    string    `json:"status"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	// Messages are oldest first. More means that there are earlier ones.
	Messages []Message `json:"messages,omitempty"`
	More     bool      `json:"more,omitempty"`
	// Outputs are the paths of the files that were presented in it.
	Outputs []string `json:"outputs,omitempty"`
}

// Message is a message of a conversation, without its images and reasoning.
type Message struct {
	ID string `json:"id,omitempty"`
	// Type is "human", "ai", "tool" or "system".
	Type    string `json:"type"`
	Content string `json:"content"`
	// ToolCalls are those of an "ai" message.
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// Name and ToolCallID say which call a "tool" message answers.
	Name       string `json:"name,omitempty"`
	ToolCallID string `json:"tool_call_id,omitempty"`
	IsError    bool   `json:"is_error,omitempty"`
}

// ToolCall is a message's request to run a tool.
type ToolCall struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

// Threads lists the caller's conversations without their messages, the most recently changed
// first. limit is at most 1,000, and 0 means 100. It needs Permissions.Threads.
func (c *Call) Threads(limit, offset int) ([]Thread, error) {
	return send[[]Thread](c, host.ThreadList, map[string]any{"limit": limit, "offset": offset})
}

// Thread gives one of the caller's conversations, or ErrNotFound. It has up to limit messages: the
// newest if before is "", and otherwise those before the message with that ID.
func (c *Call) Thread(id string, limit int, before string) (Thread, error) {
	options, _ := encode(map[string]any{"limit": limit, "before": before}) // Strings and numbers always encode.
	return decoded[Thread](c.host.Call2(host.ThreadGet, []byte(id), options))
}

// ThreadFile reads a file of up to 8 MiB from a conversation's outputs, by a name such as those in Thread.Outputs.
func (c *Call) ThreadFile(threadID, name string) ([]byte, error) {
	return result(c.host.Call2(host.ThreadFile, []byte(threadID), []byte(absolute(name))))
}

// RunRequest is a turn of the agent that a plugin starts for its caller.
type RunRequest struct {
	// Prompt is the message, which the conversation marks as the plugin's.
	Prompt string `json:"prompt"`
	// ThreadID is the conversation to go on with. Without it the run has a new one, with that Title.
	ThreadID string `json:"thread_id,omitempty"`
	Title    string `json:"title,omitempty"`
	// NewThread makes the conversation with ThreadID, if the user has none.
	NewThread bool `json:"new_thread,omitempty"`
	// Key, which needs ThreadID, makes a repeated request give the first one's run.
	Key string `json:"key,omitempty"`
	// Agent is a named agent. The default is the lead agent.
	Agent string `json:"agent,omitempty"`
}

// Run is a turn of the agent.
type Run struct {
	ThreadID string `json:"thread_id"`
	ID       string `json:"run_id"`
	// Status is "pending", "running", "success", "interrupted", "timeout" or "error".
	Status string `json:"status"`
}

// StartRun has a run start once the handler has succeeded, so the handler can't wait for it.
// It needs Permissions.Threads to be "run", and locks the caller's Storage.
func (c *Call) StartRun(request RunRequest) (Run, error) { return send[Run](c, host.RunStart, request) }

// Run gives the status of one of the caller's runs, or ErrNotFound.
func (c *Call) Run(threadID, runID string) (Run, error) {
	return decoded[Run](c.host.Call2(host.RunGet, []byte(threadID), []byte(runID)))
}
