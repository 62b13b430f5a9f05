package store

import (
	"bytes"
	"context"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const pluginOwners table[record.PluginOwner] = "plugin_owners" // by namespace

// PluginOwner returns whose plugin a namespace's data belongs to.
func (s *Store) PluginOwner(ctx context.Context, namespace string) (record.PluginOwner, error) {
	return read(ctx, s, func(tx kv.Tx) (record.PluginOwner, error) { return pluginOwners.get(tx, key(namespace)) })
}

// SetPluginOwner records that, in place of any other.
func (s *Store) SetPluginOwner(ctx context.Context, namespace string, owner record.PluginOwner) error {
	return s.update(ctx, nil, func(tx kv.Tx) error { return pluginOwners.put(tx, key(namespace), owner) })
}

// HasPluginData reports whether a namespace has any key, a user's or shared.
func (s *Store) HasPluginData(ctx context.Context, namespace string) (bool, error) {
	return read(ctx, s, func(tx kv.Tx) (bool, error) {
		scopes, err := scopesOf(tx, namespace)
		for _, scope := range scopes {
			if found, err := holdsAny(tx, pluginData, scope); found || err != nil {
				return found, err
			}
		}
		return false, err
	})
}

// DropPluginData deletes all of a namespace's data, and its owner. Unload the plugin first.
func (s *Store) DropPluginData(ctx context.Context, namespace string) error {
	return s.update(ctx, nil, func(tx kv.Tx) error {
		scopes, err := scopesOf(tx, namespace)
		if err != nil {
			return err
		}
		for _, scope := range scopes {
			if err := removePluginData(tx, scope); err != nil {
				return err
			}
		}
		return pluginOwners.remove(tx, key(namespace))
	})
}

// scopesOf finds the scopes that a plugin has written: each has a size.
func scopesOf(tx kv.Tx, namespace string) (scopes [][]byte, err error) {
	err = tx.Scan(kv.Table(pluginSizes), kv.Range{}, func(k, _ []byte) bool {
		if parts := splitKey(k); len(parts) == 3 && strings.TrimSuffix(parts[2], filesSuffix) == namespace {
			scopes = append(scopes, bytes.Clone(k))
		}
		return true
	})
	return scopes, err
}
