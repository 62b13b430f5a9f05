package store

import (
	"bytes"
	"context"
	"errors"

	bolt "go.etcd.io/bbolt"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/record"
)

const (
	pluginData  table[[]byte] = "plugin_data"  // scope, then the plugin's key → its value, not as JSON
	pluginSizes table[int64]  = "plugin_sizes" // by scope
)

// pluginScope starts with the owner, so that all of a user's data has one prefix.
func pluginScope(scope hostfuncs.Scope) []byte {
	if scope.Shared {
		return key("shared", "", scope.Namespace)
	}
	return key("user", scope.UserID, scope.Namespace)
}

// removePluginData deletes what every plugin keeps for a user.
func removePluginData(tx *bolt.Tx, userID string) error {
	owner := key("user", userID)
	return errors.Join(pluginData.remove(tx, owner), pluginSizes.remove(tx, owner))
}

// PluginStorage is the storage of plugins. One process holds the database, so
// its locks are in memory, and no transaction stays open while a guest runs.
func (s *Store) PluginStorage() hostfuncs.Store { return pluginStore{s} }

type pluginStore struct{ store *Store }

func (p pluginStore) Lock(ctx context.Context, scopes []hostfuncs.Scope) (hostfuncs.Tx, error) {
	if err := p.store.pluginLocks.Lock(ctx, scopes...); err != nil {
		return nil, err
	}
	return pluginTx{p.store, scopes}, nil
}

type pluginTx struct {
	store  *Store
	scopes []hostfuncs.Scope
}

func (p pluginTx) Release() { p.store.pluginLocks.Unlock(p.scopes...) }

func (p pluginTx) Get(ctx context.Context, scope hostfuncs.Scope, name string) (value []byte, found bool, err error) {
	want := append(pluginScope(scope), name...)
	err = p.store.view(ctx, func(tx *bolt.Tx) error {
		if b := tx.Bucket([]byte(pluginData)); b != nil {
			// A cursor tells an empty value from none.
			if k, stored := b.Cursor().Seek(want); bytes.Equal(k, want) {
				value, found = bytes.Clone(stored), true
			}
		}
		return nil
	})
	return value, found, err
}

func (p pluginTx) Scan(ctx context.Context, scope hostfuncs.Scope, prefix, after string, limit int, yield func(string, []byte) bool) error {
	base := string(pluginScope(scope))
	within := []byte(base + prefix)
	return p.store.view(ctx, func(tx *bolt.Tx) error {
		b := tx.Bucket([]byte(pluginData))
		if b == nil {
			return nil
		}
		c := b.Cursor()
		k, value := c.Seek([]byte(base + max(prefix, after+"\x00")))
		for ; limit > 0 && bytes.HasPrefix(k, within) && yield(string(k[len(base):]), value); limit-- {
			k, value = c.Next()
		}
		return nil
	})
}

func (p pluginTx) Size(ctx context.Context, scope hostfuncs.Scope) (int64, error) {
	size, err := read(ctx, p.store, func(tx *bolt.Tx) (int64, error) { return pluginSizes.get(tx, pluginScope(scope)) })
	if errors.Is(err, record.ErrNotFound) {
		return 0, nil
	}
	return size, err
}

func (p pluginTx) Commit(ctx context.Context, changes []hostfuncs.Change) error {
	return p.store.update(ctx, func(tx *bolt.Tx) error {
		data, err := tx.CreateBucketIfNotExists([]byte(pluginData))
		if err != nil {
			return err
		}
		for _, change := range changes {
			base := pluginScope(change.Scope)
			if err := errors.Join(pluginApply(data, string(base), change.Writes), pluginSizes.put(tx, base, change.Size)); err != nil {
				return err
			}
		}
		return nil
	})
}

func pluginApply(data *bolt.Bucket, base string, writes []hostfuncs.Write) (err error) {
	for _, w := range writes {
		if k := []byte(base + w.Key); w.Delete {
			err = data.Delete(k)
		} else {
			err = data.Put(k, w.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
