package agent

import "encoding/json"

// Role says who wrote a message.
type Role string

// The roles, spelt as a message's JSON "type".
const (
	RoleSystem Role = "system"
	RoleHuman  Role = "human"
	RoleAI     Role = "ai"
	RoleTool   Role = "tool"
)

// Message is one entry in a conversation. Its JSON is LangChain's.
type Message struct {
	Role Role
	// ID is unique in a thread. A message that has none is given one when it is added.
	ID string
	// Name is the tool's name on a tool result, and otherwise an optional label.
	Name   string
	Text   string
	Images []Image
	// Files are the uploads that a person attached.
	Files []File
	// Hidden marks a message that the model sees and a user interface does not show.
	Hidden bool
	// IsError marks the result of a tool that failed, or an AI message that stands
	// in for the reply of a model that failed.
	IsError bool

	// Reasoning is the readable part of a model's thinking.
	Reasoning string
	ToolCalls []ToolCall
	Usage     Usage
	// Opaque is JSON that only the Model that wrote it understands, such as signed
	// or encrypted reasoning. It is stored, and comes back in later requests.
	Opaque json.RawMessage

	// ToolCallID names the call that a tool result answers.
	ToolCallID string
	// Artifact is JSON that goes with a tool result for clients. No model sees it.
	Artifact json.RawMessage

	// Metadata is "response_metadata", for example model_name and finish_reason.
	Metadata map[string]any
	// Extra holds the members of "additional_kwargs" that have no field above.
	Extra map[string]json.RawMessage
}

// Human returns a person's message.
func Human(text string) Message { return Message{Role: RoleHuman, Text: text} }

// PluginKey, in a message's Extra, holds the namespace of the plugin that wrote it.
const PluginKey = "plugin"

// Plugin gives the namespace of the plugin that wrote a message in the person's place, or "".
// Such a message is not their word: it vouches for no address, and nothing is learned about them from it.
func (m Message) Plugin() (namespace string) {
	if text, marked := m.Extra[PluginKey]; marked {
		_ = json.Unmarshal(text, &namespace) // What is not a string is no mark of ours.
	}
	return namespace
}

// Image is a picture in a message.
type Image struct {
	// URL is a web address, or a data URL such as "data:image/png;base64,…".
	URL string `json:"url"`
	// Detail is the resolution wanted, for providers that offer a choice.
	Detail string `json:"detail,omitempty"`
}

// File describes an upload.
type File struct {
	Name string `json:"filename"`
	Size int64  `json:"size"`
	// Path is where tools find the file, under /mnt/user-data.
	Path string `json:"path,omitempty"`
}

// ToolCall is a model's request to run a tool.
//
// A Model returns calls exactly as it received them. The agent then makes each ID
// unique, each Name well formed and each Args a JSON object, and sets Invalid where
// the model's own were not. So every call in a Request can be sent as it is.
type ToolCall struct {
	ID   string
	Name string
	Args json.RawMessage
	// Opaque is like [Message.Opaque], for data that belongs to this call.
	Opaque json.RawMessage
	// Invalid is set on a malformed call, which is answered with an error and never run.
	Invalid *InvalidCall
}

// InvalidCall says what was wrong with a tool call.
type InvalidCall struct {
	// Args is the text that the model sent as arguments.
	Args   string
	Reason string
}

// Usage counts tokens.
type Usage struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	TotalTokens  int `json:"total_tokens"`
}

// Add returns the sum of two counts.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.InputTokens + v.InputTokens, u.OutputTokens + v.OutputTokens, u.TotalTokens + v.TotalTokens}
}
