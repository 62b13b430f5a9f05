package hostfuncs

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/deerflow-wasm/deerflow/internal/contention/keylock"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

// NewMemoryStore returns a Store that lasts only as long as the process.
func NewMemoryStore() Store { return &memoryStore{} }

type memoryStore struct {
	internalapi.Seal
	locks  keylock.Locks[Scope]
	scopes sync.Map // Scope → *memoryScope, which the scope's lock guards
	// commits keeps a commit apart from the reads that hold no scope.
	commits sync.RWMutex
}

type memoryScope struct {
	entries sortedWrites
	size    int64
}

type memoryTx struct {
	internalapi.Seal
	store  *memoryStore
	scopes []Scope
}

func (m *memoryStore) Lock(ctx context.Context, scopes []Scope) (Tx, error) {
	if err := m.locks.Lock(ctx, scopes...); err != nil {
		return nil, err
	}
	return &memoryTx{store: m, scopes: slices.Clip(scopes)}, nil
}

func (tx *memoryTx) Lock(ctx context.Context, scope Scope) error {
	if err := tx.store.locks.Lock(ctx, scope); err != nil {
		return err
	}
	tx.scopes = append(tx.scopes, scope)
	return nil
}

func (tx *memoryTx) Release() { tx.store.locks.Unlock(tx.scopes...) }

func (tx *memoryTx) load(scope Scope) *memoryScope {
	if data, ok := tx.store.scopes.Load(scope); ok {
		return data.(*memoryScope)
	}
	return &memoryScope{}
}

func (tx *memoryTx) Get(_ context.Context, scope Scope, key string) ([]byte, bool, error) {
	tx.store.commits.RLock()
	defer tx.store.commits.RUnlock()
	entries := tx.load(scope).entries
	if i, found := entries.find(key); found {
		return entries[i].Value, true, nil
	}
	return nil, false, nil
}

func (tx *memoryTx) Scan(_ context.Context, scope Scope, prefix, after string, limit int, yield func(string, []byte) bool) error {
	tx.store.commits.RLock()
	defer tx.store.commits.RUnlock()
	for i, entry := range tx.load(scope).entries.within(prefix, after) {
		if i == limit || !yield(entry.Key, entry.Value) {
			break
		}
	}
	return nil
}

func (tx *memoryTx) Size(_ context.Context, scope Scope) (int64, error) {
	return tx.load(scope).size, nil
}

func (tx *memoryTx) Commit(_ context.Context, changes []Change) error {
	tx.store.commits.Lock()
	defer tx.store.commits.Unlock()
	for _, change := range changes {
		data := tx.load(change.Scope)
		for _, write := range change.Writes {
			if !write.Delete {
				data.entries.set(write)
			} else if i, found := data.entries.find(write.Key); found {
				data.entries = slices.Delete(data.entries, i, i+1)
			}
		}
		data.size = change.Size
		tx.store.scopes.Store(change.Scope, data)
	}
	return nil
}

// sortedWrites has at most one write for each key, in key order.
type sortedWrites []Write

func (w sortedWrites) find(key string) (int, bool) {
	return slices.BinarySearchFunc(w, key, func(write Write, key string) int { return strings.Compare(write.Key, key) })
}

func (w *sortedWrites) set(write Write) {
	if i, found := w.find(write.Key); found {
		(*w)[i] = write
	} else {
		*w = slices.Insert(*w, i, write)
	}
}

// within gives the writes whose keys have the prefix and sort after the key after.
func (w sortedWrites) within(prefix, after string) sortedWrites {
	start, _ := w.find(max(prefix, after+"\x00"))
	count, _ := slices.BinarySearchFunc(w[start:], prefix, func(write Write, prefix string) int {
		if strings.HasPrefix(write.Key, prefix) {
			return -1
		}
		return 1
	})
	return w[start : start+count]
}
