package store

import (
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// Keys begin with the user's id, so listing one user's threads reads no other's.
const threads table[record.Thread] = "threads" // by user id, thread id

// updateThread is update for a thread's listing, runs and checkpoints.
func (s *Store) updateThread(ctx context.Context, userID, id string, fn func(kv.Tx) error) error {
	return s.updateOwned(ctx, userID, key(userID, id), fn)
}

// AddThread stores a new thread, or gives record.ErrExists.
func (s *Store) AddThread(ctx context.Context, t record.Thread) error {
	return s.updateThread(ctx, t.UserID, t.ID, func(tx kv.Tx) error {
		k := key(t.UserID, t.ID)
		if err := threads.vacant(tx, k, record.ErrExists); err != nil {
			return err
		}
		return threads.put(tx, k, t)
	})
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
	return s.updateThread(ctx, userID, id, func(tx kv.Tx) error { return changeThread(tx, userID, id, change) })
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
	return s.updateThread(ctx, userID, id, func(tx kv.Tx) error {
		k := key(userID, id)
		return errors.Join(threads.remove(tx, k), runs.remove(tx, k), unfinishedRuns.remove(tx, k))
	})
}
