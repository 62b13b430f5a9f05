package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/postgres"
)

const (
	pluginData  kv.Table     = "plugin_data"  // scope, then the plugin's key → its value
	pluginSizes table[int64] = "plugin_sizes" // by scope
)

// pluginScope starts with the owner, so that all of a user's data has one prefix. A slash sets
// a keyspace apart, since no namespace has one.
func pluginScope(scope hostfuncs.Scope) []byte {
	if scope.Shared {
		return key("shared", "", scope.Namespace)
	}
	if scope.Space != "" {
		return key("user", scope.UserID, scope.Namespace+"/"+string(scope.Space))
	}
	return key("user", scope.UserID, scope.Namespace)
}

// removePluginData deletes the scopes that start with prefix.
func removePluginData(tx kv.Tx, prefix []byte) error {
	return errors.Join(tx.Clear(pluginData, prefix), pluginSizes.remove(tx, prefix))
}

// PluginStorage is the storage of plugins. No transaction stays open while a guest
// runs, and no connection is taken.
func (s *Store) PluginStorage() hostfuncs.Store { return pluginStore{store: s} }

type pluginStore struct {
	internalapi.Seal
	store *Store
}

func (p pluginStore) Lock(ctx context.Context, scopes []hostfuncs.Scope) (hostfuncs.Tx, error) {
	tx := &pluginTx{store: p.store}
	for _, scope := range scopes {
		if err := tx.Lock(ctx, scope); err != nil {
			tx.Release()
			return nil, err
		}
	}
	return tx, nil
}

type pluginTx struct {
	internalapi.Seal
	store  *Store
	scopes []hostfuncs.Scope
	leases []*postgres.Lease
}

// Lock waits among this process's calls first, so a node has one place in each of the
// cluster's queues, and the nodes take turns.
func (p *pluginTx) Lock(ctx context.Context, scope hostfuncs.Scope) error {
	if err := p.store.pluginLocks.Lock(ctx, scope); err != nil {
		return err
	}
	if err := p.lease(ctx, scope); err != nil {
		p.store.pluginLocks.Unlock(scope)
		return err
	}
	p.scopes = append(p.scopes, scope)
	return nil
}

func (p *pluginTx) lease(ctx context.Context, scope hostfuncs.Scope) error {
	if p.store.cluster == nil {
		return nil
	}
	lease, err := p.store.cluster.Await(ctx, pluginScope(scope))
	if err == nil {
		p.leases = append(p.leases, lease)
	}
	return err
}

func (p *pluginTx) Release() {
	for _, lease := range p.leases {
		lease.Release()
	}
	p.store.pluginLocks.Unlock(p.scopes...)
}

// view fails if a scope was lost meanwhile, since what it read may then be another call's work.
func (p *pluginTx) view(ctx context.Context, fn func(kv.Tx) error) error {
	err := p.store.db.View(ctx, fn)
	for _, lease := range p.leases {
		err = cmp.Or(err, context.Cause(lease.Life()))
	}
	return err
}

func (p *pluginTx) Get(ctx context.Context, scope hostfuncs.Scope, name string) (value []byte, found bool, err error) {
	err = p.view(ctx, func(tx kv.Tx) error {
		value, found, err = tx.Get(pluginData, append(pluginScope(scope), name...))
		value = bytes.Clone(value)
		return err
	})
	return value, found, err
}

func (p *pluginTx) Scan(ctx context.Context, scope hostfuncs.Scope, prefix, after string, limit int, yield func(string, []byte) bool) error {
	base := string(pluginScope(scope))
	within := kv.Range{Prefix: []byte(base + prefix), From: []byte(base + after + "\x00"), Limit: limit}
	return p.view(ctx, func(tx kv.Tx) error {
		return tx.Scan(pluginData, within, func(k, value []byte) bool { return yield(string(k[len(base):]), value) })
	})
}

func (p *pluginTx) Size(ctx context.Context, scope hostfuncs.Scope) (int64, error) {
	return read(ctx, p.store, func(tx kv.Tx) (int64, error) { return pluginSizes.getOrZero(tx, pluginScope(scope)) })
}

func (p *pluginTx) Commit(ctx context.Context, changes []hostfuncs.Change) error {
	for _, lease := range p.leases {
		ctx = lease.Guard(ctx)
	}
	own := p.scopes[0]
	hasRecords := false
	err := p.store.updateQueues(ctx, own.UserID, pluginScope(own), func(tx *meter) (sooner bool, err error) {
		for _, change := range changes {
			if change.Scope.Space == hostfuncs.RecordsSpace {
				hasRecords = true
				if sooner, err = indexRecords(tx, change.Scope, change.Writes); err != nil {
					return false, err
				}
			}
			if err := applyChange(tx, change); err != nil {
				return false, err
			}
		}
		return sooner, nil
	})
	if err == nil && hasRecords && p.store.onRecords != nil {
		p.store.onRecords(own.UserID)
	}
	return err
}

// OnRecords has changed called after each commit to a user's hostfuncs.Records. Call it before any plugin is.
func (s *Store) OnRecords(changed func(userID string)) { s.onRecords = changed }

func applyChange(tx *meter, change hostfuncs.Change) error {
	base := pluginScope(change.Scope)
	if !change.Scope.Shared {
		before, err := pluginSizes.getOrZero(tx, base)
		if err != nil {
			return err
		}
		tx.pluginsGrown += change.Size - before
	}
	return errors.Join(pluginApply(tx, string(base), change.Writes), pluginSizes.put(tx, base, change.Size))
}

func pluginApply(tx kv.Tx, base string, writes []hostfuncs.Write) (err error) {
	for _, w := range writes {
		if k := []byte(base + w.Key); w.Delete {
			err = tx.Delete(pluginData, k)
		} else {
			err = tx.Put(pluginData, k, w.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
