package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

// chat speaks OpenAI chat completions. A dialect is not configured but observed:
// reasoning and signatures go back in the members that they came in.
type chat struct {
	*remote
	client openAIClient
	openAI bool // OpenAI's own models, perhaps behind a proxy
	gemini bool
}

var openAIModel = regexp.MustCompile(`^(gpt-|o)\d`)

func newChat(m *remote) exchange {
	c := &chat{
		remote: m, client: newOpenAIClient(m.endpoint),
		openAI: m.endpoint.base.Host == "api.openai.com" || openAIModel.MatchString(m.config.Model),
		gemini: strings.Contains(strings.ToLower(m.config.Model), "gemini"),
	}
	return func(ctx context.Context, req agent.Request, d *draft) error {
		reply := chatReply{draft: d}
		err := c.client.stream(ctx, "chat/completions", c.body(req), reply.read)
		// Not every server sends [DONE].
		if err != nil && (d.finish == "" || !errors.Is(err, errCutShort)) {
			return err
		}
		return reply.end()
	}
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

func (c *chat) body(req agent.Request) object {
	s := c.settings(req)
	body := object{"model": s.Model, "stream_options": object{"include_usage": true}}
	// OpenAI's reasoning models refuse the old name, and others ignore the new.
	if c.openAI {
		s.sampling(body, "max_completion_tokens")
	} else {
		s.sampling(body, "max_tokens")
	}
	if s.ReasoningEffort != "" {
		body["reasoning_effort"] = s.ReasoningEffort
	}
	body = s.finish(body)
	body["messages"] = c.messages(req, thinkingType(body) == "enabled")

	tools := make([]chatTool, len(req.Tools))
	for i, tool := range req.Tools {
		tools[i] = chatTool{"function", function{tool.Name, tool.Description, objectSchema(tool.Schema)}}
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

// messages converts the history. A server in thinking mode demands reasoning with
// every call, and Gemini a signature, even where another model made the call.
func (c *chat) messages(req agent.Request, thinkingMode bool) []chatMessage {
	out := make([]chatMessage, 0, len(req.Messages)+1)
	if req.System != "" {
		out = append(out, chatMessage{Role: "system", Content: req.System})
	}
	signs := c.gemini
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

func (c *chat) assistant(m *agent.Message) chatMessage {
	own := opaqueOf(m, c.source)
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
func (c *chat) callID(id string) string {
	if c.openAI {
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
