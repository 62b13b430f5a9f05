package cli

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func newPluginCommand() *cobra.Command {
	plugin := &cobra.Command{Use: "plugin", Short: "Write, publish and install plugins"}
	group := func(id, title string, commands ...*cobra.Command) {
		plugin.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = id
			plugin.AddCommand(cmd)
		}
	}
	group("write", "Writing:", newNewCommand(), newBuildCommand(), newTestCommand(), newValidateCommand(), newInspectCommand(), newCallCommand())
	group("publish", "Publishing:", newPackCommand(), newKeygenCommand(), newSignCommand(), newPushCommand())
	group("manage", "On a server:", newInstallCommand(), newListCommand(), newEnableCommand(), newDisableCommand(), newRemoveCommand())
	return plugin
}

// newRegistry gives the server's own loader and sandbox, with no server. With
// nil storage, what plugins store is lost at Close.
func newRegistry(storage hostfuncs.Store, logger *slog.Logger) (*runtime.Registry, error) {
	return runtime.New(runtime.Options{CacheDir: userCacheDir(), Storage: storage, Logger: logger})
}

// tryPlugin loads one source as a server would, to learn what it declares and who
// signed it. The plugin is closed: it takes no calls.
func tryPlugin(ctx context.Context, source runtime.Source) (*runtime.Plugin, error) {
	registry, err := newRegistry(nil, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer registry.Close()
	if err := loadAll(ctx, registry, []runtime.Source{source}); err != nil {
		return nil, err
	}
	return registry.Plugins()[0], nil
}

// loadAll fails if any of the sources does.
func loadAll(ctx context.Context, registry *runtime.Registry, sources []runtime.Source) error {
	for i := range sources {
		sources[i].Required = true
	}
	failures, err := registry.Load(ctx, sources)
	if len(failures) > 0 {
		return failures[0]
	}
	return err
}

// userCacheDir saves an author from compiling a module at every command. It is
// empty, for no cache, where the user has no such folder or cannot write to it.
func userCacheDir() string {
	base, err := os.UserCacheDir()
	dir := filepath.Join(base, "deerflow", "compiled")
	if err != nil || os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}
