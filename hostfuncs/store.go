package hostfuncs

import (
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

// ErrOutcomeUnknown means that a commit may or may not have been made.
var ErrOutcomeUnknown = errors.New("it is not known whether the writes were kept")

// ErrStorageFull means that a scope would be over its quota.
var ErrStorageFull = errors.New("storage is full")

// Scope is one keyspace of a plugin: a user's, or the one that its users share.
type Scope struct {
	// Namespace is the plugin's.
	Namespace string
	// UserID is the owner. It is empty in the shared scope.
	UserID string
	// Shared marks the shared scope.
	Shared bool
	// Space is empty for the plugin's own keys. Any other is never locked itself, and its Size is 0:
	// the lock and the size of the user's own scope cover it.
	Space Space
}

// Space names one of the keyspaces that a user has in a plugin.
type Space string

const (
	// FilesSpace holds the user's /data.
	FilesSpace Space = "data"
	// RecordsSpace holds what the host keeps for the user, such as jobs and settings. See [DueAt].
	RecordsSpace Space = "host"
)

// Store keeps the data of all plugins. It is safe for concurrent use. Limits,
// quotas and the buffering of writes are the session's work, not the store's.
//
// Store and [Tx] may gain methods, so only this module can implement them.
type Store interface {
	internalapi.Sealed

	// Lock waits for each scope in the order given, until ctx ends, and keeps
	// every other caller's lock out of them until the Tx is released. With no scope, it
	// does not wait. So that there is no deadlock, a user's scope comes before the shared one.
	Lock(ctx context.Context, scopes []Scope) (Tx, error)
}

// Tx holds the locks on one call's scopes. It lasts as long as a guest runs, so it
// must not hold up other scopes. One goroutine uses it at a time.
//
// Keys are byte strings of 1 to 1,024 bytes, ordered bytewise. A value may be empty.
type Tx interface {
	internalapi.Sealed

	// Lock adds a scope to those that are held. If it fails, the others stay held.
	Lock(ctx context.Context, scope Scope) error
	// Get returns a stored value, which the caller won't change. Get and Scan may be used on
	// a scope that is not held, and then give what was last committed.
	Get(ctx context.Context, scope Scope, key string) (value []byte, found bool, err error)
	// Scan calls yield, in order, for at most limit keys that have the prefix
	// and sort after the key after, until yield returns false. The value is
	// valid only during yield.
	Scan(ctx context.Context, scope Scope, prefix, after string, limit int, yield func(key string, value []byte) bool) error
	// Size returns the Size of the scope's last Change, or 0.
	Size(ctx context.Context, scope Scope) (int64, error)
	// Commit applies all of the changes durably, or none. It is called at most
	// once, and may keep the changes' values. If it fails, none was applied, unless
	// the error wraps ErrOutcomeUnknown.
	Commit(ctx context.Context, changes []Change) error
	// Release unlocks the scopes. It is called exactly once, last.
	Release()
}

// Change is what one call wrote to one scope.
type Change struct {
	Scope Scope
	// Writes are in key order, with one for each key.
	Writes []Write
	// Size is how much of its quota the scope uses after the writes.
	Size int64
}

// Write sets or deletes a key. The key of a deletion need not exist.
type Write struct {
	Key    string
	Value  []byte
	Delete bool
}
