package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// bundleFolders is the storage of `deerflow mcp` with no --data-dir: a data folder for each bundle,
// in the user's configuration folder. A folder is open only during a call that uses it, since
// a client starts one process for each of its windows.
type bundleFolders struct {
	internalapi.Seal
	// places has each bundle's absolute path, by namespace. It is complete before the first call.
	places map[string]string
}

// note records where the registry's plugins came from.
func (b *bundleFolders) note(registry *runtime.Registry) (err error) {
	b.places = map[string]string{}
	for _, plugin := range registry.Plugins() {
		b.places[plugin.Contribution().Namespace], err = filepath.Abs(plugin.Name())
		if err != nil {
			return err
		}
	}
	return nil
}

// folder depends on the bundle's path too, so that another bundle gets nothing by claiming its namespace.
func (b *bundleFolders) folder(namespace string) (string, error) {
	base, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w; choose a folder with --data-dir", err)
	}
	return filepath.Join(base, "deerflow", "mcp", fmt.Sprintf("%s-%.6x", namespace, sha256.Sum256([]byte(b.places[namespace])))), nil
}

func (b *bundleFolders) Lock(ctx context.Context, scopes []hostfuncs.Scope) (hostfuncs.Tx, error) {
	tx := &bundleTx{folders: b}
	for _, scope := range scopes {
		if err := tx.Lock(ctx, scope); err != nil {
			tx.Release()
			return nil, err
		}
	}
	return tx, nil
}

// bundleTx opens its folder when it first learns the namespace. All but a read comes after a Lock.
type bundleTx struct {
	hostfuncs.Tx
	folders *bundleFolders
	db      *store.Store
}

func (t *bundleTx) open(ctx context.Context, namespace string) error {
	if t.Tx != nil {
		return nil
	}
	dir, err := t.folders.folder(namespace)
	for err == nil && t.db == nil {
		t.db, err = store.Open(dir)
		if errors.Is(err, store.ErrLocked) {
			time.Sleep(20 * time.Millisecond)
			err = ctx.Err()
		}
	}
	if err == nil {
		t.Tx, err = t.db.PluginStorage().Lock(ctx, nil)
	}
	return err
}

func (t *bundleTx) Lock(ctx context.Context, scope hostfuncs.Scope) error {
	if err := t.open(ctx, scope.Namespace); err != nil {
		return err
	}
	return t.Tx.Lock(ctx, scope)
}

func (t *bundleTx) Get(ctx context.Context, scope hostfuncs.Scope, key string) ([]byte, bool, error) {
	if err := t.open(ctx, scope.Namespace); err != nil {
		return nil, false, err
	}
	return t.Tx.Get(ctx, scope, key)
}

func (t *bundleTx) Scan(ctx context.Context, scope hostfuncs.Scope, prefix, after string, limit int, yield func(key string, value []byte) bool) error {
	if err := t.open(ctx, scope.Namespace); err != nil {
		return err
	}
	return t.Tx.Scan(ctx, scope, prefix, after, limit, yield)
}

func (t *bundleTx) Release() {
	if t.Tx != nil {
		t.Tx.Release()
	}
	if t.db != nil {
		_ = t.db.Close() // What was committed is durable already.
	}
}
