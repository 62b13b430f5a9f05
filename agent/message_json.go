package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// wireMessage is LangChain's form of a message. Content and Kwargs differ between
// writing, where they are Go values, and reading, where they are decoded later.
type wireMessage[Content, Kwarg any] struct {
	Type       string           `json:"type"`
	Role       string           `json:"role,omitempty"`
	ID         string           `json:"id,omitempty"`
	Name       *string          `json:"name"`
	Content    Content          `json:"content"`
	Kwargs     map[string]Kwarg `json:"additional_kwargs"`
	Metadata   map[string]any   `json:"response_metadata"`
	Calls      []wireCall       `json:"tool_calls,omitzero"`
	Invalid    []wireCall       `json:"invalid_tool_calls,omitzero"`
	Usage      Usage            `json:"usage_metadata,omitzero"`
	ToolCallID string           `json:"tool_call_id,omitempty"`
	Status     string           `json:"status,omitempty"`
	Artifact   json.RawMessage  `json:"artifact,omitempty"`
}

type wireCall struct {
	Name   string          `json:"name"`
	Args   json.RawMessage `json:"args"`
	ID     string          `json:"id"`
	Type   string          `json:"type"`
	Opaque json.RawMessage `json:"extras,omitempty"`
	Error  string          `json:"error,omitempty"`
	// Index is an invalid call's place among all the calls of its message.
	Index *int `json:"index,omitempty"`
	// Function is OpenAI's spelling, which LangChain also accepts as input.
	Function *struct{ Name, Arguments string } `json:"function,omitempty"`
}

type wireBlock struct {
	Type  string          `json:"type"`
	Text  string          `json:"text,omitempty"`
	Image json.RawMessage `json:"image_url,omitempty"`
}

// The members of additional_kwargs that are fields of Message.
const (
	kwargReasoning = "reasoning_content"
	kwargFiles     = "files"
	kwargHidden    = "hide_from_ui"
	kwargOpaque    = "provider_data"
	kwargFailed    = "deerflow_error_fallback"
)

var roleSpellings = map[string]Role{
	"human": RoleHuman, "user": RoleHuman, "ai": RoleAI, "assistant": RoleAI,
	"system": RoleSystem, "developer": RoleSystem, "tool": RoleTool,
}

// MarshalJSON writes the message as LangChain does.
func (m Message) MarshalJSON() ([]byte, error) {
	w := wireMessage[any, any]{
		Type: string(m.Role), ID: m.ID, Name: nullIfEmpty(m.Name), Content: m.content(), Kwargs: m.kwargs(),
		Metadata: m.Metadata, Usage: m.Usage, ToolCallID: m.ToolCallID, Artifact: m.Artifact,
	}
	if w.Metadata == nil {
		w.Metadata = map[string]any{}
	}
	switch m.Role {
	case RoleAI:
		w.Calls, w.Invalid = splitCalls(m.ToolCalls)
	case RoleTool:
		w.Status = "success"
		if m.IsError {
			w.Status = "error"
		}
	}
	return marshal(w)
}

func (m *Message) content() any {
	if len(m.Images) == 0 {
		return m.Text
	}
	var blocks []map[string]any
	if m.Text != "" {
		blocks = append(blocks, map[string]any{"type": "text", "text": m.Text})
	}
	for _, image := range m.Images {
		if image.URL != "" {
			blocks = append(blocks, map[string]any{"type": "image_url", "image_url": image})
		}
	}
	return blocks
}

// kwargField returns the field that a member of additional_kwargs is kept in, or nil.
func (m *Message) kwargField(key string) any {
	switch key {
	case kwargReasoning:
		return &m.Reasoning
	case kwargFiles:
		return &m.Files
	case kwargHidden:
		return &m.Hidden
	case kwargOpaque:
		return &m.Opaque
	case kwargFailed:
		return &m.IsError
	}
	return nil
}

func (m *Message) kwargs() map[string]any {
	kwargs := map[string]any{}
	for key, value := range m.Extra {
		if m.kwargField(key) == nil {
			kwargs[key] = value
		}
	}
	if m.Reasoning != "" {
		kwargs[kwargReasoning] = m.Reasoning
	}
	if len(m.Files) > 0 {
		kwargs[kwargFiles] = m.Files
	}
	if m.Hidden {
		kwargs[kwargHidden] = true
	}
	if len(m.Opaque) > 0 {
		kwargs[kwargOpaque] = m.Opaque
	}
	if m.IsError && m.Role != RoleTool {
		kwargs[kwargFailed] = true
	}
	return kwargs
}

func splitCalls(calls []ToolCall) (valid, invalid []wireCall) {
	valid, invalid = []wireCall{}, []wireCall{}
	for i, call := range calls {
		w := wireCall{Name: call.Name, Args: call.Args, ID: call.ID, Type: "tool_call", Opaque: call.Opaque}
		if call.Invalid == nil {
			valid = append(valid, w)
			continue
		}
		w.Type, w.Error, w.Index = "invalid_tool_call", call.Invalid.Reason, &i
		w.Args, _ = json.Marshal(call.Invalid.Args) // a string always encodes
		invalid = append(invalid, w)
	}
	return valid, invalid
}

// UnmarshalJSON reads a message that has either a "type" or a "role", and whose
// content is a string or a list of text and image_url blocks.
func (m *Message) UnmarshalJSON(data []byte) error {
	var w wireMessage[json.RawMessage, json.RawMessage]
	if err := json.Unmarshal(data, &w); err != nil {
		return fmt.Errorf("message: %w", err)
	}
	role, ok := roleSpellings[cmp.Or(w.Role, w.Type)]
	if !ok {
		return fmt.Errorf("message: type or role is %q; want human, ai, tool or system", cmp.Or(w.Role, w.Type))
	}
	*m = Message{Role: role, ID: w.ID, Usage: w.Usage, ToolCallID: w.ToolCallID, IsError: w.Status == "error"}
	if w.Name != nil {
		m.Name = *w.Name
	}
	if len(w.Metadata) > 0 {
		m.Metadata = w.Metadata
	}
	if !isNull(w.Artifact) {
		m.Artifact = w.Artifact
	}
	if role == RoleAI {
		m.ToolCalls = joinCalls(w.Calls, w.Invalid)
	}
	if err := m.readContent(w.Content); err != nil {
		return fmt.Errorf("message: content: %w", err)
	}
	return m.readKwargs(w.Kwargs)
}

func (m *Message) readContent(content json.RawMessage) error {
	if isNull(content) {
		return nil
	}
	if content[0] == '"' {
		return json.Unmarshal(content, &m.Text)
	}
	var blocks []json.RawMessage
	if json.Unmarshal(content, &blocks) != nil {
		return errors.New("want a string or a list of blocks")
	}
	var texts []string
	for _, raw := range blocks {
		block := wireBlock{Type: "text"}
		if err := stringOrObject(raw, &block.Text, &block); err != nil {
			return err
		}
		switch block.Type {
		case "text":
			texts = append(texts, block.Text)
		case "image_url":
			var image Image
			if stringOrObject(block.Image, &image.URL, &image) != nil || image.URL == "" {
				return errors.New("an image_url block needs a url")
			}
			m.Images = append(m.Images, image)
		default:
			return fmt.Errorf("a block's type is %q; want text or image_url", block.Type)
		}
	}
	m.Text = strings.Join(texts, "\n")
	return nil
}

func (m *Message) readKwargs(kwargs map[string]json.RawMessage) error {
	for key, value := range kwargs {
		field := m.kwargField(key)
		if field == nil {
			continue
		}
		if err := json.Unmarshal(value, field); err != nil {
			return fmt.Errorf("message: additional_kwargs.%s: %w", key, err)
		}
		delete(kwargs, key)
	}
	if len(kwargs) > 0 {
		m.Extra = kwargs
	}
	return nil
}

func joinCalls(valid, invalid []wireCall) (calls []ToolCall) {
	for len(valid)+len(invalid) > 0 {
		var w wireCall
		var fault *InvalidCall
		if len(valid) == 0 || len(invalid) > 0 && invalid[0].Index != nil && *invalid[0].Index <= len(calls) {
			w, invalid = invalid[0], invalid[1:]
			fault = &InvalidCall{Reason: w.Error}
			if json.Unmarshal(w.Args, &fault.Args) != nil {
				fault.Args = string(w.Args)
			}
			w.Args = nil
		} else {
			w, valid = valid[0], valid[1:]
			if w.Function != nil {
				w.Name, w.Args = w.Function.Name, json.RawMessage(w.Function.Arguments)
			}
		}
		calls = append(calls, ToolCall{ID: w.ID, Name: w.Name, Args: w.Args, Opaque: w.Opaque, Invalid: fault}.wellFormed())
	}
	return calls
}

func stringOrObject(data json.RawMessage, text *string, object any) error {
	if len(data) > 0 && data[0] == '"' {
		return json.Unmarshal(data, text)
	}
	return json.Unmarshal(data, object)
}

func isNull(data json.RawMessage) bool { return len(data) == 0 || string(data) == "null" }

func nullIfEmpty(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// marshal is json.Marshal without HTML escaping, so that raw JSON, such as a call's
// arguments, is the same text after it has been stored.
func marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}
