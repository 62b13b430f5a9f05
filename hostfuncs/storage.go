package hostfuncs

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

const (
	maxKeyBytes    = 1024
	maxValueBytes  = 4 << 20
	maxWrittenKeys = 10_000   // by one call to one scope
	maxWrittenSize = 16 << 20 // likewise
	entryOverhead  = 32       // what an entry counts for, beyond its key and value
)

// storage is one call's transaction, and its view of each scope.
type storage struct {
	tx          Tx
	own, shared scopeView
	records     sortedWrites // to the user's RecordsSpace
	version     int          // of the user's data; known once their scope is locked
}

// scopeView is a scope as one call sees it: the call's buffered writes laid over the stored data.
type scopeView struct {
	session *Session
	scope   Scope
	locked  bool
	writes  sortedWrites
	written int64 // the size of writes

	measured         bool
	size, storedSize int64 // the scope's size with writes applied, and without; known once it is measured
}

type scopeFunction func(*scopeView, context.Context, [][]byte) ([]byte, error)

func own(f scopeFunction) function {
	return func(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
		if err := s.openStorage(ctx); err != nil {
			return nil, err
		}
		reply, err := f(&s.storage.own, ctx, args)
		return reply, s.reported(err)
	}
}

func shared(f scopeFunction) function {
	return func(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
		if err := s.require("shared storage", Permissions{SharedStorage: true}, func(p Permissions) bool { return p.SharedStorage }); err != nil {
			return nil, err
		}
		if err := s.openStorage(ctx); err != nil {
			return nil, err
		}
		reply, err := f(&s.storage.shared, ctx, args)
		return reply, s.reported(err)
	}
}

// openStorage begins the call's transaction on first use, with no scope locked.
func (s *Session) openStorage(ctx context.Context) error {
	if s.storage != nil {
		return nil
	}
	tx, err := s.host.store.Lock(ctx, nil)
	if err != nil {
		return s.storeFailure(ctx, err)
	}
	s.storage = &storage{
		tx:     tx,
		own:    scopeView{session: s, scope: Scope{Namespace: s.host.namespace, UserID: s.call.Principal.UserID}},
		shared: scopeView{session: s, scope: Scope{Namespace: s.host.namespace, Shared: true}},
	}
	return nil
}

// locked makes f lock its scope until the call ends.
func locked(f scopeFunction) scopeFunction {
	return func(v *scopeView, ctx context.Context, args [][]byte) ([]byte, error) {
		if err := v.lock(ctx); err != nil {
			return nil, err
		}
		return f(v, ctx, args)
	}
}

// lock takes the user's scope before the shared one. A handler never runs twice, so a deadlock
// could not be retried, and in this order the holder of the shared scope waits for no lock.
func (v *scopeView) lock(ctx context.Context) error {
	if v.locked {
		return v.session.checkVersion(ctx)
	}
	storage := v.session.storage
	if v.scope.Shared {
		if err := storage.own.lock(ctx); err != nil {
			return err
		}
	}
	err := internalapi.AccountOf(ctx).Await(ctx, func() error {
		err := storage.tx.Lock(ctx, v.scope)
		v.locked = err == nil
		return err
	})
	if err != nil {
		return v.session.storeFailure(ctx, err)
	}
	return v.session.checkVersion(ctx)
}

// storeFailure gives the store's error to the operator only: it may name a path or a server.
func (s *Session) storeFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("waiting for storage: %w", ctx.Err())
	}
	if !s.log.storeFailed {
		s.log.storeFailed = true
		s.record(slog.LevelError, "plugin storage failed", "error", err)
	}
	return errorf(statusFailed, "storage is unavailable")
}

// Commit stores the call's writes durably, all or none. Call it once, and only
// if the handler succeeded.
func (s *Session) Commit(ctx context.Context) error {
	if s.storage == nil {
		return nil
	}
	data, err := s.dataChange(ctx)
	if err != nil {
		return err
	}
	var changes []Change
	if v := &s.storage.shared; len(v.writes) > 0 {
		changes = append(changes, Change{v.scope, v.writes, v.size})
	}
	if v := &s.storage.own; len(v.writes) > 0 || len(data.Writes) > 0 || len(s.storage.records) > 0 {
		changes = append(changes, Change{v.scope, v.writes, v.size})
	}
	if len(data.Writes) > 0 {
		changes = append(changes, data)
	}
	if len(s.storage.records) > 0 {
		changes = append(changes, Change{Scope: s.storage.own.space(RecordsSpace), Writes: s.storage.records})
	}
	if changes == nil {
		return nil
	}
	if err := s.storage.tx.Commit(ctx, changes); err != nil {
		return fmt.Errorf("committing storage: %w", err)
	}
	return nil
}

var errNoKey = errorf(statusNotFound, "the key is not in storage")

func (v *scopeView) get(ctx context.Context, args [][]byte) ([]byte, error) {
	current, _, err := v.lookup(ctx, args[0])
	if err == nil && current.Delete {
		err = errNoKey
	}
	return current.Value, err
}

func (v *scopeView) put(ctx context.Context, args [][]byte) ([]byte, error) {
	if len(args[1]) > maxValueBytes {
		return nil, errorf(statusLimit, "a value of %d bytes is over the limit of 4 MiB", len(args[1]))
	}
	return nil, v.write(ctx, args[0], Write{Value: bytes.Clone(args[1])})
}

func (v *scopeView) delete(ctx context.Context, args [][]byte) ([]byte, error) {
	return nil, v.write(ctx, args[0], Write{Delete: true})
}

// lookup gives the state of a key as a write (a deletion, if it is absent), and
// reports whether that write is the call's own.
func (v *scopeView) lookup(ctx context.Context, rawKey []byte) (current Write, buffered bool, err error) {
	if len(rawKey) == 0 || len(rawKey) > maxKeyBytes {
		return Write{}, false, errorf(statusInvalid, "a key has 1 to %d bytes, not %d", maxKeyBytes, len(rawKey))
	}
	key := string(rawKey)
	if i, found := v.writes.find(key); found {
		return v.writes[i], true, nil
	}
	value, found, err := v.session.storage.tx.Get(ctx, v.scope, key)
	if err != nil {
		return Write{}, false, v.session.storeFailure(ctx, err)
	}
	return Write{Key: key, Value: value, Delete: !found}, false, nil
}

// write buffers next under the key. A write that is refused changes nothing.
func (v *scopeView) write(ctx context.Context, key []byte, next Write) error {
	current, buffered, err := v.lookup(ctx, key)
	if err != nil || current.Delete && next.Delete {
		return err
	}
	next.Key = current.Key
	if err := v.measure(ctx); err != nil {
		return err
	}
	size := v.size
	if data := v.session.data; data != nil && !v.scope.Shared {
		size += min(data.Growth(), 0) // What /data gains may be a journal, so that is left to the commit.
	}
	growth := next.size() - current.size()
	written := v.written + next.size()
	if buffered {
		written -= current.size()
	}
	switch {
	case growth > 0 && size+growth > v.session.host.quota: // a scope over a lowered quota can still shrink
		return v.session.storageFull()
	case written > maxWrittenSize || !buffered && len(v.writes) == maxWrittenKeys:
		return errorf(statusLimit, "writes are over the limit of %d keys or 16 MiB a call", maxWrittenKeys)
	}
	if err := reserve(ctx, written-v.written); err != nil {
		return err
	}
	v.writes.set(next)
	v.size += growth
	v.written = written
	return nil
}

func (v *scopeView) measure(ctx context.Context) error {
	if v.measured {
		return nil
	}
	size, err := v.session.storage.tx.Size(ctx, v.scope)
	if err != nil {
		return v.session.storeFailure(ctx, err)
	}
	v.size, v.storedSize, v.measured = size, size, true
	return nil
}

func (s *Session) storageFull() error {
	text := fmt.Sprintf("%v: the quota is %d bytes", ErrStorageFull, s.host.quota)
	s.full = &statusError{status: statusLimit, text: text, kind: ErrStorageFull}
	return s.full
}

// StorageFull gives an ErrStorageFull if a write of the call's was refused for the quota, or else nil.
func (s *Session) StorageFull() error { return s.full }

// size is how much of the quota the key takes after the write.
func (w Write) size() int64 {
	if w.Delete {
		return 0
	}
	return int64(len(w.Key) + len(w.Value) + entryOverhead)
}
