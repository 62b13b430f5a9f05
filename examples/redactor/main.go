// Redactor keeps keys, card numbers and e-mail addresses from the model, with three hooks and a setting for each user.
package main

import (
	"bytes"

	"github.com/deerflow-wasm/deerflow/pdk"
)

var plugin = pdk.Plugin{
	Namespace:   "acme.redactor",
	Title:       "Redactor",
	Description: "Keeps keys, card numbers and e-mail addresses from the model.",
	Version:     "1.0.0",
	Fields:      []pdk.Field{{Key: "emails", Title: "Hide e-mail addresses", Default: true, Scope: "user"}},
	Permissions: pdk.Permissions{Hooks: []string{"before_model", "before_tool", "after_tool"}},
	Handlers:    []pdk.Handler{pdk.BeforeModel("request", request), pdk.AfterTool("result", result), pdk.BeforeTool("overwrite", overwrite)},
}

func init() { pdk.Register(plugin) }
func main() {}

// request changes only what is sent. The user still sees what they wrote.
func request(c *pdk.Call, prompt pdk.Prompt) (pdk.PromptChange, error) {
	messages, emails, changed := prompt.Messages(), c.Settings().Bool("emails"), false
	for i, m := range messages {
		messages[i].Content = redact(m.Content, emails)
		changed = changed || messages[i].Content != m.Content
	}
	if !changed {
		return pdk.PromptChange{}, nil
	}
	return pdk.ReplaceMessages(messages), nil
}

// result runs before a result is stored, so the conversation never holds what it takes out.
func result(c *pdk.Call, in pdk.ToolResult) (pdk.TextChange, error) {
	text := in.Text()
	if redacted := redact(text, c.Settings().Bool("emails")); redacted != text {
		return pdk.ReplaceText(redacted), nil
	}
	return pdk.TextChange{}, nil
}

// overwrite is for a model that has read a file with a key in it, and would write the placeholder back.
func overwrite(_ *pdk.Call, use pdk.ToolUse) (pdk.Verdict, error) {
	if use.Tool != "task" && bytes.Contains(use.Args, []byte("[redacted ")) {
		return pdk.Ask("This call has a placeholder where the real value was hidden from the model. Run it anyway?"), nil
	}
	return pdk.Verdict{}, nil
}
