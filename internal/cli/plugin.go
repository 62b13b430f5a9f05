package cli

import (
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func newPluginCommand() *cobra.Command {
	plugin := &cobra.Command{Use: "plugin", Short: "Build, check and try plugins"}
	plugin.AddCommand(newNewCommand(), newBuildCommand(), newTestCommand(), newValidateCommand(), newInspectCommand(), newCallCommand())
	return plugin
}

// newRegistry gives the server's own loader and sandbox, with no server. With
// nil storage, what plugins store is lost at Close.
func newRegistry(storage hostfuncs.Store, logger *slog.Logger) (*runtime.Registry, error) {
	return runtime.New(runtime.Options{CacheDir: userCacheDir(), Storage: storage, Logger: logger})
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
