package store

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// Both are by namespace.
const (
	pluginOwners   table[record.PluginOwner]   = "plugin_owners"
	pluginReleases table[record.PluginRelease] = "plugin_releases"
)

// PluginOwner returns whose plugin a namespace's data belongs to.
func (s *Store) PluginOwner(ctx context.Context, namespace string) (record.PluginOwner, error) {
	return read(ctx, s, func(tx kv.Tx) (record.PluginOwner, error) { return pluginOwners.get(tx, key(namespace)) })
}

// SetPluginOwner records that, in place of any other.
func (s *Store) SetPluginOwner(ctx context.Context, namespace string, owner record.PluginOwner) error {
	return s.update(ctx, nil, func(tx kv.Tx) error { return pluginOwners.put(tx, key(namespace), owner) })
}

// PluginRelease returns what is known of the plugins that have had a namespace, which may be nothing.
func (s *Store) PluginRelease(ctx context.Context, namespace string) (record.PluginRelease, error) {
	return read(ctx, s, func(tx kv.Tx) (record.PluginRelease, error) { return pluginReleases.getOrZero(tx, key(namespace)) })
}

// ChangePluginRelease edits that atomically. change may be called more than once.
func (s *Store) ChangePluginRelease(ctx context.Context, namespace string, change func(*record.PluginRelease)) error {
	return s.update(ctx, []kv.Lock{{Name: key("release", "", namespace)}}, func(tx kv.Tx) error {
		release, err := pluginReleases.getOrZero(tx, key(namespace))
		if err != nil {
			return err
		}
		change(&release)
		return pluginReleases.put(tx, key(namespace), release)
	})
}

// Records gives those of each user who has any in a namespace.
func (s *Store) Records(ctx context.Context, namespace string) (all []hostfuncs.Records, err error) {
	scopes, err := read(ctx, s, func(tx kv.Tx) ([][]byte, error) { return scopesOf(tx, namespace) })
	for _, userID := range usersWithRecords(scopes, namespace) {
		all = append(all, hostfuncs.StoredRecords(s.PluginStorage(), hostfuncs.Caller{Namespace: namespace, UserID: userID}))
	}
	return all, err
}

func usersWithRecords(scopes [][]byte, namespace string) (userIDs []string) {
	for _, scope := range scopes {
		if parts := splitKey(scope); parts[2] == namespace+"/"+string(hostfuncs.RecordsSpace) {
			userIDs = append(userIDs, parts[1])
		}
	}
	return userIDs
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
		for _, userID := range usersWithRecords(scopes, namespace) {
			if err := removeQueues(tx, key(userID, namespace)); err != nil {
				return err
			}
		}
		return errors.Join(pluginOwners.remove(tx, key(namespace)), pluginReleases.remove(tx, key(namespace)))
	})
}

// scopesOf finds the scopes that a plugin has written: each has a size.
func scopesOf(tx kv.Tx, namespace string) (scopes [][]byte, err error) {
	err = tx.Scan(kv.Table(pluginSizes), kv.Range{}, func(k, _ []byte) bool {
		if parts := splitKey(k); len(parts) == 3 && strings.HasPrefix(parts[2]+"/", namespace+"/") {
			scopes = append(scopes, bytes.Clone(k))
		}
		return true
	})
	return scopes, err
}
