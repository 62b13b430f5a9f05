package agent

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Suspend asks a person a question, which must encode as JSON. At first it returns
// ErrSuspended: return that error, and the run ends with the question among its
// checkpoint's Interrupts.
//
// When a run brings the answer, which may be after a restart, the step's hooks are called
// again, and Suspend with the same id returns it. A model that has replied is not asked
// again, and a tool call that has a result is not run again. An answer lasts until the
// step ends; in a tool call, make the call's ID part of id.
//
// The hook must ask again. Until it has, no tool that waited on the question runs: the
// run fails with ErrInvalidInput, and the question stays open.
func (r *Run) Suspend(id string, question any) (answer json.RawMessage, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := &r.thread.at
	at.Gates = slices.DeleteFunc(slices.Clone(at.Gates), func(g gate) bool { return g.ID == id })
	if answer, ok := at.Answers[id]; ok {
		return answer, nil
	}
	value, err := marshal(question)
	if err != nil {
		return nil, fmt.Errorf("suspend: %w", err)
	}
	return nil, suspension{{ID: id, Value: value}}
}

// Remember keeps a value, as JSON, for a step that is about to be suspended. Like an answer it lasts until
// the step ends, and unlike a [Field] it is out of clients' reach. It is for what a question was about.
func (r *Run) Remember(id string, value any) error {
	text, err := marshal(value)
	if err != nil {
		return fmt.Errorf("remember: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	notes := map[string]json.RawMessage{}
	maps.Copy(notes, r.thread.at.Notes)
	notes[id] = text
	r.thread.at.Notes = notes
	return nil
}

// Recall decodes into value what [Run.Remember] kept in this step, and reports whether there was any.
func (r *Run) Recall(id string, value any) bool {
	r.mu.Lock()
	text, ok := r.thread.at.Notes[id]
	r.mu.Unlock()
	return ok && json.Unmarshal(text, value) == nil
}

// suspension is ErrSuspended with its questions.
type suspension []Interrupt

func (suspension) Error() string        { return ErrSuspended.Error() }
func (suspension) Is(target error) bool { return target == ErrSuspended }

func (s suspension) with(more suspension) suspension {
	for _, question := range more {
		if !slices.ContainsFunc(s, func(other Interrupt) bool { return other.ID == question.ID }) {
			s = append(s, question)
		}
	}
	return s
}

// gate is a question that a hook asked ahead of a tool, and has not asked again since. Only
// that hook knows a yes from a no, so the tool stays behind it whatever the answer is.
type gate struct {
	Interrupt
	// CallID and Tool are empty if the question holds back every call.
	CallID string `json:"call,omitempty"`
	Tool   string `json:"tool,omitempty"`
}

// holdBack makes gates of questions that were asked ahead of call, or of all calls if it is zero.
func (p *position) holdBack(call ToolCall, questions suspension) {
	for _, question := range questions {
		if !slices.ContainsFunc(p.Gates, func(g gate) bool { return g.ID == question.ID && g.CallID == call.ID }) {
			p.Gates = append(slices.Clip(p.Gates), gate{question, call.ID, call.Name})
		}
	}
}

// passGates suspends the run again if a question that call waited on has not been asked in this run.
func (r *Run) passGates(call ToolCall) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var open suspension
	for _, g := range r.thread.at.Gates {
		if g.CallID == "" || g.CallID == call.ID && g.Tool == call.Name {
			open = append(open, g.Interrupt)
			delete(r.thread.at.Answers, g.ID)
			r.unasked = fmt.Errorf("%w: nothing in this agent asks the question %q that the turn waits on; "+
				"resume with the options that the turn began with, or send a new message", ErrInvalidInput, g.ID)
		}
	}
	if open == nil {
		return nil
	}
	return open
}
