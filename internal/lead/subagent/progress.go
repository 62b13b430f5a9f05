package subagent

import (
	"encoding/json"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// The types of event. A task's last is one of the last four, unless it is suspended.
const (
	started   = "task_started"
	running   = "task_running"
	completed = "task_completed"
	failed    = "task_failed"
	cancelled = "task_cancelled"
	timedOut  = "task_timed_out"
)

// event is a custom event of the parent's run, in DeerFlow's form.
type event struct {
	Type string `json:"type"`
	// TaskID is the ID of the parent's tool call.
	TaskID      string `json:"task_id"`
	Description string `json:"description,omitempty"`
	// Message is a reply of the subagent's. Index counts them from 1, and Total is how many there are so far.
	Message *agent.Message `json:"message,omitempty"`
	Index   int            `json:"message_index,omitempty"`
	Total   int            `json:"total_messages,omitempty"`
	Result  string         `json:"result,omitempty"`
	Error   string         `json:"error,omitempty"`
	// Usage, on a task's last event, is of all its replies.
	Usage agent.Usage `json:"usage,omitzero"`
}

// step is what the parent's thread keeps of one reply of the subagent's.
type step struct {
	Text  string   `json:"text,omitempty"`
	Tools []string `json:"tools,omitempty"`
}

const maxStepText = 300

// progress reports one task to whoever follows the parent's run. None of the
// subagent's own events is passed on, or a client would take it for the parent's.
type progress struct {
	call        agent.Call
	description string

	begun bool
	steps []step
	usage agent.Usage
}

func (p *progress) follow(e agent.Event) {
	switch {
	case e.Kind == agent.EventCheckpoint && !p.begun:
		p.begun = true
		for _, m := range e.Checkpoint.State.Messages { // from before a suspension
			p.count(&m)
		}
		p.emit(event{Type: started, Description: p.description})
	case e.Kind == agent.EventMessage && p.begun && p.count(e.Message):
		shown := *e.Message
		shown.Opaque = nil
		p.emit(event{Type: running, Message: &shown, Index: len(p.steps), Total: len(p.steps)})
	}
}

func (p *progress) count(m *agent.Message) bool {
	if m.Role == agent.RoleAI {
		s := step{Text: excerpt.Head(strings.TrimSpace(m.Text), maxStepText)}
		for _, call := range m.ToolCalls {
			s.Tools = append(s.Tools, call.Name)
		}
		p.steps, p.usage = append(p.steps, s), p.usage.Add(m.Usage)
	}
	return m.Role == agent.RoleAI
}

func (p *progress) emit(e event) {
	e.TaskID = p.call.ID
	if e.Type != started && e.Type != running {
		e.Usage = p.usage
	}
	p.call.Run.Emit(e)
}

// artifact goes with the task's result, so that the thread has its tokens and steps when the events are gone.
func (p *progress) artifact() json.RawMessage {
	text, _ := json.Marshal(map[string]any{"usage": p.usage, "steps": p.steps}) // only strings and numbers
	return text
}

// Usage returns the tokens that a subagent used, if custom is the last event of its task.
func Usage(custom any) agent.Usage {
	e, _ := custom.(event)
	return e.Usage
}
