package agent

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
)

// Delegate runs a turn of another agent as the work of this call, and returns as [Agent.Run]
// does. That agent acts for the same principal, under the same thread and run IDs, and starts
// from a copy of the custom fields. Its conversation begins with prompt, and is not kept.
// steps is its [Input.RecursionLimit].
//
// If it suspends, the error is ErrSuspended with its questions: return that error. When the
// call is made again, Delegate goes on from where the other agent stopped.
func (c Call) Delegate(ctx context.Context, to *Agent, prompt string, steps int, emit func(Event)) (Checkpoint, error) {
	r := c.Run
	r.mu.Lock()
	waiting := r.thread.at.Delegated[c.ID]
	r.mu.Unlock()

	store := &MemoryCheckpointer{threads: map[ThreadKey][][]byte{r.Thread(): slices.Clip(waiting.Records)}}
	in := Input{Principal: r.Principal(), ThreadID: r.Thread().ThreadID, RunID: r.ID(), RecursionLimit: steps, parent: r}
	if waiting.Records == nil {
		in.Messages = []Message{Human(prompt)}
		for name, value := range r.State().fields {
			in.Update.Fields = append(in.Update.Fields, Field[json.RawMessage]{Name: name}.Set(value))
		}
	} else {
		in.Resume = c.takeAnswers(waiting.Questions)
		if in.Resume == nil {
			return Checkpoint{}, c.relay(waiting.Questions)
		}
	}

	config := to.config
	config.Threads = NewThreads(store)
	last, err := (&Agent{config: config, tools: to.tools}).Run(ctx, in, emit)
	if err != nil || len(last.Interrupts) == 0 {
		return last, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil { // the step may have ended without this call
		return last, ctx.Err()
	}
	all := map[string]delegation{}
	maps.Copy(all, r.thread.at.Delegated)
	all[c.ID] = delegation{Records: store.threads[r.Thread()], Questions: last.Interrupts}
	r.thread.at.Delegated = all
	return last, c.relay(last.Interrupts)
}

// delegation is a suspended turn of another agent. It is kept in the position, out of
// the state, so that no client can write the answers in it.
type delegation struct {
	Records   [][]byte    `json:"records"`
	Questions []Interrupt `json:"questions"`
}

// relay gives the other agent's questions IDs that are this call's alone.
func (c Call) relay(questions []Interrupt) (relayed suspension) {
	for _, question := range questions {
		relayed = append(relayed, Interrupt{ID: c.ID + "/" + question.ID, Value: question.Value})
	}
	return relayed
}

// takeAnswers returns the answers to questions, or nil. Each is used up, since a
// later step of the other agent may ask under the same ID.
func (c Call) takeAnswers(questions []Interrupt) json.RawMessage {
	c.Run.mu.Lock()
	defer c.Run.mu.Unlock()
	given, taken := c.Run.thread.at.Answers, map[string]json.RawMessage{}
	for i, relayed := range c.relay(questions) {
		if answer, ok := given[relayed.ID]; ok {
			taken[questions[i].ID] = answer
			delete(given, relayed.ID)
		}
	}
	if len(taken) == 0 {
		return nil
	}
	resume, _ := marshal(taken) // each was checked to be JSON
	return resume
}
