package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
)

// chat speaks OpenAI chat completions. A dialect is not configured but observed:
// reasoning and signatures go back in the members that they came in.
type chat struct{ *attempt }

func exchangeChat(ctx context.Context, a *attempt, d *draft) error {
	res, err := a.remote.endpoint.post(ctx, "chat/completions", chat{a}.request())
	if err != nil {
		return err
	}
	reply := chatReply{draft: d, spotOllama: !a.lessons.chatOnly}
	if hasType(res, "application/json") {
		err = reply.readWhole(res)
	} else {
		err = readEvents(res, reply.read)
	}
	switch {
	case err != nil && (d.finish == "" || !errors.Is(err, errCutShort)): // not every server sends [DONE]
		return err
	case d.finish != "":
		if !a.lessons.reasonsEndings {
			a.remote.revise(func(l *lessons) { l.reasonsEndings = true })
		}
	// A proxy whose upstream broke off may still send [DONE], but no usage. Some servers send
	// nothing more after any reply, which shows when it happens twice and never otherwise.
	case d.input+d.output == 0 && (a.lessons.reasonsEndings || !a.lessons.skipsEndings):
		a.remote.revise(func(l *lessons) { l.skipsEndings = true })
		return errCutShort
	}
	return reply.end()
}

type chatMessage struct {
	Role             string          `json:"role"`
	Content          any             `json:"content"`
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningDetails []object        `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`
	ToolCalls        []chatCall      `json:"tool_calls,omitempty"`
	ToolCallID       string          `json:"tool_call_id,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	callSignature
}

// callSignature is Gemini's thought signature, as Google and as gateways spell
// it. It is a ToolCall's Opaque.
type callSignature struct {
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`
	ThoughtSignature string          `json:"thought_signature,omitempty"`
	CamelSignature   string          `json:"thoughtSignature,omitempty"`
}

func (s callSignature) present() bool { return isSet(s.ExtraContent) || s.ThoughtSignature != "" }

// unsigned is what Google documents for a call that its models did not make.
var unsigned = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

func chatTools(tools []agent.Tool) []chatTool {
	out := make([]chatTool, len(tools))
	for i, tool := range tools {
		out[i] = chatTool{"function", function{tool.Name, tool.Description, objectSchema(tool.Schema)}}
	}
	return out
}

func (c chat) request() object {
	req, s := c.Request, c.settings
	body := object{"model": s.Model, "stream_options": object{"include_usage": true}}
	s.sampling(body, c.lessons.capKey)
	if c.lessons.effortless && len(req.Tools) > 0 {
		s.ReasoningEffort = "none"
	}
	if s.ReasoningEffort != "" {
		body["reasoning_effort"] = s.ReasoningEffort
	}
	body = c.settle(s.finish(body))
	if c.lessons.alternate {
		req.Messages = alternating(req.Messages)
	}
	body["stream"], body["messages"] = true, c.messages(req, c.lessons.reasonsCalls || thinkingType(body) == "enabled")
	if len(req.Tools) > 0 {
		body["tools"] = chatTools(req.Tools)
	}
	switch req.ToolChoice {
	case agent.ToolChoiceAny:
		body["tool_choice"] = "required"
	case agent.ToolChoiceNone:
		body["tool_choice"] = "none"
	}
	return body
}

// messages converts the history. A server in thinking mode demands reasoning with
// every call, and Gemini a signature, even where another model made the call.
func (c chat) messages(req agent.Request, thinkingMode bool) []chatMessage {
	out := make([]chatMessage, 0, len(req.Messages)+1)
	if req.System != "" {
		out = append(out, chatMessage{Role: "system", Content: req.System})
	}
	signs := c.lessons.signsCalls
	for i := range req.Messages {
		switch m := &req.Messages[i]; m.Role {
		case agent.RoleAI:
			reply := c.assistant(m)
			thinkingMode = thinkingMode || reply.ReasoningContent != ""
			signs = signs || len(reply.ToolCalls) > 0 && reply.ToolCalls[0].present()
			out = append(out, reply)
		case agent.RoleTool:
			out = append(out, chatMessage{Role: "tool", Content: &m.Text, ToolCallID: c.callID(m.ToolCallID)})
		default:
			out = append(out, chatMessage{Role: "user", Content: chatContent(m)})
		}
	}
	converted := out[len(out)-len(req.Messages):]
	for i := range converted {
		m := &converted[i]
		if len(m.ToolCalls) == 0 {
			continue
		}
		if thinkingMode {
			// Some count an empty string as missing.
			m.ReasoningContent = cmp.Or(m.ReasoningContent, req.Messages[i].Reasoning, " ")
		}
		if signs && !m.ToolCalls[0].present() {
			m.ToolCalls[0].ExtraContent = unsigned
		}
	}
	return out
}

func (c chat) assistant(m *agent.Message) chatMessage {
	own := opaqueOf(m, c.source())
	out := chatMessage{Role: "assistant", Content: &m.Text, ReasoningDetails: own.ReasoningDetails, ExtraContent: own.ExtraContent}
	if m.Text == "" {
		out.Content = nil
	}
	switch own.ReasoningField {
	case "reasoning_content":
		out.ReasoningContent = m.Reasoning
	case "reasoning":
		out.Reasoning = m.Reasoning
	case thinkOpen:
		out.Content = thinkOpen + m.Reasoning + thinkClose + "\n\n" + m.Text
	}
	out.ToolCalls = make([]chatCall, len(m.ToolCalls))
	for i, call := range m.ToolCalls {
		to := &out.ToolCalls[i]
		to.ID, to.Type = c.callID(call.ID), "function"
		to.Function.Name, to.Function.Arguments = call.Name, string(call.Args)
		if own.Signed {
			_ = json.Unmarshal(call.Opaque, &to.callSignature) // a call with none is left unsigned
		}
	}
	return out
}

// callID leaves other servers' ids alone, since some of them carry meaning.
func (c chat) callID(id string) string {
	if c.remote.profile.family == gptFamily || c.lessons.capKey == "max_completion_tokens" {
		return portableID(id)
	}
	return id
}

func chatContent(m *agent.Message) any {
	if len(m.Images) == 0 {
		return &m.Text
	}
	var parts []object
	if m.Text != "" {
		parts = append(parts, object{"type": "text", "text": m.Text})
	}
	for _, image := range m.Images {
		parts = append(parts, object{"type": "image_url", "image_url": image})
	}
	return parts
}

// alternating makes the user and the assistant take turns, as some chat templates demand. A note
// from a middleware, or a turn that failed, otherwise leaves two of the user's messages together.
func alternating(messages []agent.Message) (out []agent.Message) {
	for _, m := range messages {
		var last *agent.Message
		if len(out) > 0 {
			last = &out[len(out)-1]
		}
		switch {
		case last == nil && m.Role == agent.RoleAI:
			out = append(out, agent.Human("Begin."), m)
		case last != nil && last.Role == m.Role && m.Role != agent.RoleTool:
			last.Text += "\n\n" + m.Text
			last.Images, last.ToolCalls = slices.Concat(last.Images, m.Images), m.ToolCalls
		case last != nil && last.Role == agent.RoleTool && m.Role == agent.RoleHuman:
			out = append(out, agent.Message{Role: agent.RoleAI, Text: "I have the results."}, m)
		default:
			out = append(out, m)
		}
	}
	return out
}
