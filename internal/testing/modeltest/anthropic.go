package modeltest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// anthropicRequest lists every member that is accepted. Version 2026-10-21 of
// the API removed temperature, top_p and top_k.
type anthropicRequest struct {
	Model      string
	Stream     bool
	MaxTokens  int `json:"max_tokens"`
	System     blocks
	Messages   []anthropicMessage
	Tools      []json.RawMessage
	ToolChoice struct{ Type, Name string } `json:"tool_choice"`
	Thinking   struct {
		Type, Display string
		BudgetTokens  int `json:"budget_tokens"`
		BlockBinding  *struct {
			Behavior string `json:"prefix_mismatch_behavior"`
		} `json:"block_binding"`
	}
	OutputConfig  struct{ Effort string } `json:"output_config"`
	Metadata      any
	StopSequences []string `json:"stop_sequences"`
	CacheControl  any      `json:"cache_control"`
}

type anthropicMessage struct {
	Role    string
	Content blocks
}

var anthropicID = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

func parseAnthropic(r *Request) error {
	var body anthropicRequest
	decoder := json.NewDecoder(bytes.NewReader(r.Body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return err
	}
	r.Model, r.Forced = body.Model, body.ToolChoice.Type == "any" || body.ToolChoice.Type == "tool"
	r.Thinking = body.Thinking.Type == "enabled" || body.Thinking.Type == "adaptive"
	r.dropsStale = body.Thinking.BlockBinding != nil && body.Thinking.BlockBinding.Behavior == "drop_block"
	r.hidesThought = adaptiveClaude.MatchString(r.serves) && body.Thinking.Display != "summarized"
	budget := body.Thinking.BudgetTokens
	switch {
	case !body.Stream:
		return errNotStreaming
	case r.Header.Get("Anthropic-Version") == "":
		return errors.New("the anthropic-version header is required")
	case body.MaxTokens < 1:
		return errors.New("max_tokens is required")
	case body.Thinking.Type == "enabled" && (budget < 1024 || budget >= body.MaxTokens):
		return errors.New("thinking.budget_tokens must be at least 1024 and less than max_tokens")
	case body.Thinking.Type != "enabled" && budget != 0:
		return errors.New("thinking.budget_tokens is only permitted with type enabled")
	case r.Thinking && r.Forced:
		return errors.New("thinking may not be enabled when tool_choice forces tool use")
	case bytes.Count(r.Body, []byte(`"cache_control":`)) > 4:
		return errors.New("at most 4 blocks may have cache_control")
	case len(body.Messages) > 0 && body.Messages[0].Role != "user":
		return errors.New("the first message must use the user role")
	}
	var system Message
	for _, b := range body.System {
		if err := system.addContent(b); err != nil {
			return fmt.Errorf("system: %w", err)
		}
	}
	r.System = system.Text
	for _, raw := range body.Tools {
		var tool struct {
			Type, Name string
			Schema     json.RawMessage `json:"input_schema"`
		}
		if err := json.Unmarshal(raw, &tool); err != nil {
			return err
		}
		if tool.Type == "web_search_20250305" && tool.Name == "web_search" {
			r.Searches = true
		} else if err := r.addTool(tool.Name, tool.Schema); err != nil {
			return err
		}
	}
	for i, in := range body.Messages {
		if err := r.addAnthropic(in); err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	if err := checkClaude(r, &body); err != nil || body.Thinking.Type != "enabled" {
		return err
	}
	return checkThinkingTurn(body.Messages)
}

func (r *Request) addAnthropic(in anthropicMessage) error {
	if in.Role != "user" && in.Role != "assistant" {
		return fmt.Errorf("unexpected role %q", in.Role)
	}
	if len(in.Content) == 0 {
		return errors.New("content must not be empty")
	}
	m, results := Message{Role: in.Role}, 0
	for i, b := range in.Content {
		var err error
		switch in.Role + " " + b.Type {
		case "user tool_result":
			results++
			if results != i+1 {
				return errors.New("tool_result blocks must come first")
			}
			if b.IsError && len(b.Content) == 0 {
				return errors.New("a tool_result with is_error must have content")
			}
			result := Message{Role: "tool", CallID: b.ToolUseID}
			for _, part := range b.Content {
				err = errors.Join(err, result.addContent(part))
			}
			r.Messages = append(r.Messages, result)
		case "assistant tool_use":
			if !anthropicID.MatchString(b.ID) {
				return fmt.Errorf("tool_use id %q does not match %s", b.ID, anthropicID)
			}
			m.Calls = append(m.Calls, Call{ID: b.ID, Name: b.Name, Args: string(b.Input)})
		case "assistant thinking":
			switch text, prompt, _ := strings.Cut(b.Signature, "."); {
			case text != Sign(b.Thinking) || b.CacheControl != nil:
				return objection{message: "Invalid `signature` in `thinking` block"}
			case prompt == "" || prompt == Sign(r.prompt()):
			case r.dropsStale:
				r.DroppedThoughts++
			default:
				return objection{message: "Invalid `signature` in `thinking` block. The block is bound to a different conversation"}
			}
			if i == len(in.Content)-1 {
				return errors.New("the final block of an assistant message cannot be thinking")
			}
			m.Reasoning += b.Thinking
		case "assistant redacted_thinking":
		default:
			err = m.addContent(b)
		}
		if err != nil {
			return err
		}
	}
	if results < len(in.Content) {
		r.Messages = append(r.Messages, m)
	}
	return nil
}

func (m *Message) addContent(b block) error {
	switch {
	case b.Type == plain || b.Type == "text":
		if strings.TrimSpace(b.Text) == "" {
			return errors.New("text blocks must contain non-whitespace text")
		}
		m.Text += b.Text
	case b.Type == "image" && (m.Role == "user" || m.Role == "tool"):
		m.Images = append(m.Images, cmp.Or(b.Source.URL, "data:"+b.Source.MediaType+";base64,"+b.Source.Data))
	default:
		return fmt.Errorf("unexpected %q block", b.Type)
	}
	return nil
}

// checkThinkingTurn demands that an assistant turn which is still using tools
// began with thinking. Only a user message with no tool results ends a turn.
func checkThinkingTurn(messages []anthropicMessage) error {
	first := ""
	for _, m := range messages {
		kind := m.Content[0].Type
		if m.Role == "user" && kind != "tool_result" {
			first = ""
		} else if m.Role == "assistant" && first == "" {
			first = kind
		}
	}
	if first != "" && first != "thinking" && first != "redacted_thinking" {
		return fmt.Errorf("with thinking enabled, the final assistant turn must start with a thinking block, not %s", first)
	}
	return nil
}

func playAnthropic(s *stream, r Request, reply Reply) {
	s.data(object{"type": "message_start", "message": object{
		"id": fmt.Sprint("msg_", s.serial), "type": "message", "role": "assistant", "model": r.Model, "content": []object{}, "stop_reason": nil,
		"usage": object{
			"input_tokens": reply.InputTokens - reply.CachedTokens, "cache_read_input_tokens": reply.CachedTokens,
			"cache_creation_input_tokens": 0, "output_tokens": 1,
		},
	}})
	s.data(object{"type": "ping"})
	index := 0
	block := func(start object, kind, member string, pieces []string, more ...object) {
		s.data(object{"type": "content_block_start", "index": index, "content_block": start})
		for _, piece := range pieces {
			s.data(object{"type": "content_block_delta", "index": index, "delta": object{"type": kind, member: piece}})
		}
		for _, delta := range more {
			s.data(object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		s.data(object{"type": "content_block_stop", "index": index})
		index++
	}
	if current := currentClaude.MatchString(r.serves); reply.Reasoning != "" || current {
		shown := cmp.Or(reply.Reasoning, "Let me see.")
		if r.hidesThought {
			shown = ""
		}
		signature := Sign(shown)
		if current {
			signature += "." + Sign(r.prompt())
		}
		block(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", words(shown),
			object{"type": "signature_delta", "signature": signature})
	}
	if r.Searches && reply.Pages != nil {
		searchBlocks(reply.Pages, func(start object, deltas ...object) { block(start, "", "", nil, deltas...) })
	}
	if reply.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", words(reply.Text))
	}
	stop := "end_turn"
	for _, c := range reply.Calls {
		stop = "tool_use"
		pieces := halves(c.Args)
		if c.Args == "{}" {
			pieces = []string{""}
		}
		block(object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": object{}}, "input_json_delta", "partial_json", pieces)
	}
	if !s.ends(reply, anthropicError(reply)) {
		return
	}
	if reply.OutOfTokens {
		stop = "max_tokens"
	} else if reply.Filtered || reply.Refusal {
		stop = "refusal"
	}
	s.data(object{"type": "message_delta", "delta": object{"stop_reason": stop, "stop_sequence": nil}, "usage": object{"output_tokens": reply.OutputTokens}})
	s.data(object{"type": "message_stop"})
}

func anthropicError(reply Reply) object {
	kind := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
		404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
	}[reply.Status]
	return object{"type": "error", "error": object{"type": cmp.Or(kind, reply.Code, "api_error"), "message": reply.Error}}
}
