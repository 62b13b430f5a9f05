// Package store keeps everything durable but files in one bbolt database:
// accounts, threads, runs, checkpoints, memory and plugin data.
//
// A write is on disk when its method returns. One process at a time holds the
// database. No other package knows bbolt: each declares the methods it uses.
package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/keylock"
)

const (
	fileName = "deerflow.db"
	// format goes up when older programs could no longer use the file safely.
	format = 1
)

var (
	// ErrLocked means that another process holds the data folder.
	ErrLocked = errors.New("in use by another deerflow process")
	// ErrNewerFormat means that a later version of deerflow wrote the data.
	ErrNewerFormat = errors.New("written by a newer deerflow")

	metaBucket = []byte("meta")
	formatKey  = []byte("format")
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	db          *bolt.DB
	writes      writeQueue
	pluginLocks keylock.Locks[hostfuncs.Scope]
}

// Open opens the database in dir, creating both if need be. It does not wait
// for a folder that is held: the error then wraps ErrLocked.
func Open(dir string) (*Store, error) {
	db, err := openFile(dir)
	if err != nil {
		return nil, fmt.Errorf("data folder %s: %w", dir, err)
	}
	return &Store{db: db}, nil
}

func openFile(dir string) (*bolt.DB, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	db, err := bolt.Open(filepath.Join(dir, fileName), 0o600, &bolt.Options{
		Timeout:      time.Nanosecond, // one attempt at the lock; zero would wait for ever
		FreelistType: bolt.FreelistMapType,
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fileName, err)
	}
	if err := db.Update(checkFormat); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// checkFormat stamps a new file and refuses one that this program cannot read.
func checkFormat(tx *bolt.Tx) error {
	meta, err := tx.CreateBucketIfNotExists(metaBucket)
	if err != nil {
		return err
	}
	stamp := meta.Get(formatKey)
	if stamp == nil {
		return meta.Put(formatKey, []byte(strconv.Itoa(format)))
	}
	if found, err := strconv.Atoi(string(stamp)); err != nil || found > format {
		return fmt.Errorf("%w (format %s; this one reads up to %d): upgrade, or use another folder", ErrNewerFormat, stamp, format)
	}
	return nil
}

// Close waits for open transactions and releases the data folder.
func (s *Store) Close() error {
	return s.db.Close()
}

// view runs fn on a consistent snapshot. The bytes that fn reads are valid only
// until it returns.
func (s *Store) view(ctx context.Context, fn func(*bolt.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.db.View(fn)
}
