// Package kv is what the store asks of a database: named tables of ordered keys,
// and transactions. Every record is encoded above it, once for all databases.
package kv

import "context"

// Table names a table. One that was never written is empty.
type Table string

// Checkpoints is the one table whose keys a database may take apart: each is a
// thread's name, then an eight-byte big-endian number that counts up from zero.
// It is cleared by whole threads.
const Checkpoints Table = "checkpoints"

// States is a table that grows at the end of each thread's keys, so a database may fill its pages well.
const States Table = "states"

// DB is an open database. It is safe for concurrent use. A failure of the disk or
// of the connection wraps record.ErrUnavailable, and mends when its cause does.
type DB interface {
	// View runs fn, whose reads each see all that was committed before them.
	View(ctx context.Context, fn func(Tx) error) error
	// Snapshot runs fn, for as long as it takes, on the database as it is at one moment.
	Snapshot(ctx context.Context, fn func(Tx) error) error
	// Update applies fn atomically and durably, while no writer has a lock that
	// conflicts. If fn fails, nothing is written. fn may run more than once: apart
	// from its Tx, it may only assign its results.
	//
	// ctx is checked only before the transaction starts, so a cancelled caller
	// knows whether it wrote.
	Update(ctx context.Context, locks []Lock, fn func(Tx) error) error
	// Ping reports whether the database is open for writes. It makes none.
	Ping(ctx context.Context) error
	Close() error
}

// Lock keeps writers of the same records apart. Locks are taken in the order given.
type Lock struct {
	Name   []byte
	Shared bool
}

// Tx is a transaction. The bytes that it gives are valid until it ends, and those
// given to it must not change until then. The error of a write may come from a
// later call, or from Update.
type Tx interface {
	Get(t Table, key []byte) (value []byte, found bool, err error)
	// Has is Get without the cost of the value.
	Has(t Table, key []byte) (bool, error)
	// Scan calls yield for each key in r, in order, until it returns false. yield
	// must not write to t.
	Scan(t Table, r Range, yield func(key, value []byte) bool) error
	// GetAll is Get for many keys at once. It calls yield, in the order of keys, for each
	// that is found, until it returns false.
	GetAll(t Table, keys [][]byte, yield func(index int, value []byte) bool) error
	// Size adds up the lengths of the keys that start with prefix, and of their values.
	Size(t Table, prefix []byte) (int64, error)
	Put(t Table, key, value []byte) error
	// Delete removes a key, which need not exist.
	Delete(t Table, key []byte) error
	// Clear removes every key that starts with prefix.
	Clear(t Table, prefix []byte) error
}

// Range is the keys that start with Prefix and are not before From.
type Range struct {
	Prefix, From []byte
	// Limit is the most keys to yield, or 0 for all.
	Limit int
}

// Start is the first key that r could hold.
func (r Range) Start() []byte {
	if string(r.From) > string(r.Prefix) {
		return r.From
	}
	return r.Prefix
}
