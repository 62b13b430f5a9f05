package hostfuncs

import (
	"context"
	"errors"
	"fmt"

	"github.com/deerflow-wasm/deerflow/internal/files/blockfs"
)

// Data is the call's /data: the user's folder, which lies in their scope and is committed with
// it. Asking for it takes the scope's lock. During start-up it is an empty folder that is not kept.
// Whatever it does later is bounded by the ctx of the first request.
func (s *Session) Data(ctx context.Context) (*blockfs.FS, error) {
	if s.data != nil {
		return s.data, nil
	}
	if s.call.Kind == kindInstall {
		s.data = blockfs.New(&scratch{ctx, s, "/data"})
		return s.data, nil
	}
	if err := s.openStorage(ctx); err != nil {
		return nil, err
	}
	if err := s.storage.own.lock(ctx); err != nil {
		return nil, err
	}
	s.data = blockfs.New(&storedFiles{scratch{ctx, s, "/data"}, s.storage.own.space(FilesSpace)})
	return s.data, nil
}

// Tmp is the call's /tmp, which starts empty and is not kept.
func (s *Session) Tmp(ctx context.Context) *blockfs.FS {
	if s.tmp == nil {
		s.tmp = blockfs.New(&scratch{ctx, s, "/tmp"})
	}
	return s.tmp
}

// maxScratch is the most that a folder which is not kept may hold.
const maxScratch = 64 << 20

// scratch is the backend of a folder that is not kept.
type scratch struct {
	ctx     context.Context
	session *Session
	path    string
}

func (*scratch) Get(string) ([]byte, error)              { return nil, nil }
func (*scratch) Scan(string, func(string, []byte)) error { return nil }
func (b *scratch) Room() (int64, error)                  { return b.limit(), nil }
func (b *scratch) Reserve(n int64) error                 { return b.session.reported(reserve(b.ctx, n)) }

// limit leaves room for a copy of all that the user has stored, which SQLite's VACUUM makes.
func (b *scratch) limit() int64 { return max(maxScratch, b.session.host.quota) }

func (b *scratch) Refused(err error) {
	text := fmt.Sprintf("%s is over the limit of %d bytes", b.path, b.limit())
	if errors.Is(err, blockfs.ErrTooManyChanges) {
		text = fmt.Sprintf("%s is over the limit of %d changed files and folders a call", b.path, blockfs.MaxChanged)
	}
	_ = b.session.reported(errorf(statusLimit, "%s", text))
}

// storedFiles is the backend of a user's folder.
type storedFiles struct {
	scratch
	scope Scope
}

func (v *scopeView) space(space Space) Scope {
	scope := v.scope
	scope.Space = space
	return scope
}

func (b *storedFiles) Get(key string) ([]byte, error) {
	value, found, err := b.session.storage.tx.Get(b.ctx, b.scope, key)
	if err != nil || !found {
		return nil, b.failure(err)
	}
	return value, nil
}

func (b *storedFiles) Scan(prefix string, yield func(string, []byte)) error {
	for after, count := "", maxScanEntries; count == maxScanEntries; {
		count = 0
		err := b.session.storage.tx.Scan(b.ctx, b.scope, prefix, after, maxScanEntries, func(key string, value []byte) bool {
			yield(key, value)
			after = key
			count++
			return true
		})
		if err != nil {
			return b.failure(err)
		}
	}
	return nil
}

// failure also keeps the call from committing. A guest that takes a file it could not read
// for a missing one would otherwise overwrite it.
func (b *storedFiles) failure(err error) error {
	if err == nil {
		return nil
	}
	b.session.dataFailure = err
	return b.session.storeFailure(b.ctx, err)
}

// Room lets a call hold one quota more than it may commit. Deleting rows takes a journal, and
// replacing a file takes a second one, so a user who had no room to spare could never free any.
func (b *storedFiles) Room() (int64, error) {
	own, quota := &b.session.storage.own, b.session.host.quota
	if err := own.measure(b.ctx); err != nil {
		return 0, err
	}
	return max(quota-own.size, 0) + max(quota, own.storedSize, minSpare), nil
}

// minSpare is that spare room under a small quota.
const minSpare = 1 << 20

func (b *storedFiles) Refused(err error) {
	switch {
	case errors.Is(err, blockfs.ErrFull):
		_ = b.session.reported(b.session.storageFull())
	case errors.Is(err, blockfs.ErrDamaged):
		_ = b.failure(err)
	default:
		b.scratch.Refused(err)
	}
}

// dataChange gives what the call wrote to /data, and adds its growth to the user's scope.
func (s *Session) dataChange(ctx context.Context) (Change, error) {
	if s.data == nil || s.dataFailure != nil {
		return Change{}, s.dataFailure
	}
	s.data.CloseAll()
	own := &s.storage.own
	change := Change{Scope: own.space(FilesSpace)}
	for _, c := range s.data.Changes() {
		change.Writes = append(change.Writes, Write{Key: c.Key, Value: c.Value, Delete: c.Value == nil})
	}
	if change.Writes == nil {
		return change, nil
	}
	if err := own.measure(ctx); err != nil {
		return Change{}, err
	}
	own.size += s.data.Growth()
	if own.size > s.host.quota && own.size > own.storedSize {
		return Change{}, s.reported(s.storageFull())
	}
	return change, nil
}
