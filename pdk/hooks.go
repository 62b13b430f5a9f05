package pdk

import (
	"encoding/json"
	"reflect"

	"github.com/deerflow-wasm/deerflow/pdk/internal/rawjson"
	"github.com/deerflow-wasm/deerflow/pdk/internal/shape"
)

// BeforeModel makes a hook that runs before each request to the model. If it fails, so does the run.
// Like every hook, it needs its point, "before_model", in Permissions.Hooks.
func BeforeModel(name string, fn func(*Call, Prompt) (PromptChange, error)) Handler {
	return hook(name, "before_model", reflect.TypeFor[[]Message](), func(c *Call, input source, _ *shape.Shape) ([]byte, error) {
		out, err := fn(c, Prompt{input})
		return out.encode(err)
	})
}

// BeforeTool makes a hook that runs before each tool call. If it fails, the call is denied.
func BeforeTool(name string, fn func(*Call, ToolUse) (Verdict, error)) Handler {
	return hook(name, "before_tool", nil, func(c *Call, input source, _ *shape.Shape) ([]byte, error) {
		out, err := fn(c, readToolResult(input()).ToolUse)
		return out.encode(err)
	})
}

// AfterTool makes a hook that runs on each tool's result. If it fails, the result is withheld.
func AfterTool(name string, fn func(*Call, ToolResult) (TextChange, error)) Handler {
	return hook(name, "after_tool", nil, func(c *Call, input source, _ *shape.Shape) ([]byte, error) {
		out, err := fn(c, readToolResult(input()))
		return out.encode(err)
	})
}

// AfterRun makes a hook that runs when a run has ended. If it fails, that is logged.
func AfterRun(name string, fn func(*Call, FinishedRun) error) Handler {
	type decodes struct {
		A Usage
		B []Message
	}
	return hook(name, "after_run", reflect.TypeFor[decodes](), func(c *Call, input source, _ *shape.Shape) ([]byte, error) {
		return []byte("null"), fn(c, readFinishedRun(input()))
	})
}

func hook(name, on string, decodes reflect.Type, run func(*Call, source, *shape.Shape) ([]byte, error)) Handler {
	return Handler{kind: "hook", name: name, on: on, in: decodes, run: run}
}

// Prompt is a request that is about to go to the model.
type Prompt struct{ input source }

// Messages decodes the request's messages. A hook that doesn't call it pays nothing for them.
func (p Prompt) Messages() []Message { return messagesOf(p.input()) }

// Purpose is "title", "summary" or "memory" in a request for that work, and "" in one of the conversation.
func (p Prompt) Purpose() string {
	for key, value := range rawjson.Members(p.input()) {
		if string(key) == "purpose" {
			return string(rawjson.Text(value))
		}
	}
	return ""
}

func messagesOf(input []byte) (messages []Message) {
	for key, value := range rawjson.Members(input) {
		if string(key) == "messages" {
			mustDecode(value, &messages)
		}
	}
	return messages
}

// ToolUse is a call that the model has made.
type ToolUse struct {
	// Tool is the name that the model sees.
	Tool string
	// Args is a JSON object.
	Args json.RawMessage
}

// ToolResult is what a tool gave.
type ToolResult struct {
	ToolUse
	IsError bool

	text []byte
}

// Text decodes the result, as the model would read it.
func (r ToolResult) Text() string {
	if r.text == nil {
		return ""
	}
	return string(rawjson.Text(r.text))
}

func readToolResult(input []byte) (r ToolResult) {
	for key, value := range rawjson.Members(input) {
		switch string(key) {
		case "tool":
			r.Tool = string(rawjson.Text(value))
		case "args":
			r.Args = value[:len(value):len(value)]
		case "text":
			r.text = value
		case "is_error":
			r.IsError = string(value) == "true"
		}
	}
	return r
}

// FinishedRun is a run that has ended.
type FinishedRun struct {
	ID string
	// Status is "success", "interrupted", "timeout" or "error".
	Status string
	Usage  Usage

	input []byte
}

// Messages decodes the messages that the run added.
func (r FinishedRun) Messages() []Message { return messagesOf(r.input) }

// readFinishedRun stops at the last of its three keys, which the host writes before the messages.
func readFinishedRun(input []byte) FinishedRun {
	r, wanted := FinishedRun{input: input}, 3
	for key, value := range rawjson.Members(input) {
		switch string(key) {
		case "run_id":
			r.ID = string(rawjson.Text(value))
		case "status":
			r.Status = string(rawjson.Text(value))
		case "usage":
			mustDecode(value, &r.Usage)
		default:
			continue
		}
		if wanted--; wanted == 0 {
			break
		}
	}
	return r
}

// mustDecode is for JSON that the host wrote.
func mustDecode(text []byte, into any) {
	if err := json.Unmarshal(text, into); err != nil {
		panic(err)
	}
}

// PromptChange is what a BeforeModel hook does to the request. The zero value changes nothing.
type PromptChange struct{ change }

// AddContext gives the model some more text, for this request only.
func AddContext(text string) PromptChange { return PromptChange{change{"context", text}} }

// ReplaceMessages sends these messages, for this request only. One that keeps its ID
// also keeps what plugins don't see, such as its images.
func ReplaceMessages(messages []Message) PromptChange {
	if messages == nil {
		messages = []Message{}
	}
	return PromptChange{change{"messages", messages}}
}

// Verdict is what a BeforeTool hook does to the call. The zero value lets it go on.
type Verdict struct{ change }

// Deny stops the call, and tells the model why.
func Deny(why string) Verdict { return Verdict{change{"deny", why}} }

// Ask holds the call until the user approves it.
func Ask(question string) Verdict { return Verdict{change{"ask", question}} }

// ReplaceArgs runs the call with args, which must encode as an object. They pass the operator's guardrails again.
func ReplaceArgs(args any) Verdict { return Verdict{change{"args", args}} }

// TextChange is what an AfterTool hook does to the result. The zero value changes nothing.
type TextChange struct{ change }

// ReplaceText gives the model and the user this text in place of the tool's.
func ReplaceText(text string) TextChange { return TextChange{change{"text", text}} }

// change is the one member of a hook's result, if it has a key.
type change struct {
	key   string
	value any
}

// encode gives the hook's result, unless the hook gave err.
func (c change) encode(err error) ([]byte, error) {
	if err != nil || c.key == "" {
		return []byte("null"), err
	}
	value, err := encode(c.value)
	if string(value) == "null" { // The host would take it to mean no change.
		value = []byte("{}")
	}
	return append(append([]byte(`{"`+c.key+`":`), value...), '}'), err
}
