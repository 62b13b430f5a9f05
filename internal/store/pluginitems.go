package store

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// itemsSpace holds what the server keeps for a user of a plugin outside any call's commit, such as a token
// that it has refreshed. It has a lock of its own, so an item can change while a call holds the user's scope.
const itemsSpace hostfuncs.Space = "server"

const switchedOffItem = "off"

func itemsScope(c hostfuncs.Caller) []byte {
	return pluginScope(hostfuncs.Scope{Namespace: c.Namespace, UserID: c.UserID, Space: itemsSpace})
}

// PluginItem returns what the server keeps under a name for a user of a plugin, or nil.
func (s *Store) PluginItem(ctx context.Context, c hostfuncs.Caller, name string) ([]byte, error) {
	return read(ctx, s, func(tx kv.Tx) ([]byte, error) {
		value, _, err := tx.Get(pluginData, append(itemsScope(c), name...))
		return bytes.Clone(value), err
	})
}

// UpdatePluginItem atomically replaces that value, or deletes it if change gives nil. change may be
// called more than once. An item goes when its user, or its plugin's data, is removed.
func (s *Store) UpdatePluginItem(ctx context.Context, c hostfuncs.Caller, name string, change func(old []byte) ([]byte, error)) error {
	scope := itemsScope(c)
	k := append(bytes.Clone(scope), name...)
	return s.updateOwned(ctx, c.UserID, scope, func(tx *meter) error {
		value, _, err := tx.Get(pluginData, k)
		if err != nil {
			return err
		}
		if value, err = change(bytes.Clone(value)); err != nil {
			return err
		}
		if value == nil {
			return tx.Delete(pluginData, k)
		}
		return errors.Join(tx.Put(pluginData, k, value), pluginSizes.put(tx, scope, 0))
	})
}

// SwitchPlugin switches a plugin on or off for one user. It is on by default. While it is off, their queues have no turn.
func (s *Store) SwitchPlugin(ctx context.Context, c hostfuncs.Caller, on bool) error {
	scope := itemsScope(c)
	k := append(bytes.Clone(scope), switchedOffItem...)
	return s.updateQueues(ctx, c.UserID, scope, func(tx *meter) (sooner bool, err error) {
		if on {
			err = tx.Delete(pluginData, k)
		} else {
			err = errors.Join(tx.Put(pluginData, k, []byte("true")), pluginSizes.put(tx, scope, 0))
		}
		for _, kind := range hostfuncs.Queues() {
			moved, requeueErr := Queue{c, kind}.requeue(tx, nil)
			sooner, err = sooner || moved, errors.Join(err, requeueErr)
		}
		return sooner, err
	})
}

// SwitchedOff says which of some plugins a user has switched off, in one read. A user who has been removed has them
// all off, since their switches have gone and their last run has yet to end.
func (s *Store) SwitchedOff(ctx context.Context, userID string, namespaces ...string) (map[string]bool, error) {
	if len(namespaces) == 0 {
		return nil, nil
	}
	keys := make([][]byte, len(namespaces))
	for i, namespace := range namespaces {
		keys[i] = append(itemsScope(hostfuncs.Caller{Namespace: namespace, UserID: userID}), switchedOffItem...)
	}
	return read(ctx, s, func(tx kv.Tx) (map[string]bool, error) {
		off := map[string]bool{}
		if removed, err := tx.Has(kv.Table(removedUsers), key(userID)); removed || err != nil {
			for _, namespace := range namespaces {
				off[namespace] = true
			}
			return off, err
		}
		return off, tx.GetAll(pluginData, keys, func(i int, _ []byte) bool {
			off[namespaces[i]] = true
			return true
		})
	})
}

// LockPluginItem waits until the caller is the only one, on any node, to have locked an item.
// It keeps out only those who lock too, and holds no transaction, so it may be held through a request.
func (s *Store) LockPluginItem(ctx context.Context, c hostfuncs.Caller, name string) (unlock func(), err error) {
	scope := hostfuncs.Scope{Namespace: c.Namespace, UserID: c.UserID, Space: itemsSpace + "/" + hostfuncs.Space(name)}
	tx, err := s.PluginStorage().Lock(ctx, []hostfuncs.Scope{scope})
	if err != nil {
		return nil, err
	}
	return tx.Release, nil
}

// DropPluginItems deletes every user's items of the namespaces that match. It writes nothing if there are none.
func (s *Store) DropPluginItems(ctx context.Context, matches func(namespace string) bool) error {
	scopes, err := read(ctx, s, func(tx kv.Tx) (scopes [][]byte, err error) {
		err = tx.Scan(kv.Table(pluginSizes), kv.Range{}, func(k, _ []byte) bool {
			if parts := splitKey(k); len(parts) == 3 {
				if namespace, isItems := strings.CutSuffix(parts[2], "/"+string(itemsSpace)); isItems && matches(namespace) {
					scopes = append(scopes, bytes.Clone(k))
				}
			}
			return true
		})
		return scopes, err
	})
	if err != nil || len(scopes) == 0 {
		return err
	}
	return s.update(ctx, nil, func(tx kv.Tx) (err error) {
		for _, scope := range scopes {
			err = errors.Join(err, removePluginData(tx, scope))
		}
		return err
	})
}
