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
	"log/slog"
	"sync"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/contention/keylock"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/postgres"
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	db          kv.DB
	cluster     *postgres.DB // db again, if it is PostgreSQL
	dir         string       // the data folder
	format      int
	logger      *slog.Logger
	holds       holds
	health      health
	delays      delays
	unsavedUse  unsavedUse
	pluginLocks keylock.Locks[hostfuncs.Scope]
	sooner      chan struct{}
	onRecords   func(userID string)

	quota     quota
	freeSpace func(dir string) (int64, error)
	claims    sync.Map // the IDs of those that are open
	measuring keylock.Locks[agent.ThreadKey]
}

// Close waits for open transactions and releases the database.
func (s *Store) Close() error {
	s.closeUse()
	return s.db.Close()
}

func (s *Store) update(ctx context.Context, locks []kv.Lock, fn func(kv.Tx) error) error {
	return s.health.note(s.db.Update(ctx, locks, fn))
}

// read is a view with a result.
func read[T any](ctx context.Context, s *Store, fn func(kv.Tx) (T, error)) (result T, err error) {
	err = s.db.View(ctx, func(tx kv.Tx) error {
		result, err = fn(tx)
		return err
	})
	return result, err
}
