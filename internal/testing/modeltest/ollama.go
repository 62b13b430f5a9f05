package modeltest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
)

// These follow api/types.go and server/prompt.go in Ollama's source.
const (
	// OllamaDefaultContext is num_ctx on a machine with a small GPU or none. /v1 can't change it.
	OllamaDefaultContext = 4096
	// OllamaTrainedContext is what the stand-in's model was trained for, unless Window says otherwise.
	OllamaTrainedContext = 131_072
)

type ollamaRequest struct {
	Model    string
	Truncate *bool
	Think    any
	Options  struct {
		NumCtx int `json:"num_ctx"`
	}
	Tools []struct {
		Function struct {
			Name       string
			Parameters json.RawMessage
		}
	}
	Messages []struct {
		Role, Content, Thinking string
		Images                  [][]byte
		ToolCallID              string `json:"tool_call_id"`
		ToolCalls               []struct {
			ID       string
			Function struct {
				Name      string
				Arguments json.RawMessage
			}
		} `json:"tool_calls"`
	}
}

func parseOllama(r *Request) error {
	var body ollamaRequest
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.Thinking = body.Model, body.Think != nil && body.Think != false
	r.NumCtx, r.truncates = cmp.Or(body.Options.NumCtx, OllamaDefaultContext), body.Truncate == nil || *body.Truncate
	for _, tool := range body.Tools {
		if err := r.addTool(tool.Function.Name, tool.Function.Parameters); err != nil {
			return err
		}
	}
	for _, in := range body.Messages {
		m := Message{Role: in.Role, Text: in.Content, Reasoning: in.Thinking, CallID: in.ToolCallID}
		for _, data := range in.Images {
			m.Images = append(m.Images, "data:"+http.DetectContentType(data)+";base64,"+base64.StdEncoding.EncodeToString(data))
		}
		for _, c := range in.ToolCalls {
			m.Calls = append(m.Calls, Call{ID: c.ID, Name: c.Function.Name, Args: string(c.Function.Arguments)})
		}
		if in.Role == "system" {
			r.System = in.Content
		} else {
			r.Messages = append(r.Messages, m)
		}
	}
	return nil
}

// fitOllama drops the oldest messages in silence, as Ollama does unless it is told not to.
func (r *Request) fitOllama(trained int) error {
	r.NumCtx = min(r.NumCtx, trained)
	for r.truncates && r.Tokens() > r.NumCtx && len(r.Messages) > 1 {
		r.Messages, r.Truncated = r.Messages[1:], true
	}
	if r.Tokens() > r.NumCtx && !r.truncates {
		return tooLong(Ollama, r.Tokens(), r.NumCtx)
	}
	return nil
}

func showOllama(w http.ResponseWriter, trained int) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	fmt.Fprintf(w, `{"parameters":"top_k 20","model_info":{"general.architecture":"qwen3","qwen3.context_length":%d}}`, trained)
}

func playOllama(s *stream, r Request, reply Reply) {
	s.w.Header().Set("Content-Type", "application/x-ndjson")
	line := func(value object) {
		data, err := json.Marshal(value)
		if err != nil {
			panic(err) // Ollama's calls have whole JSON arguments
		}
		s.write(string(data) + "\n")
	}
	piece := func(message object) {
		message["role"] = "assistant"
		line(object{"model": r.Model, "message": message, "done": false})
	}
	for _, word := range words(reply.Reasoning) {
		piece(object{"content": "", "thinking": word})
	}
	for _, word := range words(reply.Text) {
		piece(object{"content": word})
	}
	for i, c := range reply.Calls {
		piece(object{"tool_calls": []object{{"id": c.ID, "function": object{"index": i, "name": c.Name, "arguments": json.RawMessage(c.Args)}}}})
	}
	if reply.Error != "" {
		line(object{"error": reply.Error})
	} else if s.ends(reply, nil) {
		line(object{
			"model": r.Model, "message": object{"role": "assistant", "content": ""}, "done": true,
			"done_reason": map[bool]string{false: "stop", true: "length"}[reply.OutOfTokens], "prompt_eval_count": reply.InputTokens, "eval_count": reply.OutputTokens,
		})
	}
}
