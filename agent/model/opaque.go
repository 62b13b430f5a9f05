package model

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

// opaque is the JSON of a reply's Opaque. It is stored in threads, so a change
// of meaning needs a new Source, which makes older data foreign and so unsent.
type opaque struct {
	Source string `json:"source"`

	// ReasoningField is where a dialect of chat completions put the reasoning.
	ReasoningField   string          `json:"reasoning_field,omitempty"`
	ReasoningDetails []object        `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`
	// Signed says that the calls have signatures in their own Opaque.
	Signed bool `json:"signed,omitempty"`

	// Parts is the order of an Anthropic or Responses reply.
	Parts []part `json:"parts,omitempty"`

	// Step is the number of a scripted reply within its turn, from 1.
	Step int `json:"step,omitempty"`
}

// opaqueOf gives what source kept with m: nothing, if another model wrote m.
func opaqueOf(m *agent.Message, source string) opaque {
	if len(m.Opaque) == 0 {
		return opaque{}
	}
	var o opaque
	if json.Unmarshal(m.Opaque, &o) != nil || o.Source != source {
		return opaque{}
	}
	return o
}

// A part is signed reasoning, or the place among it of some text or of a call.
type part struct {
	Thought json.RawMessage `json:"thought,omitempty"`
	Call    bool            `json:"call,omitempty"`
	Size    int             `json:"size,omitempty"` // bytes of the message's text

	// ID and Phase are those of a Responses item.
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`

	text string
	call *agent.ToolCall
}

// arrange lays m's text and calls out among its thoughts as the provider sent
// them, which the provider checks. Middleware may since have changed the text or
// dropped calls: m has the last word on those.
func arrange(m *agent.Message, stored []part) []part {
	var parts []part
	text, calls := m.Text, m.ToolCalls
	lastText := -1
	for i, p := range stored {
		if p.Thought == nil && !p.Call {
			lastText = i
		}
	}
	add := func(p part) {
		if p.Thought != nil || p.call != nil || strings.TrimSpace(p.text) != "" {
			parts = append(parts, p)
		}
	}
	for i, p := range stored {
		switch {
		case p.Thought != nil:
		case p.Call:
			if i > lastText {
				add(part{text: text})
				text = ""
			}
			if len(calls) > 0 {
				p.call, calls = &calls[0], calls[1:]
			}
		case i == lastText || p.Size < 0 || p.Size > len(text):
			p.text, text = text, ""
		default:
			p.text, text = text[:p.Size], text[p.Size:]
		}
		add(p)
	}
	add(part{text: text})
	for i := range calls {
		add(part{call: &calls[i]})
	}
	// A thought must lead to something.
	for len(parts) > 0 && parts[len(parts)-1].Thought != nil {
		parts = slices.Delete(parts, len(parts)-1, len(parts))
	}
	return parts
}
