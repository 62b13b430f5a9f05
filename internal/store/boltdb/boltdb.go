// Package boltdb keeps the store's tables in one bbolt file, a bucket for each.
// One process at a time holds the file.
package boltdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// ErrLocked means that another process holds the file.
var ErrLocked = errors.New("in use by another deerflow process")

// DB is a kv.DB. It has one writer at a time, and so needs no locks.
type DB struct {
	bolt   *bolt.DB
	writes writeQueue
}

// Open opens or creates a file. It does not wait for one that is held.
func Open(path string) (*DB, error) {
	if err := checkWhole(path); err != nil {
		return nil, err
	}
	db, err := openFile(path, false)
	if err != nil {
		return nil, err
	}
	return &DB{bolt: db}, nil
}

func openFile(path string, readOnly bool) (*bolt.DB, error) {
	db, err := bolt.Open(path, 0o600, &bolt.Options{
		Timeout:      time.Nanosecond, // one attempt at the lock; zero would wait for ever
		FreelistType: bolt.FreelistMapType,
		ReadOnly:     readOnly,
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	}
	return db, err
}

// checkWhole refuses a file that was copied only in part. Opened for writing, bbolt
// would read the map past its end, and that kills the process.
func checkWhole(path string) error {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil
	}
	db, err := openFile(path, true)
	if err == nil {
		defer db.Close()
		err = db.View(func(t *bolt.Tx) error {
			info, err := os.Stat(path)
			if err == nil && info.Size() < t.Size() {
				return fmt.Errorf("it has %d of its %d bytes", info.Size(), t.Size())
			}
			return err
		})
	}
	if _, ofSystem := errors.AsType[syscall.Errno](err); err == nil || ofSystem || errors.Is(err, ErrLocked) {
		return err
	}
	return fmt.Errorf("%s is damaged (%w); restore a backup into a new data folder", path, err)
}

// Close waits for open transactions and releases the file.
func (d *DB) Close() error { return d.bolt.Close() }

// View implements kv.DB.
func (d *DB) View(ctx context.Context, fn func(kv.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return d.bolt.View(func(t *bolt.Tx) error { return fn(tx{t}) })
}

// Snapshot implements kv.DB. A write that must map more of the file waits for it.
func (d *DB) Snapshot(ctx context.Context, fn func(kv.Tx) error) error { return d.View(ctx, fn) }

// Ping implements kv.DB.
func (d *DB) Ping(ctx context.Context) error { return d.View(ctx, func(kv.Tx) error { return nil }) }
