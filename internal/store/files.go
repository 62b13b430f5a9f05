package store

import (
	"cmp"
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// fileSizes has what each thread's folder held when it was last measured.
const fileSizes table[int64] = "file-sizes" // by user id, thread id

// updateFiles is update for the count of a thread's files. Its lock is not the thread's,
// and it is not made under a hold, since files are what they are whoever has the thread.
func (s *Store) updateFiles(ctx context.Context, thread agent.ThreadKey, fn func(*meter) error) error {
	return s.updateOwned(ctx, thread.UserID, key(thread.UserID, "files", thread.ThreadID), fn)
}

func (s *Store) filesOf(thread agent.ThreadKey) threadfiles.Thread {
	return threadfiles.Store{Dir: s.dir}.Of(thread.UserID, thread.ThreadID)
}

// CountFiles measures a thread's folder for its user's account. Call it after deleting any.
func (s *Store) CountFiles(ctx context.Context, thread agent.ThreadKey) error {
	return s.countFiles(ctx, thread, "")
}

// countFiles also ends the reservation with the given ID, if there is one.
func (s *Store) countFiles(ctx context.Context, thread agent.ThreadKey, reservationID string) error {
	// Or an older measure could be stored over a newer.
	if err := s.measuring.Lock(ctx, thread); err != nil {
		return err
	}
	defer s.measuring.Unlock(thread)
	k, size := threadKey(thread), s.filesOf(thread).Size()
	if reservationID == "" {
		counted, err := read(ctx, s, func(tx kv.Tx) (int64, error) { return fileSizes.getOrZero(tx, k) })
		if err != nil || counted == size {
			return err
		}
	}
	err := s.updateFiles(ctx, thread, func(tx *meter) error {
		counted, err := fileSizes.getOrZero(tx, k)
		tx.forced, tx.grown.Files = true, size-counted
		if err == nil && reservationID != "" {
			err = endReservation(tx, reservationKey(thread, reservationID))
		}
		if size == 0 {
			return cmp.Or(err, tx.Delete(kv.Table(fileSizes), k))
		}
		return cmp.Or(err, fileSizes.put(tx, k, size))
	})
	if errors.Is(err, record.ErrNotFound) { // the user has been removed, and their account with them
		return nil
	}
	return err
}

// recountFiles measures each of a user's folders that had any files.
func (s *Store) recountFiles(ctx context.Context, userID string) error {
	ids, err := read(ctx, s, func(tx kv.Tx) ([]string, error) { return nextParts(tx, kv.Table(fileSizes), userID) })
	for i := 0; i < len(ids) && err == nil; i++ {
		err = s.CountFiles(ctx, agent.ThreadKey{UserID: userID, ThreadID: ids[i]})
	}
	return err
}
