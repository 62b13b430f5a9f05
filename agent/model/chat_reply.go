package model

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deerflow-wasm/deerflow/agent"
)

// chatReply reads a stream of chunks. There is one for every token, and decoding
// each into a struct was a tenth of the agent's CPU, so members are picked out.
type chatReply struct {
	*draft
	inline  thinkSplitter
	open    map[int64]int // from a chunk's index of a call to ours
	details []reasoningDetail
}

func (r *chatReply) read(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" {
		return true, nil
	}
	// gjson validates by recursion, so only what is too short to nest deeply.
	if len(data) > 4096 || !gjson.ValidBytes(data) {
		if err := decodeEvent(data, &struct{}{}); err != nil {
			return false, err
		}
	}
	for key, value := range gjson.Parse(strings.ToValidUTF8(string(data), "\uFFFD")).ForEach {
		if value.Type == gjson.Null {
			continue
		}
		switch key.Str {
		case "error":
			return false, streamError(data)
		case "model":
			r.model = cmp.Or(value.Str, r.model)
		case "usage":
			// Servers that report usage more than once report the total so far.
			r.input, r.output = int(value.Get("prompt_tokens").Int()), int(value.Get("completion_tokens").Int())
			r.cached = int(value.Get("prompt_tokens_details.cached_tokens").Int())
		case "choices":
			for _, choice := range value.ForEach {
				if choice.Get("index").Int() == 0 {
					r.add(choice.Get("delta"))
					r.finish = cmp.Or(choice.Get("finish_reason").Str, r.finish)
				}
			}
		}
	}
	return false, nil
}

func (r *chatReply) add(delta gjson.Result) {
	// Some servers send the same text under both names.
	for _, field := range [...]string{"reasoning_content", "reasoning"} {
		if text := delta.Get(field).Str; text != "" {
			r.opaque.ReasoningField = field
			r.addReasoning(text)
			break
		}
	}
	for _, detail := range delta.Get("reasoning_details").Array() {
		if piece, ok := detail.Value().(object); ok {
			r.addDetail(piece)
		}
	}
	if extra := delta.Get("extra_content"); extra.IsObject() {
		r.opaque.ExtraContent = []byte(extra.Raw)
	}
	r.inline.write(r.draft, delta.Get("content").Str+delta.Get("refusal").Str)
	for _, piece := range delta.Get("tool_calls").Array() {
		r.addCallPiece(piece)
	}
}

func (r *chatReply) addCallPiece(piece gjson.Result) {
	// String gives the JSON text of arguments that a server sends as an object.
	function := piece.Get("function")
	at, id, name, args := piece.Get("index").Int(), piece.Get("id").Str, function.Get("name").Str, function.Get("arguments").String()
	index, known := r.open[at]
	if known && name != "" && r.calls[index].Name != "" {
		// Gemini and older Ollama send whole calls, all under one index. Others
		// repeat the name with each piece of a call that is not yet whole.
		call := r.calls[index]
		known = (id == "" || id == call.ID) && name == call.Name && (args == "" || !json.Valid(call.Args))
	}
	if known {
		call := &r.calls[index]
		call.ID, call.Name = cmp.Or(call.ID, id), cmp.Or(call.Name, name)
		r.addArgs(index, args)
	} else {
		if r.open == nil {
			r.open = map[int64]int{}
		}
		index = r.addCall(id, name, args)
		r.open[at] = index
	}
	signature := callSignature{ExtraContent: []byte(piece.Get("extra_content").Raw), ThoughtSignature: piece.Get("thought_signature").Str}
	if signature.present() {
		r.opaque.Signed = true
		r.calls[index].Opaque, _ = json.Marshal(signature) // it was decoded from JSON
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
