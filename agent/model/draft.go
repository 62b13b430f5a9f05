package model

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

// endings are the providers' words for a reply that is not whole, in lower case. Any other word
// means that it is.
var endings = map[string]agent.Ending{
	"length":                        agent.EndingCut,
	"max_tokens":                    agent.EndingCut,
	"max_output_tokens":             agent.EndingCut,
	"model_length":                  agent.EndingCut,
	"model_context_window_exceeded": agent.EndingCut,
	"pause_turn":                    agent.EndingCut,
	"incomplete":                    agent.EndingCut,
	"content_filter":                agent.EndingFiltered,
	"content_filtered":              agent.EndingFiltered,
	"guardrail_intervened":          agent.EndingFiltered,
	"safety":                        agent.EndingFiltered,
	"sensitive":                     agent.EndingFiltered,
	"recitation":                    agent.EndingFiltered,
	"blocklist":                     agent.EndingFiltered,
	"prohibited_content":            agent.EndingFiltered,
	"spii":                          agent.EndingFiltered,
	"refusal":                       agent.EndingRefused,
}

// A draft collects a reply's pieces, and passes each on.
type draft struct {
	stream          func(agent.Delta)
	text, reasoning strings.Builder
	calls           []agent.ToolCall
	opaque          opaque

	model, finish         string
	refused               bool // the text is a refusal, whatever finish says
	input, output, cached int  // tokens
}

// emit copies each text out of the server's event, since a run keeps its latest deltas and would so keep the events whole.
func (d *draft) emit(delta agent.Delta) {
	if d.stream == nil {
		return
	}
	delta.Text, delta.Reasoning = strings.Clone(delta.Text), strings.Clone(delta.Reasoning)
	for i := range delta.ToolCalls {
		delta.ToolCalls[i].Args = strings.Clone(delta.ToolCalls[i].Args)
	}
	d.stream(delta)
}

func (d *draft) addText(text string) {
	if text != "" {
		d.text.WriteString(text)
		d.emit(agent.Delta{Text: text})
	}
}

func (d *draft) addReasoning(text string) {
	if text != "" {
		d.reasoning.WriteString(text)
		d.emit(agent.Delta{Reasoning: text})
	}
}

// addCall begins a tool call, and returns its index.
func (d *draft) addCall(id, name, args string) int {
	index := len(d.calls)
	d.calls = append(d.calls, agent.ToolCall{ID: id, Name: name, Args: []byte(args)})
	d.emit(agent.Delta{ToolCalls: []agent.ToolCallDelta{{Index: index, ID: id, Name: name, Args: args}}})
	return index
}

func (d *draft) addArgs(index int, args string) {
	if args != "" {
		d.calls[index].Args = append(d.calls[index].Args, args...)
		d.emit(agent.Delta{ToolCalls: []agent.ToolCallDelta{{Index: index, Args: args}}})
	}
}

// begun reports whether any of the reply has been passed on.
func (d *draft) begun() bool { return d.text.Len()+d.reasoning.Len()+len(d.calls) > 0 }

func (d *draft) ending() string {
	word, _, _ := strings.Cut(strings.ToLower(d.finish), ":") // Gemini adds the cause after a colon
	switch ending, unfinished := endings[word]; {
	case d.refused:
		return string(agent.EndingRefused)
	case unfinished:
		return string(ending)
	case len(d.calls) > 0:
		return "tool_calls"
	}
	return string(agent.EndingFinished)
}

// message returns the whole reply. adaptations are what had to be changed to get it.
func (d *draft) message(source string, adaptations ...string) (agent.Message, error) {
	for i := range d.calls {
		// Arguments that never began, in a reply that was cut, must not pass for no arguments.
		if len(d.calls[i].Args) == 0 && (i < len(d.calls)-1 || d.ending() != string(agent.EndingCut)) {
			d.calls[i].Args = []byte("{}")
		}
	}
	m := agent.Message{
		Role: agent.RoleAI, Text: d.text.String(), Reasoning: d.reasoning.String(), ToolCalls: d.calls,
		Usage:    agent.Usage{InputTokens: d.input, OutputTokens: d.output, TotalTokens: d.input + d.output},
		Metadata: map[string]any{"model_name": d.model, "finish_reason": d.ending()},
	}
	if len(adaptations) > 0 {
		m.Metadata["adapted"] = strings.Join(adaptations, "; ")
	}
	if d.cached > 0 {
		m.Metadata["cached_input_tokens"] = d.cached
	}
	if reflect.ValueOf(d.opaque).IsZero() {
		return m, nil
	}
	d.opaque.Source = source
	var err error
	m.Opaque, err = json.Marshal(d.opaque)
	return m, err
}
