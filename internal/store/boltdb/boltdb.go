// Package boltdb keeps the store's tables in one bbolt file, a bucket for each.
// One process at a time holds the file.
package boltdb

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// DB is a kv.DB. It has one writer at a time, and so needs no locks.
type DB struct {
	path string
	handle
	writes writeQueue

	mu     sync.Mutex // held while a transaction begins
	closed bool
	active sync.RWMutex // read-locked by each open transaction

	committed atomic.Int64 // the ID of this process's last commit, or 0
	damage    atomic.Pointer[damageError]
	// stuck says that bbolt has panicked with its own locks held, and must not be called again.
	stuck atomic.Bool
}

// handle is an open, locked file.
type handle struct {
	bolt *bolt.DB
	file *os.File
}

// Close waits for open transactions, erases what this process has deleted, and releases the file.
func (d *DB) Close() error {
	d.mu.Lock()
	again := d.closed
	d.closed = true
	d.mu.Unlock()
	if again {
		return nil
	}
	if !d.stuck.Load() {
		d.active.Lock()
		defer d.active.Unlock()
	}
	if d.committed.Load() != 0 {
		_ = d.scrub() // Clean does it again, and reports a failure.
	}
	if d.stuck.Load() {
		return errors.Join(d.damaged(), d.file.Close())
	}
	return d.bolt.Close()
}

// View implements kv.DB.
func (d *DB) View(ctx context.Context, fn func(kv.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return d.within(false, func(t *bolt.Tx) error { return fn(tx{t}) })
}

// Snapshot implements kv.DB. It costs what View does. See headroom for how long it may take.
func (d *DB) Snapshot(ctx context.Context, fn func(kv.Tx) error) error { return d.View(ctx, fn) }

// Ping implements kv.DB.
func (d *DB) Ping(ctx context.Context) error {
	if err := d.View(ctx, func(kv.Tx) error { return nil }); err != nil {
		return err
	}
	return d.damaged()
}

// within is run for all but Close, which waits for it.
func (d *DB) within(writable bool, fn func(*bolt.Tx) error) error {
	d.mu.Lock()
	if d.closed {
		d.mu.Unlock()
		return bolterrors.ErrDatabaseNotOpen
	}
	d.active.RLock()
	d.mu.Unlock()
	defer d.active.RUnlock()
	return d.run(writable, fn)
}

// run calls fn in a transaction, which is rolled back unless fn commits it. bbolt's own
// Update won't do: after a panic it reads the file again, and a second panic leaves it locked.
func (d *DB) run(writable bool, fn func(*bolt.Tx) error) error {
	committed := d.committed.Load()
	t, err := d.begin(writable)
	if err != nil {
		return err
	}
	return d.guard(func() error {
		defer func() {
			if !d.stuck.Load() {
				_ = t.Rollback()
			}
		}()
		if writable {
			committed++
		}
		if int64(t.ID()) < committed { // bbolt has gone back to the older of its two headers
			return d.found("a header is lost")
		}
		return fn(t)
	})
}

func (d *DB) begin(writable bool) (t *bolt.Tx, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	// A write to a damaged file could spread the damage, and would be lost with the restore.
	if err := d.damaged(); err != nil && (writable || d.stuck.Load()) {
		return nil, err
	}
	returned := false
	err = d.guard(func() (err error) {
		t, err = d.bolt.Begin(writable)
		returned = true
		return err
	})
	d.stuck.Store(!returned)
	return t, err
}
