package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

type responsesRequest struct {
	Model        string
	Stream       bool
	Instructions string
	Input        []responsesItem
	Tools        []struct {
		Type, Name string
		Parameters json.RawMessage
		Strict     *bool
	}
	ToolChoice string `json:"tool_choice"`
	Reasoning  *struct{ Effort string }

	// Members of chat completions, which this API refuses.
	Messages        any
	MaxTokens       any `json:"max_tokens"`
	ReasoningEffort any `json:"reasoning_effort"`
}

type responsesItem struct {
	Type, Role, ID   string
	Content, Output  blocks
	Summary          blocks
	EncryptedContent string `json:"encrypted_content"`
	CallID           string `json:"call_id"`
	Name, Arguments  string
}

func parseResponses(r *Request) error {
	var body responsesRequest
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	if !body.Stream {
		return errNotStreaming
	}
	if body.Messages != nil || body.MaxTokens != nil || body.ReasoningEffort != nil {
		return errors.New("messages, max_tokens and reasoning_effort are not parameters of this API")
	}
	r.Model, r.System = body.Model, body.Instructions
	r.Thinking = body.Reasoning != nil && body.Reasoning.Effort != "none"
	for _, tool := range body.Tools {
		if tool.Type == "web_search" {
			r.Searches = true
			continue
		}
		// Strict mode is the default, and demands more of a schema than ours promise.
		if tool.Type != "function" || tool.Strict == nil || *tool.Strict {
			return fmt.Errorf("tool %q must be a function with strict set to false", tool.Name)
		}
		if err := r.addTool(tool.Name, tool.Parameters); err != nil {
			return err
		}
	}
	r.Forced = body.ToolChoice == "required" && !r.Searches
	for i, item := range body.Input {
		if err := r.addItem(item); err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	for i, m := range r.Messages {
		if m.Role != "tool" && strings.TrimSpace(m.Text) == "" && m.Images == nil && m.Calls == nil {
			return fmt.Errorf("message %d is empty, or is reasoning without its required following item", i)
		}
	}
	return nil
}

func (r *Request) addItem(item responsesItem) error {
	kind := cmp.Or(item.Type, "message")
	if kind == "function_call_output" {
		if item.Output == nil {
			return errors.New("output is required")
		}
		m := Message{Role: "tool", CallID: item.CallID}
		err := m.addParts(item.Output, "input_text")
		r.Messages = append(r.Messages, m)
		return err
	}
	if kind == "message" && item.Role == "user" {
		m := Message{Role: "user"}
		err := m.addParts(item.Content, "input_text")
		r.Messages = append(r.Messages, m)
		return err
	}
	// The items of one reply make one assistant message.
	if len(r.Messages) == 0 || r.Last().Role != "assistant" {
		r.Messages = append(r.Messages, Message{Role: "assistant"})
	}
	m := &r.Messages[len(r.Messages)-1]
	switch {
	case kind == "message" && item.Role == "assistant":
		return m.addParts(item.Content, "output_text")
	case kind == "function_call":
		if len(item.CallID) > 64 {
			return errors.New("call_id is longer than 64 characters")
		}
		m.Calls = append(m.Calls, Call{ID: item.CallID, Name: item.Name, Args: item.Arguments})
	case kind == "reasoning":
		var summary Message
		if err := summary.addParts(item.Summary, "summary_text"); err != nil || item.Summary == nil {
			return errors.New("summary must be a list of summary_text")
		}
		if item.EncryptedContent != Sign(summary.Text) {
			return fmt.Errorf("the encrypted content of %q could not be verified", item.ID)
		}
		m.Reasoning += summary.Text
	default:
		return fmt.Errorf("unexpected %s item with role %q; the system prompt belongs in instructions", kind, item.Role)
	}
	return nil
}

func (m *Message) addParts(parts blocks, textType string) error {
	for _, b := range parts {
		var url string
		switch {
		case b.Type == plain || b.Type == textType:
			m.Text += b.Text
		case b.Type == "input_image" && textType == "input_text" && json.Unmarshal(b.ImageURL, &url) == nil:
			m.Images = append(m.Images, url)
		default:
			return fmt.Errorf("invalid %q part where %s is expected", b.Type, textType)
		}
	}
	return nil
}

func playResponses(s *stream, r Request, reply Reply) {
	sequence, output := 0, []object{}
	send := func(kind string, event object) {
		event["type"], event["sequence_number"] = "response."+kind, sequence
		sequence++
		s.data(event)
	}
	response := func(status string) object {
		return object{"id": fmt.Sprint("resp_", s.serial), "object": "response", "model": r.Model, "status": status, "output": output}
	}
	// item streams one output item, to which finished adds its final members.
	item := func(prefix string, start object, deltaKind string, deltas []string, finished object) {
		id := fmt.Sprintf("%s_%d_%d", prefix, s.serial, len(output))
		start["id"] = id
		send("output_item.added", object{"output_index": len(output), "item": start})
		for _, delta := range deltas {
			send(deltaKind+".delta", object{"output_index": len(output), "item_id": id, "delta": delta})
		}
		for key, value := range finished {
			start[key] = value
		}
		send("output_item.done", object{"output_index": len(output), "item": start})
		output = append(output, start)
	}

	send("created", object{"response": response("in_progress")})
	if reply.Reasoning != "" {
		item("rs", object{"type": "reasoning", "summary": []object{}, "encrypted_content": "incomplete"},
			"reasoning_summary_text", words(reply.Reasoning),
			object{"summary": []object{{"type": "summary_text", "text": reply.Reasoning}}, "encrypted_content": Sign(reply.Reasoning)})
	}
	if r.Searches && reply.Pages != nil {
		call, message := searchItems(reply.Pages)
		item("ws", object{"type": "web_search_call", "status": "in_progress"}, "", nil, call)
		item("msg", object{"type": "message", "role": "assistant", "status": "in_progress", "content": []object{}}, "", nil, message)
	}
	if reply.Refusal {
		item("msg", object{"type": "message", "role": "assistant", "status": "in_progress", "content": []object{}},
			"refusal", words(reply.Text), object{"status": "completed", "content": []object{{"type": "refusal", "refusal": reply.Text}}})
	} else if reply.Text != "" {
		phase := "final_answer"
		if len(reply.Calls) > 0 {
			phase = "commentary"
		}
		item("msg", object{"type": "message", "role": "assistant", "status": "in_progress", "phase": phase, "content": []object{}},
			"output_text", words(reply.Text),
			object{"status": "completed", "content": []object{{"type": "output_text", "text": reply.Text, "annotations": []object{}}}})
	}
	for _, c := range reply.Calls {
		item("fc", object{"type": "function_call", "status": "in_progress", "call_id": c.ID, "name": c.Name, "arguments": ""},
			"function_call_arguments", halves(c.Args), object{"status": "completed", "arguments": c.Args})
	}

	failed := response("failed")
	failed["error"] = object{"code": cmp.Or(reply.Code, "server_error"), "message": reply.Error}
	if !s.ends(reply, object{"type": "response.failed", "sequence_number": sequence, "response": failed}) {
		return
	}
	status := "completed"
	if reply.OutOfTokens || reply.Filtered {
		status = "incomplete"
	}
	last := response(status)
	if reply.OutOfTokens {
		last["incomplete_details"] = object{"reason": "max_output_tokens"}
	} else if reply.Filtered {
		last["incomplete_details"] = object{"reason": "content_filter"}
	}
	last["usage"] = object{
		"input_tokens": reply.InputTokens, "output_tokens": reply.OutputTokens, "total_tokens": reply.InputTokens + reply.OutputTokens,
		"input_tokens_details": object{"cached_tokens": reply.CachedTokens},
	}
	send(status, object{"response": last})
}
