// Package tokens estimates the size of a request, without reading its text. Whoever needs the
// true size corrects the estimate by what the provider reports.
package tokens

import (
	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

const (
	// PerPicture is about what providers charge for one picture.
	PerPicture = 1500
	// framing is the tokens that mark a message, a call or a tool's definition.
	framing = 8
)

// Message estimates one message.
func Message(m *agent.Message) int {
	bytes := len(m.Text) + len(m.Reasoning)
	for i := range m.ToolCalls {
		bytes += len(m.ToolCalls[i].Name) + len(m.ToolCalls[i].Args)
	}
	return bytes/excerpt.BytesPerToken + framing*(1+len(m.ToolCalls)) + PerPicture*len(m.Images)
}

// Messages estimates a history.
func Messages(messages []agent.Message) (n int) {
	for i := range messages {
		n += Message(&messages[i])
	}
	return n
}

// Tools estimates the definitions of tools.
func Tools(tools ...agent.Tool) (n int) {
	for i := range tools {
		n += (len(tools[i].Name)+len(tools[i].Description)+len(tools[i].Schema))/excerpt.BytesPerToken + framing
	}
	return n
}

// Request estimates a whole request.
func Request(req agent.Request) int {
	return excerpt.Tokens(req.System) + Tools(req.Tools...) + Messages(req.Messages)
}
