// Package boltdb keeps the store's tables in one bbolt file, a bucket for each.
// One process at a time holds the file.
package boltdb

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// ErrLocked means that another process holds the file.
var ErrLocked = errors.New("in use by another deerflow process")

// DB is a kv.DB. It has one writer at a time, and so needs no locks.
type DB struct {
	bolt    *bolt.DB
	writes  writeQueue
	failing atomic.Bool // the last commit did not reach the disk
}

// Open opens or creates a file. It does not wait for one that is held.
func Open(path string) (*DB, error) {
	db, err := bolt.Open(path, 0o600, &bolt.Options{
		Timeout:      time.Nanosecond, // one attempt at the lock; zero would wait for ever
		FreelistType: bolt.FreelistMapType,
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &DB{bolt: db}, nil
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

// Ping tries the disk only if the last commit failed.
func (d *DB) Ping(ctx context.Context) error {
	nothing := func(kv.Tx) error { return nil }
	if d.failing.Load() {
		return d.Update(ctx, nil, nothing)
	}
	return d.View(ctx, nothing)
}
