package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// StoredData describes what a namespace holds.
type StoredData struct {
	Exists bool `json:"exists"`
	// Version is that of the plugin that last served there, if it is known.
	Version string `json:"version,omitempty"`
	// DataVersion is the highest that any user's data has.
	DataVersion int `json:"data_version,omitempty"`
}

func storedData(ctx context.Context, db *store.Store, namespace string) (data StoredData, err error) {
	release, err := db.PluginRelease(ctx, namespace)
	if err != nil {
		return data, err
	}
	data.Version = release.Version
	if data.Exists, err = db.HasPluginData(ctx, namespace); err != nil {
		return data, err
	}
	// The users' own records decide, so that an upgrade which migrated nobody can be undone.
	users, err := db.Records(ctx, namespace)
	for _, records := range users {
		version, err := records.DataVersion(ctx)
		if err != nil {
			return data, err
		}
		data.DataVersion = max(data.DataVersion, version)
	}
	return data, err
}

// CheckDataVersion refuses a plugin that is older than some user's data.
func (d StoredData) CheckDataVersion(namespace string, dataVersion int) error {
	if d.DataVersion <= dataVersion {
		return nil
	}
	return fmt.Errorf("the stored data of %s has been migrated to data_version %d, and this version of the plugin knows only %d; "+
		"use a newer version, restore a backup from before the upgrade, or delete the data with `deerflow plugin remove %[1]s --purge`",
		namespace, d.DataVersion, dataVersion)
}

// endRemoved ends the jobs and webhooks of a plugin that has been removed. A server may have it until it reloads,
// and so gain more; the mark has those ended before any plugin serves in the namespace again.
func endRemoved(ctx context.Context, db *store.Store, namespace string) error {
	if err := db.ChangePluginRelease(ctx, namespace, func(r *record.PluginRelease) { r.Removed = true }); err != nil {
		return err
	}
	return endWork(ctx, db, namespace)
}

func endWork(ctx context.Context, db *store.Store, namespace string) error {
	users, err := db.Records(ctx, namespace)
	for _, records := range users {
		if err := records.End(ctx); err != nil && !errors.Is(err, record.ErrNotFound) { // That user has just been removed.
			return err
		}
	}
	return err
}

// checkRelease is asked before a plugin serves.
func checkRelease(ctx context.Context, db *store.Store, p *runtime.Plugin) error {
	c := p.Contribution()
	release, err := db.PluginRelease(ctx, c.Namespace)
	if err == nil && release.Removed {
		err = endWork(ctx, db, c.Namespace)
	}
	var data StoredData
	if err == nil && release.DataVersion > c.DataVersion {
		data, err = storedData(ctx, db, c.Namespace)
	}
	if err != nil {
		return fmt.Errorf("checking the data of %s: %w", c.Namespace, err)
	}
	return data.CheckDataVersion(c.Namespace, c.DataVersion)
}

// recordRelease notes a plugin that has come to serve. It writes only if that is news, so a server starts on a full disk.
func recordRelease(ctx context.Context, db *store.Store, p *runtime.Plugin) error {
	c := p.Contribution()
	serve := func(r *record.PluginRelease) {
		*r = record.PluginRelease{Version: c.Version, DataVersion: max(r.DataVersion, c.DataVersion)}
	}
	old, err := db.PluginRelease(ctx, c.Namespace)
	next := old
	if serve(&next); err != nil || next == old {
		return err
	}
	return db.ChangePluginRelease(ctx, c.Namespace, serve)
}
