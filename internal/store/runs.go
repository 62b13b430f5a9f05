package store

import (
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/internal/record"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// Both are keyed by user id, thread id, run id. The second spares start-up a walk
// through every run ever made.
const (
	runs           table[record.Run] = "runs"
	unfinishedRuns table[record.Run] = "unfinished-runs"
)

// SaveRun stores a run and, in the same transaction, edits its thread, which must
// exist. change may be called more than once.
func (s *Store) SaveRun(ctx context.Context, r record.Run, change func(*record.Thread) error) error {
	return s.updateThread(ctx, r.UserID, r.ThreadID, func(tx kv.Tx) error {
		if err := changeThread(tx, r.UserID, r.ThreadID, change); err != nil {
			return err
		}
		k := key(r.UserID, r.ThreadID, r.ID)
		if r.Status == record.RunRunning {
			return errors.Join(runs.put(tx, k, r), unfinishedRuns.put(tx, k, r))
		}
		return errors.Join(runs.put(tx, k, r), unfinishedRuns.remove(tx, k))
	})
}

// Run returns one run of a user's thread.
func (s *Store) Run(ctx context.Context, userID, threadID, id string) (record.Run, error) {
	return read(ctx, s, func(tx kv.Tx) (record.Run, error) { return runs.get(tx, key(userID, threadID, id)) })
}

// Runs returns a thread's runs, oldest first.
func (s *Store) Runs(ctx context.Context, userID, threadID string) ([]record.Run, error) {
	return read(ctx, s, func(tx kv.Tx) ([]record.Run, error) { return runs.list(tx, key(userID, threadID)) })
}

// UnfinishedRuns returns every user's runs that are recorded as running.
func (s *Store) UnfinishedRuns(ctx context.Context) ([]record.Run, error) {
	return read(ctx, s, func(tx kv.Tx) ([]record.Run, error) { return unfinishedRuns.list(tx, nil) })
}

// RemoveRun deletes the record of a run that has ended.
func (s *Store) RemoveRun(ctx context.Context, userID, threadID, id string) error {
	return s.updateThread(ctx, userID, threadID, func(tx kv.Tx) error { return runs.remove(tx, key(userID, threadID, id)) })
}
