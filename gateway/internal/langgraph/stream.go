package langgraph

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
)

// Modes are the kinds of event that a client asks for.
type Modes []string

// allModes has "lifecycle" because useStream may add it by itself. It reports subgraphs, of which a run has none.
var allModes = Modes{"values", "messages-tuple", "messages", "tools", "updates", "custom", "checkpoints", "tasks", "debug", "lifecycle"}

// UnmarshalJSON reads one mode or a list of them.
func (m *Modes) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	return json.Unmarshal(data, (*[]string)(m))
}

// Check refuses a mode that no run produces.
func (m Modes) Check() error {
	for _, mode := range m {
		if !slices.Contains(allModes, mode) {
			return fmt.Errorf("stream_mode %.40q is not supported; use %s", mode, strings.Join(allModes, ", "))
		}
	}
	return nil
}

// Want reports whether events of the given name are to be sent. Those that belong
// to no mode, such as "error" and "end", always are.
func (m Modes) Want(event string) bool {
	if event == "messages" {
		event = "messages-tuple"
	} else if strings.HasPrefix(event, "messages/") {
		event = "messages"
	}
	return slices.Contains(m, event) || !slices.Contains(allModes, event)
}

// Translator turns one run's events into those of a stream.
type Translator struct {
	ThreadID, RunID string
	Modes           Modes
	// Send takes each event that Modes wants.
	Send func(event string, data any)

	draft *draft
	from  *origin // which a step's many deltas share
}

// origin accompanies each piece of a message.
type origin struct {
	Node     string `json:"langgraph_node"`
	ThreadID string `json:"thread_id"`
	RunID    string `json:"run_id"`
}

// Translate sends what e means to a client.
func (t *Translator) Translate(e agent.Event) {
	if t.from == nil || t.from.Node != e.Node {
		t.from = &origin{Node: e.Node, ThreadID: t.ThreadID, RunID: t.RunID}
	}
	from := t.from
	switch e.Kind {
	case agent.EventDelta:
		t.send("messages", [2]any{e.Delta, from})
		if slices.Contains(t.Modes, "messages") {
			t.partial(e.Delta, from)
		}
	case agent.EventMessage:
		if e.Message.Role != agent.RoleAI { // which has come as deltas
			t.send("messages", [2]any{e.Message, from})
		}
		t.complete(e.Message, from)
		if e.Message.Role == agent.RoleTool {
			t.endCall(e.Message)
		}
	case agent.EventCustom:
		t.send("custom", e.Custom)
	case agent.EventCheckpoint:
		t.step(e.Node, e.Checkpoint, e.Update)
	}
}

// checkpointEvent is a State with the keys under which a stream names checkpoints.
type checkpointEvent struct {
	State
	Config       Config  `json:"config"`
	ParentConfig *Config `json:"parent_config"`
}

type taskStart struct {
	Task
	Input    *agent.State `json:"input"`
	Triggers []string     `json:"triggers"`
}

type debugEvent struct {
	Type      string    `json:"type"`
	Step      int       `json:"step"`
	Timestamp time.Time `json:"timestamp"`
	Payload   any       `json:"payload"`
}

// step reports that node has changed the thread by update, giving c.
func (t *Translator) step(node string, c *agent.Checkpoint, update *agent.Update) {
	traced := func(event, debugType string, data any) {
		t.send(event, data)
		t.send("debug", debugEvent{Type: debugType, Step: c.Step, Timestamp: c.CreatedAt, Payload: data})
	}
	if node == "model" || node == "tools" {
		traced("tasks", "task_result", Task{ID: c.ParentID, Name: node, Interrupts: interrupts(c), Result: update})
	}
	t.send("updates", map[string]*agent.Update{node: update})
	if len(c.Interrupts) > 0 {
		t.send("updates", map[string][]agent.Interrupt{"__interrupt__": c.Interrupts})
	}
	t.send("values", runs.Values{Checkpoint: c})

	state := NewState(t.ThreadID, c)
	saved := checkpointEvent{State: state, Config: Config{state.Checkpoint.Ref}}
	if state.ParentCheckpoint != nil {
		saved.ParentConfig = &Config{*state.ParentCheckpoint}
	}
	traced("checkpoints", "checkpoint", saved)
	if c.Next != "" && len(c.Interrupts) == 0 {
		traced("tasks", "task", taskStart{Task: state.Tasks[0], Input: &c.State, Triggers: []string{node}})
		if c.Next == "tools" {
			t.startCalls(c)
		}
	}
}

func (t *Translator) send(event string, data any) {
	if t.Modes.Want(event) {
		t.Send(event, data)
	}
}
