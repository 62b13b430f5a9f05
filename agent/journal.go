package agent

import (
	"context"
	"fmt"
	"slices"
)

// journal is a thread's records, decoded. A record's number is its index plus one,
// and number 0 is the empty thread.
type journal []record

func loadJournal(ctx context.Context, store Checkpointer, key ThreadKey) (journal, error) {
	stored, err := store.Load(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("load thread %q: %w", key.ThreadID, err)
	}
	j := make(journal, len(stored))
	for i, data := range stored {
		j[i], err = decodeRecord(data)
		if err != nil {
			return nil, fmt.Errorf("load thread %q: record %d: %w", key.ThreadID, i, err)
		}
		if j[i].Parent < 0 || j[i].Parent > i {
			return nil, fmt.Errorf("load thread %q: record %d: its parent is missing", key.ThreadID, i)
		}
		if j[i].Undo {
			j[:i+1].undo(j[i].RunID)
		}
	}
	return j, nil
}

// undo hides a run's records, and those that were built on them.
func (j journal) undo(runID string) {
	for i := range j {
		r := &j[i]
		r.undone = r.undone || r.RunID == runID || r.Parent > 0 && j[r.Parent-1].undone
	}
}

// find returns the number of the checkpoint with the given ID, or of the head for "".
func (j journal) find(id string) (int, error) {
	for n := len(j); n > 0; n-- {
		if r := &j[n-1]; !r.undone && (id == "" || id == r.ID) {
			return n, nil
		}
	}
	if id != "" {
		return 0, fmt.Errorf("%w: %q", ErrNoCheckpoint, id)
	}
	return 0, nil
}

// replay returns the state at record n. If record base is one of its ancestors, it
// starts from known, which is the state there.
func (j journal) replay(n, base int, known State) State {
	var line []*record
	for ; n > 0 && n != base; n = j[n-1].Parent {
		line = append(line, &j[n-1])
	}
	if n != base {
		known = State{}
	}
	for _, r := range slices.Backward(line) {
		for i := range r.Changes {
			known = r.Changes[i].apply(known)
		}
	}
	return known
}

func (j journal) checkpoint(n int, state State) Checkpoint {
	if n == 0 {
		return Checkpoint{}
	}
	parentID := ""
	if parent := j[n-1].Parent; parent > 0 {
		parentID = j[parent-1].ID
	}
	return j[n-1].checkpoint(parentID, state)
}
