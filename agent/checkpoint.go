package agent

import (
	"encoding/json"
	"fmt"
	"time"
)

// Checkpoint is a thread as it was after one step.
type Checkpoint struct {
	// ID is empty for a thread that has nothing stored.
	ID       string
	ParentID string
	// RunID is the run that made the checkpoint, if a run did.
	RunID     string
	CreatedAt time.Time
	// Source is "input", "loop" or "update".
	Source string
	// Step counts the checkpoint's ancestors.
	Step  int
	State State
	// Next is the step that would follow: "model", "tools", or "" if the turn is over.
	Next string
	// Interrupts are the questions on which the thread is suspended.
	Interrupts []Interrupt
}

// Interrupt is a question for a person. See [Run.Suspend].
type Interrupt struct {
	ID    string          `json:"id"`
	Value json.RawMessage `json:"value"`
}

// The sources of a checkpoint.
const (
	sourceInput  = "input"
	sourceLoop   = "loop"
	sourceUpdate = "update"
)

// The steps of a run. Only hooks run in stepEnd.
const (
	stepModel = "model"
	stepTools = "tools"
	stepEnd   = ""
)

// position is where in the loop a thread is: with its state, all that resuming needs.
type position struct {
	Next string `json:"next,omitempty"`
	// Started says that a run went straight on to Next. If this is still a thread's
	// last position when another run begins, the first one died in that step.
	Started    bool                       `json:"started,omitempty"`
	Interrupts []Interrupt                `json:"interrupts,omitempty"`
	Answers    map[string]json.RawMessage `json:"answers,omitempty"`
	// Reply is the model's reply while the AfterModel hooks have yet to pass it.
	Reply *Message `json:"reply,omitempty"`
	// Held are messages that wait for the last tool result to be in.
	Held []Message `json:"held,omitempty"`
	// Gates are the questions that must be asked again before the tools behind them run.
	Gates []gate `json:"gates,omitempty"`
	// Notes are what [Run.Remember] keeps.
	Notes map[string]json.RawMessage `json:"notes,omitempty"`
	// Delegated are the suspended turns of other agents, by the ID of the call that began each.
	Delegated map[string]delegation `json:"delegated,omitempty"`
}

// formatVersion is the version of record. Raise it when older code would misread one.
const formatVersion = 1

// record is what a Checkpointer stores. A thread's records form a tree, since a run
// may start from any checkpoint; the newest one that is not undone is its head.
type record struct {
	header
	Changes []change `json:"changes,omitempty"`
	At      position `json:"at,omitzero"`
}

// header is a record's place in the tree.
type header struct {
	Version int    `json:"v"`
	ID      string `json:"id,omitempty"`
	// Parent counts the records up to and including the parent, so 0 is none.
	Parent int       `json:"parent,omitempty"`
	RunID  string    `json:"run,omitempty"`
	Time   time.Time `json:"time"`
	Source string    `json:"source,omitempty"`
	Step   int       `json:"step,omitempty"`
	// Undo marks a record that is no checkpoint, and undoes the earlier ones of RunID.
	Undo bool `json:"undo,omitempty"`
}

// decodeVersioned decodes data into v, of which h is a part.
func decodeVersioned(data []byte, v any, h *header) error {
	err := json.Unmarshal(data, v)
	if h.Version > formatVersion {
		return fmt.Errorf("it has format %d, and this version of deerflow reads up to %d: upgrade deerflow", h.Version, formatVersion)
	}
	return err
}
