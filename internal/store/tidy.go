package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/deerflow-wasm/deerflow/internal/store/boltdb"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// These are in the data folder, and hold copies that no deletion reaches.
const (
	// Migrated is a bbolt file whose records have been moved to PostgreSQL.
	Migrated = FileName + ".migrated"
	// Staging is where a restore gathers files until all have come.
	Staging = "restoring"
)

// Tidy takes what was deleted out of the data folder dir. A server calls it as it starts,
// before it shares the store. What can't be done is logged, and left for the next start.
// It fails only if the store can no longer be used.
func (s *Store) Tidy(ctx context.Context, dir string, logger *slog.Logger) error {
	// No restore is under way, or Connect would have refused the store.
	err := errors.Join(os.RemoveAll(filepath.Join(dir, Staging)), s.dropMigrated(ctx, filepath.Join(dir, Migrated)))
	if db, ok := s.db.(*boltdb.DB); ok {
		err = errors.Join(err, db.Clean(ctx))
	}
	if errors.Is(err, boltdb.ErrClosed) {
		return err
	} else if err != nil {
		logger.Warn("the data folder was not fully tidied", "error", err)
	}
	return nil
}

// dropMigrated spares the old file unless this database took over from it, since after a
// mistake in the configuration it may be the only copy.
func (s *Store) dropMigrated(ctx context.Context, path string) error {
	old, err := boltdb.Salvage(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var account []byte
	err = old.View(ctx, func(tx kv.Tx) error {
		return tx.Scan(kv.Table(users), kv.Range{Limit: 1}, func(id, _ []byte) bool {
			account = bytes.Clone(id)
			return false
		})
	})
	if err := errors.Join(err, old.Close()); err != nil {
		return err
	}
	tookOver, err := read(ctx, s, func(tx kv.Tx) (bool, error) {
		if account == nil {
			return holdsAny(tx, kv.Table(threads), nil)
		}
		if found, err := tx.Has(kv.Table(users), account); found || err != nil {
			return found, err
		}
		return tx.Has(kv.Table(removedUsers), account)
	})
	if !tookOver {
		return cmp.Or(err, fmt.Errorf("%s is kept, since its records are not in this database; delete it if it is not needed", path))
	}
	return os.RemoveAll(path) // Another gateway may be doing the same.
}

// RemovedUsers returns the IDs of the accounts that RemoveUser has deleted.
func (s *Store) RemovedUsers(ctx context.Context) ([]string, error) {
	return read(ctx, s, func(tx kv.Tx) (ids []string, err error) {
		err = tx.Scan(kv.Table(removedUsers), kv.Range{}, func(k, _ []byte) bool {
			ids = append(ids, splitKey(k)...)
			return true
		})
		return ids, err
	})
}
