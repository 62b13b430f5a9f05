// Package langgraph gives the agent's checkpoints and events the JSON shapes that
// LangGraph's clients read. Its values refer to the agent's own, which never
// change, so they are cheap to hold and are encoded only for a reader.
package langgraph

import (
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
)

// Ref names a checkpoint.
type Ref struct {
	ThreadID     string `json:"thread_id"`
	Namespace    string `json:"checkpoint_ns"`
	CheckpointID string `json:"checkpoint_id,omitempty"`
}

// Config is the other way in which clients name a checkpoint.
type Config struct {
	Configurable Ref `json:"configurable"`
}

// State is a thread at one checkpoint.
type State struct {
	Values             *agent.State      `json:"values"`
	Next               []string          `json:"next"`
	Tasks              []Task            `json:"tasks"`
	Interrupts         []agent.Interrupt `json:"interrupts"`
	Metadata           Metadata          `json:"metadata"`
	CreatedAt          *time.Time        `json:"created_at"`
	Checkpoint         Checkpoint        `json:"checkpoint"`
	ParentCheckpoint   *Ref              `json:"parent_checkpoint"`
	CheckpointID       *string           `json:"checkpoint_id"`
	ParentCheckpointID *string           `json:"parent_checkpoint_id"`
}

// Checkpoint is a Ref that also has the keys which DeerFlow's clients read.
type Checkpoint struct {
	Ref
	ID   string    `json:"id,omitempty"`
	Time time.Time `json:"ts,omitzero"`
}

// Metadata says where a checkpoint came from.
type Metadata struct {
	Source string `json:"source,omitempty"`
	Step   int    `json:"step"`
	RunID  string `json:"run_id,omitempty"`
}

// Task is the step that follows a checkpoint. It has that checkpoint's ID.
type Task struct {
	ID         string            `json:"id"`
	Name       string            `json:"name"`
	Error      *string           `json:"error"`
	Interrupts []agent.Interrupt `json:"interrupts"`
	Result     *agent.Update     `json:"result,omitempty"`
}

// NewState describes c, which is the zero Checkpoint for an empty thread.
func NewState(threadID string, c *agent.Checkpoint) State {
	s := State{
		Values: &c.State, Next: []string{}, Tasks: []Task{}, Interrupts: interrupts(c),
		Metadata:   Metadata{Source: c.Source, Step: c.Step, RunID: c.RunID},
		Checkpoint: Checkpoint{Ref: Ref{ThreadID: threadID, CheckpointID: c.ID}, ID: c.ID, Time: c.CreatedAt},
	}
	if c.ID != "" {
		s.CheckpointID, s.CreatedAt = &c.ID, &c.CreatedAt
	}
	if c.ParentID != "" {
		s.ParentCheckpointID, s.ParentCheckpoint = &c.ParentID, &Ref{ThreadID: threadID, CheckpointID: c.ParentID}
	}
	next := c.Next
	if next == "" && len(c.Interrupts) > 0 {
		next = "end" // suspended by a hook that runs after the last step
	}
	if next != "" {
		s.Next, s.Tasks = []string{next}, []Task{{ID: c.ID, Name: next, Interrupts: s.Interrupts}}
	}
	return s
}

func interrupts(c *agent.Checkpoint) []agent.Interrupt {
	return append([]agent.Interrupt{}, c.Interrupts...)
}
