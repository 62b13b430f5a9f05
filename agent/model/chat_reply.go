package model

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

type chatChunk struct {
	Model   string `json:"model"`
	Choices []struct {
		Index        int       `json:"index"`
		Delta        chatDelta `json:"delta"`
		FinishReason string    `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Input   int `json:"prompt_tokens"`
		Output  int `json:"completion_tokens"`
		Details struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type chatDelta struct {
	Content          string          `json:"content"`
	Refusal          string          `json:"refusal"`
	ReasoningContent string          `json:"reasoning_content"`
	Reasoning        string          `json:"reasoning"`
	ReasoningDetails []object        `json:"reasoning_details"`
	ExtraContent     json.RawMessage `json:"extra_content"`
	ToolCalls        []chatCallDelta `json:"tool_calls"`
}

type chatCallDelta struct {
	Index int `json:"index"`
	chatCall
}

// chatReply reads a stream of chunks.
type chatReply struct {
	*draft
	inline  thinkSplitter
	open    map[int]int // from a chunk's index of a call to ours
	details []reasoningDetail
}

func (r *chatReply) read(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" {
		return true, nil
	}
	var chunk chatChunk
	if err := decodeEvent(data, &chunk); err != nil {
		return false, err
	}
	if isSet(chunk.Error) {
		return false, streamError(data)
	}
	r.model = cmp.Or(chunk.Model, r.model)
	if u := chunk.Usage; u != nil {
		// Servers that report usage more than once report the total so far.
		r.input, r.output, r.cached = u.Input, u.Output, u.Details.Cached
	}
	for i := range chunk.Choices {
		if choice := &chunk.Choices[i]; choice.Index == 0 {
			r.add(&choice.Delta)
			r.finish = cmp.Or(choice.FinishReason, r.finish)
		}
	}
	return false, nil
}

func (r *chatReply) add(delta *chatDelta) {
	// Some servers send the same text under both names.
	if delta.ReasoningContent != "" {
		r.opaque.ReasoningField = "reasoning_content"
		r.addReasoning(delta.ReasoningContent)
	} else if delta.Reasoning != "" {
		r.opaque.ReasoningField = "reasoning"
		r.addReasoning(delta.Reasoning)
	}
	for _, detail := range delta.ReasoningDetails {
		r.addDetail(detail)
	}
	if isSet(delta.ExtraContent) {
		r.opaque.ExtraContent = delta.ExtraContent
	}
	r.inline.write(r.draft, delta.Content+delta.Refusal)
	for i := range delta.ToolCalls {
		r.addCallDelta(&delta.ToolCalls[i])
	}
}

func (r *chatReply) addCallDelta(delta *chatCallDelta) {
	name, args := delta.Function.Name, delta.Function.Arguments
	index, known := r.open[delta.Index]
	if known && name != "" && r.calls[index].Name != "" {
		// Gemini and older Ollama send whole calls, all under one index. Others
		// repeat the name with each piece of a call that is not yet whole.
		call := r.calls[index]
		known = (delta.ID == "" || delta.ID == call.ID) && name == call.Name && (args == "" || !json.Valid(call.Args))
	}
	if known {
		call := &r.calls[index]
		call.ID, call.Name = cmp.Or(call.ID, delta.ID), cmp.Or(call.Name, name)
		r.addArgs(index, args)
	} else {
		if r.open == nil {
			r.open = map[int]int{}
		}
		index = r.addCall(delta.ID, name, args)
		r.open[delta.Index] = index
	}
	if delta.present() {
		r.opaque.Signed = true
		r.calls[index].Opaque, _ = json.Marshal(delta.callSignature) // it was decoded from JSON
	}
}

// reasoningDetail is an entry of reasoning_details (OpenRouter, MiniMax), whose
// text arrives in pieces and must go back whole.
type reasoningDetail struct {
	members object
	textKey string
	text    *strings.Builder
}

func (r *chatReply) addDetail(piece object) {
	textKey := ""
	switch piece["type"] {
	case "reasoning.text":
		textKey = "text"
	case "reasoning.summary":
		textKey = "summary"
	}
	index, _ := piece["index"].(float64)
	continues := false
	if n := len(r.details); n > 0 && textKey != "" {
		lastIndex, _ := r.details[n-1].members["index"].(float64)
		continues = r.details[n-1].textKey == textKey && lastIndex == index
	}
	if !continues {
		r.details = append(r.details, reasoningDetail{object{}, textKey, new(strings.Builder)})
	}
	detail := r.details[len(r.details)-1]
	maps.DeleteFunc(piece, func(_ string, value any) bool { return value == nil || value == "" })
	maps.Copy(detail.members, piece)
	text, _ := piece[textKey].(string)
	detail.text.WriteString(text)
	if r.opaque.ReasoningField == "" {
		r.addReasoning(text)
	}
}

func (r *chatReply) end() error {
	switch r.finish {
	case "":
		// A proxy whose upstream broke off may still send [DONE].
		return errCutShort
	case "error", "abort", "insufficient_system_resource", "network_error":
		return &agent.ModelError{Message: "the server gave up on the reply, with finish_reason " + r.finish}
	}
	r.inline.flush(r.draft)
	for _, detail := range r.details {
		if detail.textKey != "" {
			detail.members[detail.textKey] = detail.text.String()
		}
		r.opaque.ReasoningDetails = append(r.opaque.ReasoningDetails, detail.members)
	}
	return nil
}
