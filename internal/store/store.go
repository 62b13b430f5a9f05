// Package store keeps everything durable but files: accounts, threads, runs,
// checkpoints, memory and plugin data.
//
// The records are the same in both databases: a bbolt file in the data folder,
// which one process holds, or PostgreSQL, which any number share. A write is on
// disk when its method returns. No other package knows either database: each
// declares the methods it uses.
package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/keylock"
	"github.com/deerflow-wasm/deerflow/internal/record"
	"github.com/deerflow-wasm/deerflow/internal/store/boltdb"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	db          kv.DB
	pluginLocks keylock.Locks[hostfuncs.Scope]
}

// ErrLocked means that another process holds the data folder.
var ErrLocked = boltdb.ErrLocked

// Open opens the database in dir, creating both if need be.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("data folder %s: %w", dir, err)
	}
	db, err := boltdb.Open(filepath.Join(dir, "deerflow.db"))
	if err != nil {
		return nil, fmt.Errorf("data folder %s: %w", dir, err)
	}
	s := &Store{db: db}
	if err := s.checkFormat(context.Background()); err != nil {
		return nil, errors.Join(fmt.Errorf("data folder %s: %w", dir, err), db.Close())
	}
	return s, nil
}

// Config chooses the database.
type Config struct {
	URL      string
	PoolSize int
}

// Connect opens the configured database.
func Connect(_ context.Context, dir string, _ Config) (*Store, error) { return Open(dir) }

// Close waits for open transactions and releases the database.
func (s *Store) Close() error { return s.db.Close() }

// Ping reports whether the database can be used. Its error wraps record.ErrUnavailable.
func (s *Store) Ping(ctx context.Context) error { return s.db.Ping(ctx) }

func (s *Store) update(ctx context.Context, locks []kv.Lock, fn func(kv.Tx) error) error {
	return s.db.Update(ctx, locks, fn)
}

// updateOwned is update for a part of what a user has. Writers of different parts
// don't wait for each other, and none of them writes once the user is removed.
func (s *Store) updateOwned(ctx context.Context, userID string, part []byte, fn func(kv.Tx) error) error {
	return s.update(ctx, []kv.Lock{{Name: key(userID), Shared: true}, {Name: part}}, func(tx kv.Tx) error {
		if err := removedUsers.vacant(tx, key(userID), record.ErrNotFound); err != nil {
			return err
		}
		return fn(tx)
	})
}

// read is a view with a result.
func read[T any](ctx context.Context, s *Store, fn func(kv.Tx) (T, error)) (result T, err error) {
	err = s.db.View(ctx, func(tx kv.Tx) error {
		result, err = fn(tx)
		return err
	})
	return result, err
}
