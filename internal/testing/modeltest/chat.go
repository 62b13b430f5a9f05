package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

type chatRequest struct {
	Model         string
	Stream        bool
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Messages []chatMessage
	Tools    []struct {
		Type     string
		Function struct {
			Name       string
			Parameters json.RawMessage
		}
	}
	ToolChoice         string `json:"tool_choice"` // llama.cpp has no other form
	Thinking           struct{ Type string }
	EnableThinking     bool `json:"enable_thinking"`
	ChatTemplateKwargs struct {
		EnableThinking bool `json:"enable_thinking"`
	} `json:"chat_template_kwargs"`
}

type chatMessage struct {
	Role             string
	Content          blocks
	ReasoningContent *string `json:"reasoning_content"`
	Reasoning        string
	ToolCallID       string `json:"tool_call_id"`
	ToolCalls        []struct {
		ID, Type     string
		Function     struct{ Name, Arguments string }
		ExtraContent struct {
			Google struct {
				ThoughtSignature string `json:"thought_signature"`
			}
		} `json:"extra_content"`
	} `json:"tool_calls"`
}

func (p Protocol) parseChat(r *Request) error {
	var body chatRequest
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.whole, r.usage = body.Model, !body.Stream, body.StreamOptions.IncludeUsage
	r.Thinking = body.Thinking.Type == "enabled" || body.EnableThinking || body.ChatTemplateKwargs.EnableThinking
	if len(body.Tools) == 0 && (body.Tools != nil || body.ToolChoice != "") {
		return errors.New("tools must not be empty, and tool_choice needs it")
	}
	for _, tool := range body.Tools {
		if tool.Type != "function" {
			return fmt.Errorf("unknown tool type %q", tool.Type)
		}
		if err := r.addTool(tool.Function.Name, tool.Function.Parameters); err != nil {
			return err
		}
	}
	r.Forced = body.ToolChoice == "required"
	if p == Ollama {
		r.NumCtx, r.truncates = OllamaDefaultContext, true
	}
	for i, in := range body.Messages {
		m, err := in.read()
		if err == nil {
			err = p.checkThoughts(in, body.Thinking.Type == "enabled")
		}
		switch {
		case err != nil:
			return fmt.Errorf("messages[%d]: %w", i, err)
		case strings.HasPrefix(r.Model, "gpt-") && len(m.CallID) > 40:
			return fmt.Errorf("messages[%d]: OpenAI's models take call ids of at most 40 characters", i)
		case m.Role != "system":
			r.Messages = append(r.Messages, m)
		case i > 0:
			return fmt.Errorf("messages[%d]: the system message must be the first, and the only one", i)
		default:
			r.System = m.Text
		}
	}
	return nil
}

func (in chatMessage) read() (Message, error) {
	m := Message{Role: in.Role, CallID: in.ToolCallID, Reasoning: in.Reasoning}
	if in.ReasoningContent != nil {
		m.Reasoning = *in.ReasoningContent
	}
	for _, b := range in.Content {
		var image struct{ URL string }
		switch {
		case b.Type == plain || b.Type == "text" && b.Text != "":
			m.Text += b.Text
		case b.Type == "image_url" && in.Role == "user" && json.Unmarshal(b.ImageURL, &image) == nil:
			m.Images = append(m.Images, image.URL)
		default:
			return m, fmt.Errorf("invalid %q part in a %s message", b.Type, in.Role)
		}
	}
	for _, c := range in.ToolCalls {
		if c.Type != "function" {
			return m, fmt.Errorf("call %q must be of type function", c.ID)
		}
		m.Calls = append(m.Calls, Call{ID: c.ID, Name: c.Function.Name, Args: c.Function.Arguments})
	}
	switch {
	case in.Role != "system" && in.Role != "user" && in.Role != "assistant" && in.Role != "tool":
		return m, fmt.Errorf("unknown role %q", in.Role)
	case in.ToolCalls != nil && (len(in.ToolCalls) == 0 || in.Role != "assistant"):
		return m, errors.New("tool_calls must not be empty, and belongs to assistant messages")
	case in.Role == "tool" && in.Content == nil:
		return m, errors.New("content is required")
	case in.Role != "tool" && strings.TrimSpace(m.Text) == "" && m.Images == nil && m.Calls == nil:
		return m, fmt.Errorf("a %s message must not be empty", in.Role)
	}
	return m, nil
}

// checkThoughts demands back what a dialect attaches to a reply with tool calls.
func (p Protocol) checkThoughts(in chatMessage, thinking bool) error {
	if len(in.ToolCalls) == 0 {
		return nil
	}
	if p == Chat && thinking && in.ReasoningContent == nil {
		return errors.New("reasoning_content must be passed back in thinking mode")
	}
	// Google documents this value for calls that its models did not make.
	const foreign = "skip_thought_signature_validator"
	first := in.ToolCalls[0]
	signature := first.ExtraContent.Google.ThoughtSignature
	if p == Gemini && signature != GeminiSignature && signature != foreign {
		return fmt.Errorf("call %q has a missing or altered thought_signature", first.ID)
	}
	return nil
}

// GeminiSignature is the thought signature on the first call of each Gemini reply.
var GeminiSignature = Sign("gemini")

func (p Protocol) playChat(s *stream, r Request, reply Reply) {
	chunk := func(choices ...object) object {
		chunk := object{
			"id": fmt.Sprint("chatcmpl-", s.serial), "object": "chat.completion.chunk", "created": 1700000000,
			"model": r.Model, "choices": append([]object{}, choices...),
		}
		if p == Ollama {
			chunk["system_fingerprint"] = "fp_ollama"
		}
		return chunk
	}
	delta := func(d object) { s.data(chunk(object{"index": 0, "delta": d, "finish_reason": nil})) }

	delta(object{"role": "assistant", "content": ""})
	s.write(": keep-alive\n\n")
	for _, word := range words(reply.Reasoning) {
		switch p {
		case Chat:
			delta(object{"content": nil, "reasoning_content": word})
		case VLLM, Ollama:
			delta(object{"reasoning": word})
		}
	}
	for _, word := range words(reply.Text) {
		delta(object{map[bool]string{false: "content", true: "refusal"}[reply.Refusal]: word})
	}
	finish := "stop"
	for i, c := range reply.Calls {
		if p == Gemini {
			call := object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": c.Args}}
			if i == 0 {
				call["extra_content"] = object{"google": object{"thought_signature": GeminiSignature}}
			}
			delta(object{"tool_calls": []object{call}})
			continue
		}
		finish = "tool_calls"
		delta(object{"tool_calls": []object{{"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": ""}}}})
		for _, half := range halves(c.Args) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": half}}}})
		}
	}
	if !s.ends(reply, openAIError(reply)) {
		return
	}
	if reply.OutOfTokens {
		finish = "length"
	} else if reply.Filtered {
		finish = "content_filter"
	}
	s.data(chunk(object{"index": 0, "delta": object{}, "finish_reason": finish}))

	if r.usage {
		last := chunk()
		last["usage"] = chatUsage(reply)
		s.data(last)
	}
	s.write("data: [DONE]\n\n")
}

// wholeChat is the text and calls of a reply, for a client that does not stream.
func wholeChat(serial int64, r Request, reply Reply) object {
	message, finish := object{"role": "assistant", "content": reply.Text}, "stop"
	var calls []object
	for _, c := range reply.Calls {
		calls = append(calls, object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": c.Args}})
		message["tool_calls"], finish = calls, "tool_calls"
	}
	return object{
		"id": fmt.Sprint("chatcmpl-", serial), "object": "chat.completion", "created": 1700000000, "model": r.Model,
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish}}, "usage": chatUsage(reply),
	}
}

func chatUsage(reply Reply) object {
	return object{
		"prompt_tokens": reply.InputTokens, "completion_tokens": reply.OutputTokens, "total_tokens": reply.InputTokens + reply.OutputTokens,
		"prompt_tokens_details": object{"cached_tokens": reply.CachedTokens},
	}
}

func openAIError(reply Reply) object {
	kind := "invalid_request_error"
	if reply.Status == 0 || reply.Status >= 500 {
		kind = "server_error"
	}
	orNull := func(text string) any {
		if text == "" {
			return nil
		}
		return text
	}
	return object{"error": object{"message": reply.Error, "type": kind, "param": orNull(reply.Param), "code": orNull(reply.Code)}}
}
