package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"
)

// writer grows a thread from one of its checkpoints. Its holder has the thread's lock.
type writer struct {
	store Checkpointer // nil: nothing is kept
	key   ThreadKey

	records int        // how many the thread has
	parent  int        // the number of the record that last is
	last    Checkpoint // the newest checkpoint on this line

	state   State // last.State with changes applied
	at      position
	changes []change
}

func openWriter(ctx context.Context, store Checkpointer, key ThreadKey, from string) (*writer, error) {
	var j journal
	if store != nil {
		var err error
		j, err = loadJournal(ctx, store, key)
		if err != nil {
			return nil, err
		}
	}
	n, err := j.find(from)
	if err != nil {
		return nil, err
	}
	w := &writer{store: store, key: key, records: len(j), parent: n, state: j.replay(n, 0, State{})}
	w.last = j.checkpoint(n, w.state)
	if n > 0 {
		w.at = j[n-1].At
		// Going back to an earlier checkpoint is a request to do its next step again.
		head, _ := j.find("")
		w.at.Started = w.at.Started && n == head
	}
	return w, nil
}

func (w *writer) update(u Update) error {
	c, err := settle(w.state, u)
	if err == nil && len(u.values()) > 0 {
		w.add(c)
	}
	return err
}

// appendMessages adds well-formed messages whose IDs are known to be new.
func (w *writer) appendMessages(messages ...Message) {
	if len(messages) > 0 {
		w.add(change{storedUpdate: storedUpdate{Messages: messages}, Fresh: true})
	}
}

func (w *writer) add(c change) {
	w.state = c.apply(w.state)
	w.changes = append(w.changes, c)
}

// commit stores the changes and the position as a checkpoint, and returns the changes.
func (w *writer) commit(ctx context.Context, runID, source string) (Update, error) {
	r := record{
		Version: formatVersion, ID: uuid.Must(uuid.NewV7()).String(), Parent: w.parent, RunID: runID,
		Time: time.Now().UTC(), Source: source, Changes: w.changes, At: w.at,
	}
	if w.parent > 0 {
		r.Step = w.last.Step + 1
	}
	if err := appendRecord(ctx, w.store, w.key, w.records, &r); err != nil {
		return Update{}, err
	}
	var all Update
	for _, c := range w.changes {
		all = all.then(Update(c.storedUpdate))
	}
	w.records++
	w.parent, w.last, w.changes = w.records, r.checkpoint(w.last.ID, w.state), nil
	return all, nil
}

func appendRecord(ctx context.Context, store Checkpointer, key ThreadKey, seq int, r *record) error {
	if store == nil {
		return nil
	}
	data, err := marshal(r)
	if err == nil && !json.Valid(data) { // storing it would make the whole thread unreadable
		err = fmt.Errorf("%w: its JSON is nested too deeply", ErrInvalidInput)
	}
	if err == nil {
		err = store.Append(ctx, key, seq, data)
	}
	if err != nil {
		return fmt.Errorf("save thread %q: %w", key.ThreadID, err)
	}
	return nil
}
