package model

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

// finishLength is chat completions' finish_reason for a reply that ran out of
// tokens. The other protocols' reasons are given in its words too.
const finishLength = "length"

// A draft collects a reply's pieces, and passes each on.
type draft struct {
	stream          func(agent.Delta)
	text, reasoning strings.Builder
	calls           []agent.ToolCall
	opaque          opaque

	model, finish         string
	input, output, cached int // tokens
}

func (d *draft) emit(delta agent.Delta) {
	if d.stream != nil {
		d.stream(delta)
	}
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

func (d *draft) message(source string) (agent.Message, error) {
	if n := len(d.calls); n > 0 && d.finish == finishLength && !json.Valid(d.calls[n-1].Args) {
		// Arguments that never began must not pass for no arguments.
		d.calls[n-1].Invalid = &agent.InvalidCall{Args: string(d.calls[n-1].Args), Reason: "the reply ran out of tokens before the arguments were complete"}
	}
	for i := range d.calls {
		if len(d.calls[i].Args) == 0 {
			d.calls[i].Args = []byte("{}")
		}
	}
	if len(d.calls) > 0 && d.finish == "stop" {
		d.finish = "tool_calls"
	}
	m := agent.Message{
		Role: agent.RoleAI, Text: d.text.String(), Reasoning: d.reasoning.String(), ToolCalls: d.calls,
		Usage:    agent.Usage{InputTokens: d.input, OutputTokens: d.output, TotalTokens: d.input + d.output},
		Metadata: map[string]any{"model_name": d.model, "finish_reason": d.finish},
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
