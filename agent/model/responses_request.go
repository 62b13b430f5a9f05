package model

import (
	"cmp"
	"context"

	"github.com/deerflow-wasm/deerflow/agent"
)

// exchangeResponses speaks OpenAI's Responses API. Nothing is stored there: the
// thread is ours, and reasoning comes back encrypted.
func exchangeResponses(ctx context.Context, a *attempt, d *draft) error {
	res, err := a.remote.endpoint.post(ctx, "responses", responsesBody(a))
	if err != nil {
		return err
	}
	reply := responsesReply{draft: d, items: map[int]*responsesItem{}}
	return readEvents(res, reply.read)
}

type responsesTool struct {
	Type string `json:"type"`
	function
	// Strict mode is the default, and refuses optional arguments.
	Strict bool `json:"strict"`
}

func responsesBody(a *attempt) object {
	req, s, c := a.Request, a.settings, &a.remote.config
	body := object{"model": s.Model, "stream": true, "store": false}
	s.sampling(body, "max_output_tokens")
	if c.SupportsThinking || c.SupportsReasoningEffort || a.lessons.thinks {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	if s.thinks {
		body["reasoning"] = object{"summary": "auto"}
	}
	body = s.finish(body)
	if s.ReasoningEffort != "" {
		reasoning := copyOf(body["reasoning"])
		reasoning["effort"] = s.ReasoningEffort
		body["reasoning"] = reasoning
	}
	a.settle(body)
	if req.System != "" {
		body["instructions"] = req.System
	}
	body["input"] = responsesInput(req.Messages, a.source())

	tools := make([]responsesTool, len(req.Tools))
	for i, tool := range req.Tools {
		tools[i] = responsesTool{Type: "function", function: function{tool.Name, tool.Description, objectSchema(tool.Schema)}}
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	switch req.ToolChoice {
	case agent.ToolChoiceAny:
		body["tool_choice"] = "required"
	case agent.ToolChoiceNone:
		body["tool_choice"] = "none"
	}
	return body
}

// inputItem has the members of every kind of item that we write.
type inputItem struct {
	Type      string  `json:"type"`
	ID        string  `json:"id,omitempty"`
	Role      string  `json:"role,omitempty"`
	Status    string  `json:"status,omitempty"`
	Phase     string  `json:"phase,omitempty"`
	Content   any     `json:"content,omitempty"`
	CallID    string  `json:"call_id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Output    *string `json:"output,omitempty"`
}

func responsesInput(messages []agent.Message, source string) []any {
	items := make([]any, 0, len(messages))
	for i := range messages {
		switch m := &messages[i]; m.Role {
		case agent.RoleAI:
			for _, p := range arrange(m, opaqueOf(m, source).Parts) {
				items = append(items, replayedItem(p))
			}
		case agent.RoleTool:
			items = append(items, inputItem{Type: "function_call_output", CallID: portableID(m.ToolCallID), Output: &m.Text})
		default:
			items = append(items, inputItem{Type: "message", Role: "user", Content: responsesContent(m)})
		}
	}
	return items
}

func replayedItem(p part) any {
	switch {
	case p.Thought != nil:
		return p.Thought
	case p.call != nil:
		return inputItem{Type: "function_call", ID: p.ID, CallID: portableID(p.call.ID), Name: p.call.Name, Arguments: string(p.call.Args)}
	case p.ID == "":
		return inputItem{Type: "message", Role: "assistant", Phase: p.Phase, Content: p.text}
	}
	content := []object{{"type": "output_text", "text": p.text, "annotations": []any{}}}
	return inputItem{Type: "message", ID: p.ID, Role: "assistant", Status: "completed", Phase: p.Phase, Content: content}
}

func responsesContent(m *agent.Message) any {
	if len(m.Images) == 0 {
		return m.Text
	}
	var parts []object
	if m.Text != "" {
		parts = append(parts, object{"type": "input_text", "text": m.Text})
	}
	for _, image := range m.Images {
		parts = append(parts, object{"type": "input_image", "image_url": image.URL, "detail": cmp.Or(image.Detail, "auto")})
	}
	return parts
}
