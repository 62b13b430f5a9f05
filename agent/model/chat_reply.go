package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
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
	// spotOllama ends the reply with errOllama if that is what serves it.
	spotOllama bool
}

// readWhole reads the answer of a server that does not stream, though it was asked to.
func (r *chatReply) readWhole(res *http.Response) error {
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return err
	}
	if !json.Valid(body) || !gjson.GetBytes(body, "choices.0.message").Exists() {
		res.Body = io.NopCloser(bytes.NewReader(body))
		return responseError(res)
	}
	r.finish = "stop"
	_, err = r.read(body)
	return err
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
		case "system_fingerprint":
			if value.Str == "fp_ollama" && r.spotOllama && !r.begun() {
				return false, errOllama
			}
		case "usage":
			r.count(value)
		case "choices":
			for _, choice := range value.ForEach {
				if choice.Get("index").Int() == 0 {
					r.addChoice(choice)
				}
			}
		}
	}
	return false, nil
}

func (r *chatReply) addChoice(choice gjson.Result) {
	for key, value := range choice.ForEach {
		switch {
		case key.Str == "delta", key.Str == "message" && !choice.Get("delta").Exists():
			r.add(value)
		case key.Str == "finish_reason":
			r.finish = cmp.Or(value.Str, r.finish)
		case key.Str == "usage" && value.IsObject(): // where Moonshot puts it
			r.count(value)
		}
	}
}

// count reads usage. Servers that report it more than once report the total so far.
func (r *chatReply) count(usage gjson.Result) {
	r.input, r.output = int(usage.Get("prompt_tokens").Int()), int(usage.Get("completion_tokens").Int())
	r.cached = int(usage.Get("prompt_tokens_details.cached_tokens").Int())
}

// addContent takes a string, or a list of parts such as Mistral's and Databricks's.
func (r *chatReply) addContent(content gjson.Result) {
	if content.Type == gjson.String {
		r.inline.write(r.draft, content.Str)
		return
	}
	for _, part := range content.Array() {
		switch part.Get("type").Str {
		case "thinking", "reasoning":
			for _, piece := range slices.Concat(part.Get("thinking").Array(), part.Get("summary").Array(), part.Get("text").Array()) {
				r.addReasoning(piece.Str + piece.Get("text").Str)
			}
		case "refusal":
			r.addRefusal(part.Get("refusal").Str)
		default:
			r.inline.write(r.draft, part.Str+part.Get("text").Str)
		}
	}
}

func (r *chatReply) addRefusal(text string) {
	r.refused = r.refused || text != ""
	r.addText(text)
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
	r.addContent(delta.Get("content"))
	r.addRefusal(delta.Get("refusal").Str)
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
	// A gateway that writes the name in camel case may read it in either, so both go back.
	camel := cmp.Or(piece.Get("thoughtSignature").Str, function.Get("thoughtSignature").Str)
	snake := cmp.Or(piece.Get("thought_signature").Str, function.Get("thought_signature").Str, camel)
	signature := callSignature{ExtraContent: []byte(piece.Get("extra_content").Raw), ThoughtSignature: snake, CamelSignature: camel}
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
	switch word, _, _ := strings.Cut(strings.ToLower(r.finish), ":"); word {
	case "error", "abort", "insufficient_system_resource", "network_error", "malformed_function_call", "function_call_filter":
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
