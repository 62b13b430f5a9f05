package langgraph

import (
	"encoding/json"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
)

// toolEvent is an event of the mode "tools".
type toolEvent struct {
	Event  string          `json:"event"`
	CallID string          `json:"toolCallId"`
	Name   string          `json:"name"`
	Input  json.RawMessage `json:"input,omitempty"`
	Output *agent.Message  `json:"output,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// startCalls reports the calls that the step after c will run: those of the last reply that have
// no result. A call that waited for approval starts again in the run that resumes it.
func (t *Translator) startCalls(c *agent.Checkpoint) {
	answered := map[string]bool{}
	for _, m := range slices.Backward(c.State.Messages) {
		if m.Role != agent.RoleAI {
			answered[m.ToolCallID] = true
			continue
		}
		for _, call := range m.ToolCalls {
			if !answered[call.ID] {
				t.send("tools", toolEvent{Event: "on_tool_start", CallID: call.ID, Name: call.Name, Input: call.Args})
			}
		}
		return
	}
}

func (t *Translator) endCall(result *agent.Message) {
	if result.IsError {
		t.send("tools", toolEvent{Event: "on_tool_error", CallID: result.ToolCallID, Name: result.Name, Error: result.Text})
	} else {
		t.send("tools", toolEvent{Event: "on_tool_end", CallID: result.ToolCallID, Name: result.Name, Output: result})
	}
}
