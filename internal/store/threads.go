package store

import (
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// Keys begin with the user's id, so listing one user's threads reads no other's.
const threads table[record.Thread] = "threads" // by user id, thread id

// temporaryThreads has those that go when their run ends, so that a crash leaves none.
const temporaryThreads table[record.Thread] = "temporary-threads" // likewise

// updateThread is update for a thread's listing, runs and checkpoints.
func (s *Store) updateThread(ctx context.Context, userID, id string, fn func(*meter) error) error {
	return s.updateOwned(ctx, userID, key(userID, id), fn)
}

// AddThread stores a new thread, or gives record.ErrExists.
func (s *Store) AddThread(ctx context.Context, t record.Thread) error {
	return s.updateThread(ctx, t.UserID, t.ID, func(tx *meter) error {
		k := key(t.UserID, t.ID)
		if err := threads.vacant(tx, k, record.ErrExists); err != nil {
			return err
		}
		if t.TemporaryFor != "" {
			return errors.Join(threads.put(tx, k, t), temporaryThreads.put(tx, k, t))
		}
		return threads.put(tx, k, t)
	})
}

// AbandonedThreads returns the temporary threads whose runs no longer hold them.
func (s *Store) AbandonedThreads(ctx context.Context) ([]record.Thread, error) {
	return abandoned(ctx, s, temporaryThreads, func(t record.Thread) string { return t.TemporaryFor })
}

// Thread returns one of a user's threads.
func (s *Store) Thread(ctx context.Context, userID, id string) (record.Thread, error) {
	return read(ctx, s, func(tx kv.Tx) (record.Thread, error) { return threads.get(tx, key(userID, id)) })
}

// Threads returns all of a user's threads, in no useful order.
func (s *Store) Threads(ctx context.Context, userID string) ([]record.Thread, error) {
	return read(ctx, s, func(tx kv.Tx) ([]record.Thread, error) { return threads.list(tx, key(userID)) })
}

// ChangeThread edits a thread atomically. change may be called more than once.
func (s *Store) ChangeThread(ctx context.Context, userID, id string, change func(*record.Thread) error) error {
	return s.updateThread(ctx, userID, id, func(tx *meter) error { return changeThread(tx, userID, id, change) })
}

func changeThread(tx kv.Tx, userID, id string, change func(*record.Thread) error) error {
	k := key(userID, id)
	t, err := threads.get(tx, k)
	if err != nil {
		return err
	}
	if err := change(&t); err != nil {
		return err
	}
	return threads.put(tx, k, t)
}

// RemoveThread deletes a thread's listing and its runs. Its checkpoints are the
// agent's to delete.
func (s *Store) RemoveThread(ctx context.Context, userID, id string) error {
	return s.updateThread(ctx, userID, id, func(tx *meter) error { return removeThreads(tx, key(userID, id)) })
}

func removeThreads(tx kv.Tx, prefix []byte) error {
	return errors.Join(threads.remove(tx, prefix), temporaryThreads.remove(tx, prefix), runs.remove(tx, prefix), unfinishedRuns.remove(tx, prefix))
}
