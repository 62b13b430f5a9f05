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

// Get returns a thread's checkpoint with the given ID, or its latest if id is "".
// The latest of a thread that has none is the zero Checkpoint.
func (t *Threads) Get(ctx context.Context, key ThreadKey, id string) (Checkpoint, error) {
	w, err := openWriter(ctx, t.store, key, id)
	if err != nil {
		return Checkpoint{}, err
	}
	return w.last, nil
}

// History returns up to limit checkpoints, newest first and from every branch. If
// before is a checkpoint's ID, it returns only those older than that one.
func (t *Threads) History(ctx context.Context, key ThreadKey, before string, limit int) ([]Checkpoint, error) {
	j, err := loadJournal(ctx, t.store, key)
	if err != nil {
		return nil, err
	}
	n, err := j.find(before)
	if err != nil {
		return nil, err
	}
	if before != "" {
		n--
	}
	var wanted []int
	for ; n > 0 && len(wanted) < limit; n-- {
		if !j[n-1].undone {
			wanted = append(wanted, n)
		}
	}
	history := make([]Checkpoint, len(wanted))
	base, state := 0, State{}
	for i, n := range slices.Backward(wanted) {
		base, state = n, j.replay(n, base, state)
		history[i] = j.checkpoint(n, state)
	}
	return history, nil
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
	if err != nil || runID == "" || !slices.ContainsFunc(j, func(r record) bool { return r.RunID == runID }) {
		return err
	}
	return appendRecord(ctx, t.store, key, len(j), &record{Version: formatVersion, RunID: runID, Time: time.Now().UTC(), Undo: true})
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
