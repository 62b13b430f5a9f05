package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/identity"
)

// DefaultRecursionLimit is the number of steps that a run may take unless told otherwise.
const DefaultRecursionLimit = 100

var (
	// ErrInvalidInput means that an Input or an Update was refused, and nothing changed.
	ErrInvalidInput = errors.New("invalid input")
	// ErrNotSuspended means that an Input has an answer, but the thread has no question.
	ErrNotSuspended = errors.New("the thread is not waiting for an answer")
	// ErrRecursionLimit means that a run used up its steps.
	ErrRecursionLimit = errors.New("recursion limit reached")
)

// Input starts a run, in one of three ways. With messages it begins a turn, and gives up
// any that was unfinished. With Resume it answers a suspended turn. With neither it
// goes on from where the thread stopped, or writes its last reply again if that was not
// finished: see [Ending].
type Input struct {
	// Principal is who the run acts for. Its UserID, "local" if empty, owns the thread.
	Principal identity.Principal
	// ThreadID and RunID are made up if empty.
	ThreadID string
	RunID    string

	Messages []Message
	// Update is applied first, for example to set custom fields. Its messages count as Messages.
	Update Update
	// Resume is the answer to the thread's first interrupt, as JSON. To answer several,
	// make it an object whose keys are their IDs.
	Resume json.RawMessage
	// From is the ID of an earlier checkpoint to branch from. The default is the latest.
	From string
	// Replace is the ID of a message in whose place the run begins a new branch. For a person's
	// message, Messages are the new wording. For any other, give none, and the whole turn is
	// answered again. What followed is kept: see [Threads.SwitchBranch].
	Replace string
	// IfLatest, unless it is empty, refuses the run with ErrChanged if the thread has moved on from
	// the checkpoint with this ID. So an answer can't go to a question that its giver has not seen.
	IfLatest string
	// RecursionLimit is the most steps, of model and of tools, that the run may take.
	// The default is DefaultRecursionLimit.
	RecursionLimit int
	// Unattended says that nobody will answer if the run is suspended. See [Run.CanWait].
	Unattended bool

	parent *Run // the run whose call this one does the work of
}

// withDefaults fills in the user and the IDs, and returns the thread's key.
func (in *Input) withDefaults() ThreadKey {
	in.Principal.UserID = cmp.Or(in.Principal.UserID, "local")
	in.ThreadID = cmp.Or(in.ThreadID, uuid.NewString())
	in.RunID = cmp.Or(in.RunID, uuid.NewString())
	return ThreadKey{UserID: in.Principal.UserID, ThreadID: in.ThreadID}
}

// accept applies the input to the thread, and chooses the first step.
func (r *Run) accept() error {
	w, u := r.thread, r.input.Update
	u.Messages = slices.Concat(u.Messages, r.input.Messages)
	for _, m := range u.Messages {
		if m.Role == RoleHuman && m.blank() && len(m.Files) == 0 {
			return fmt.Errorf("%w: the message is empty", ErrInvalidInput)
		}
	}
	switch {
	case r.input.Resume != nil:
		if err := w.at.answer(r.input.Resume); err != nil {
			return err
		}
		// The suspended step comes first, so its calls stay next to their results.
		if w.at.Next == stepTools {
			later, err := settle(w.state, Update{Messages: u.Messages})
			if err != nil {
				return err
			}
			w.at.Held, u.Messages = slices.Concat(w.at.Held, later.Messages), nil
		}
	case len(u.Messages) > 0 || w.at.Started:
		// Calls that a crash left open may have run, and no call runs twice.
		r.closeCalls(u.Messages)
		w.at = position{Next: stepModel}
	case w.at.Next == stepEnd && len(w.at.Interrupts) == 0:
		w.at.Next = stepModel
	}
	w.at.Interrupts = nil
	if err := w.update(u); err != nil || len(u.Messages) > 0 || w.at.Next != stepModel {
		return err
	}
	all := w.state.Messages
	r.redoing = unfinishedReplies(all)
	all = all[:len(all)-len(r.redoing)]
	if r.input.Resume == nil && (len(all) == 0 || all[len(all)-1].Role == RoleAI) {
		return fmt.Errorf("%w: there is no message to answer", ErrInvalidInput)
	}
	return nil
}

func (p *position) answer(resume json.RawMessage) error {
	if len(p.Interrupts) == 0 {
		return ErrNotSuspended
	}
	if !json.Valid(resume) {
		return fmt.Errorf("%w: the answer is not JSON", ErrInvalidInput)
	}
	var byID map[string]json.RawMessage
	keyed := json.Unmarshal(resume, &byID) == nil && len(byID) > 0
	for id := range byID {
		keyed = keyed && slices.ContainsFunc(p.Interrupts, func(i Interrupt) bool { return i.ID == id })
	}
	if !keyed {
		byID = map[string]json.RawMessage{p.Interrupts[0].ID: resume}
	}
	maps.Copy(byID, p.Answers)
	p.Answers = byID
	return nil
}
