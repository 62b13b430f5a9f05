// Package offline loads and packs bundles for the commands that run with no server.
package offline

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// NewRegistry gives the server's own loader and sandbox, with no server. With
// nil storage, what plugins store is lost at Close.
func NewRegistry(storage hostfuncs.Store, logger *slog.Logger) (*runtime.Registry, error) {
	return runtime.New(runtime.Options{CacheDir: CacheDir(), Storage: storage, Services: hostfuncs.Services{UserSecret: userSecret}, Logger: logger})
}

// Try loads one source as a server would, to learn what it declares and who
// signed it. The plugin is closed: it takes no calls.
func Try(ctx context.Context, source runtime.Source) (*runtime.Plugin, error) {
	registry, err := NewRegistry(nil, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer registry.Close()
	if err := LoadAll(ctx, registry, []runtime.Source{source}); err != nil {
		return nil, err
	}
	return registry.Plugins()[0], nil
}

// LoadAll fails if any of the sources does.
func LoadAll(ctx context.Context, registry *runtime.Registry, sources []runtime.Source) error {
	for i := range sources {
		sources[i].Required = true
	}
	failures, err := registry.Load(ctx, sources)
	if len(failures) > 0 {
		return failures[0]
	}
	return err
}

// CacheDir saves an author from compiling a module at every command. It is
// empty, for no cache, where the user has no such folder or cannot write to it.
func CacheDir() string {
	base, err := os.UserCacheDir()
	dir := filepath.Join(base, "deerflow", "compiled")
	if err != nil || os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}
