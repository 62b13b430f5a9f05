package agent

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

var (
	// ErrBusy means that a run, or another change, is under way on the thread.
	ErrBusy = errors.New("the thread is busy with another run")
	// ErrNoCheckpoint means that the thread has no checkpoint with the ID given.
	ErrNoCheckpoint = errors.New("no such checkpoint")
)

// Threads reads and changes the threads in a Checkpointer, and lets one writer at a
// time at each. Make one for a Checkpointer, and share it among all its agents.
type Threads struct {
	store Checkpointer
	busy  sync.Map // a set of ThreadKey
}

// NewThreads returns the threads kept in store.
func NewThreads(store Checkpointer) *Threads { return &Threads{store: store} }

func (t *Threads) lock(key ThreadKey) (unlock func(), err error) {
	if _, held := t.busy.LoadOrStore(key, nil); held {
		return nil, ErrBusy
	}
	return func() { t.busy.Delete(key) }, nil
}

// Update changes the state at the checkpoint from, or at the latest if from is "", and
// makes the result the thread's latest. A suspended thread stays suspended.
func (t *Threads) Update(ctx context.Context, key ThreadKey, from string, u Update) (Checkpoint, error) {
	unlock, err := t.lock(key)
	if err != nil {
		return Checkpoint{}, err
	}
	defer unlock()
	w, err := openWriter(ctx, t.store, key, from)
	if err != nil {
		return Checkpoint{}, err
	}
	if err := w.update(u); err != nil {
		return Checkpoint{}, err
	}
	if _, err := w.commit(ctx, "", sourceUpdate); err != nil {
		return Checkpoint{}, err
	}
	return w.last, nil
}

// Rollback drops the checkpoints of a run that has ended, and any that were built on
// them. It does not undo what the run's tools did.
func (t *Threads) Rollback(ctx context.Context, key ThreadKey, runID string) error {
	unlock, err := t.lock(key)
	if err != nil {
		return err
	}
	defer unlock()
	j, err := loadJournal(ctx, t.store, key)
	if err != nil || runID == "" || !slices.ContainsFunc(j.entries, func(e entry) bool { return e.RunID == runID }) {
		return err
	}
	undo := &record{header: header{Version: formatVersion, RunID: runID, Time: time.Now().UTC(), Undo: true}}
	j.undo(map[string]int{runID: len(j.entries)})
	return t.restate(ctx, j, undo)
}

// Reindex makes again, from a thread's log, the copy of its latest state that deerflow's own
// Checkpointer keeps. The store calls it to upgrade its data; other Checkpointers keep no copy.
func (t *Threads) Reindex(ctx context.Context, key ThreadKey) error {
	if _, ok := t.store.(stateKeeper); !ok {
		return nil
	}
	unlock, err := t.lock(key)
	if err != nil {
		return err
	}
	defer unlock()
	j, err := loadJournal(ctx, t.store, key)
	if err != nil {
		return err
	}
	return t.restate(ctx, j, nil)
}

// restate makes the journal's head the current state, along with appending r unless that is nil.
func (t *Threads) restate(ctx context.Context, j *journal, r *record) error {
	w, err := j.writer(t.store, "")
	if err != nil {
		return err
	}
	return w.save(ctx, r, new(w.head))
}

// Delete removes a thread's checkpoints.
func (t *Threads) Delete(ctx context.Context, key ThreadKey) error {
	unlock, err := t.lock(key)
	if err != nil {
		return err
	}
	defer unlock()
	return t.store.Delete(ctx, key)
}
