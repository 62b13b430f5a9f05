package langgraph

import (
	"encoding/json"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

// partialGrowth is the share of its length by which a message must grow to be sent again. Each
// event repeats the whole message, so one for every token would cost the square of its length.
const partialGrowth = 128

// draft is an AI message that is being written. Its builders only append, so the events that
// are held share their memory.
type draft struct {
	id              string
	text, reasoning strings.Builder
	calls           []*draftCall
	size, sent      int
}

type draftCall struct {
	index    int
	id, name string
	args     strings.Builder
}

// partial reports a piece of a reply in the mode "messages", which sends the message so far.
func (t *Translator) partial(delta agent.Delta, from *origin) {
	if t.draft == nil || t.draft.id != delta.MessageID {
		t.draft = &draft{id: delta.MessageID}
		t.introduce(delta.MessageID, from)
	}
	d := t.draft
	d.add(delta)
	if d.size-d.sent > d.sent/partialGrowth {
		d.sent = d.size
		t.send("messages/partial", []agent.Message{d.message()})
	}
}

// complete reports a whole message in the mode "messages". LangGraph ends a streamed reply with
// a partial event, so a client may read no other kind.
func (t *Translator) complete(m *agent.Message, from *origin) {
	if t.draft != nil && t.draft.id == m.ID {
		t.draft = nil
		t.send("messages/partial", []*agent.Message{m})
	} else {
		t.introduce(m.ID, from)
	}
	t.send("messages/complete", []*agent.Message{m})
}

func (t *Translator) introduce(messageID string, from *origin) {
	t.send("messages/metadata", map[string]map[string]origin{messageID: {"metadata": *from}})
}

func (d *draft) add(delta agent.Delta) {
	d.text.WriteString(delta.Text)
	d.reasoning.WriteString(delta.Reasoning)
	d.size += len(delta.Text) + len(delta.Reasoning)
	for _, piece := range delta.ToolCalls {
		call := d.call(piece.Index)
		call.id, call.name = call.id+piece.ID, call.name+piece.Name
		call.args.WriteString(piece.Args)
		d.size += len(piece.Name) + len(piece.Args)
	}
}

func (d *draft) call(index int) *draftCall {
	for _, call := range d.calls {
		if call.index == index {
			return call
		}
	}
	d.calls = append(d.calls, &draftCall{index: index})
	return d.calls[len(d.calls)-1]
}

// message gives a call no arguments until they are whole.
func (d *draft) message() agent.Message {
	m := agent.Message{Role: agent.RoleAI, ID: d.id, Text: d.text.String(), Reasoning: d.reasoning.String()}
	for _, call := range d.calls {
		args := json.RawMessage("{}")
		if text := strings.TrimSpace(call.args.String()); strings.HasSuffix(text, "}") && json.Valid([]byte(text)) {
			args = json.RawMessage(text)
		}
		m.ToolCalls = append(m.ToolCalls, agent.ToolCall{ID: call.id, Name: call.name, Args: args})
	}
	return m
}
