package store

import (
	"context"
	"errors"
	"slices"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// Both are keyed by user id, thread id, run id. The second spares start-up a walk
// through every run ever made.
const (
	runs           table[record.Run] = "runs"
	unfinishedRuns table[record.Run] = "unfinished-runs"
)

// SaveRun stores a run and, in the same transaction, edits its thread, which must
// exist. change may be called more than once. A thread has one run under way, so
// saving one as running marks any other as interrupted.
func (s *Store) SaveRun(ctx context.Context, r record.Run, change func(*record.Thread) error) error {
	return s.updateThread(ctx, r.UserID, r.ThreadID, func(tx *meter) error {
		if r.Status == record.RunRunning {
			others, err := unfinishedRuns.list(tx, key(r.UserID, r.ThreadID))
			for _, other := range others {
				other.Status, other.UpdatedAt = record.RunInterrupted, r.UpdatedAt
				err = errors.Join(err, putRun(tx, other))
			}
			if err != nil {
				return err
			}
		}
		return saveRun(tx, r, change)
	})
}

// SaveAbandonedRun is SaveRun for one of AbandonedRuns. It does nothing if the run has
// been recorded as ended meanwhile.
func (s *Store) SaveAbandonedRun(ctx context.Context, r record.Run, change func(*record.Thread) error) error {
	return s.updateThread(ctx, r.UserID, r.ThreadID, func(tx *meter) error {
		if found, err := tx.Has(kv.Table(unfinishedRuns), key(r.UserID, r.ThreadID, r.ID)); !found {
			return err
		}
		return saveRun(tx, r, change)
	})
}

// saveRun is never refused for want of room: a run whose input was stored must be able to end.
func saveRun(tx *meter, r record.Run, change func(*record.Thread) error) error {
	tx.forced = true
	if err := changeThread(tx, r.UserID, r.ThreadID, change); err != nil {
		return err
	}
	return putRun(tx, r)
}

func putRun(tx kv.Tx, r record.Run) error {
	k := key(r.UserID, r.ThreadID, r.ID)
	if r.Status == record.RunRunning {
		return errors.Join(runs.put(tx, k, r), unfinishedRuns.put(tx, k, r))
	}
	return errors.Join(runs.put(tx, k, r), unfinishedRuns.remove(tx, k))
}

// Run returns one run of a user's thread.
func (s *Store) Run(ctx context.Context, userID, threadID, id string) (record.Run, error) {
	return read(ctx, s, func(tx kv.Tx) (record.Run, error) { return runs.get(tx, key(userID, threadID, id)) })
}

// Runs returns a thread's runs, oldest first.
func (s *Store) Runs(ctx context.Context, userID, threadID string) ([]record.Run, error) {
	return read(ctx, s, func(tx kv.Tx) ([]record.Run, error) { return runs.list(tx, key(userID, threadID)) })
}

// AbandonedRuns returns every user's runs that are recorded as running, but no longer hold their threads.
func (s *Store) AbandonedRuns(ctx context.Context) ([]record.Run, error) {
	return abandoned(ctx, s, unfinishedRuns, func(r record.Run) string { return r.ID })
}

// abandoned returns the records of t whose runs hold no thread.
func abandoned[T any](ctx context.Context, s *Store, t table[T], runID func(T) string) ([]T, error) {
	// In this order, since a run holds its thread before it stores anything.
	all, err := read(ctx, s, func(tx kv.Tx) ([]T, error) { return t.list(tx, nil) })
	if len(all) == 0 {
		return nil, err
	}
	running, err := s.running(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(running)
	return slices.DeleteFunc(all, func(v T) bool {
		_, alive := slices.BinarySearch(running, runID(v))
		return alive
	}), nil
}

// RemoveRun deletes the record of a run that has ended.
func (s *Store) RemoveRun(ctx context.Context, userID, threadID, id string) error {
	return s.updateThread(ctx, userID, threadID, func(tx *meter) error { return runs.remove(tx, key(userID, threadID, id)) })
}
