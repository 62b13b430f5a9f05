package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/author/offline"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// localUser is who a command acts as when it is not told.
const localUser = "local"

// serverFlags say where a deployment's configuration and data are.
type serverFlags struct {
	config  string
	dataDir string
}

// register adds the flags to a command, or to all of a group.
func (f *serverFlags) register(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVar(&f.config, "config", "", "configuration `FILE` (default config.yaml, if there is one)")
	cmd.PersistentFlags().StringVar(&f.dataDir, "data-dir", config.DefaultDataDir, "`DIR` that holds accounts, threads and plugin data")
}

// bundleSources gives what bundles named on the command line get: they are
// enabled, have no grants, and go by their paths.
func bundleSources(paths []string) []runtime.Source {
	var sources []runtime.Source
	for _, path := range paths {
		path = filepath.Clean(path)
		if !slices.ContainsFunc(sources, func(s runtime.Source) bool { return s.Name == path }) {
			sources = append(sources, runtime.Source{Name: path, Path: path, Config: map[string]any{"enabled": true}})
		}
	}
	return sources
}

// pluginConfigFlag is --plugin-config.
type pluginConfigFlag struct {
	file string
}

func (f *pluginConfigFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.file, "plugin-config", "", "YAML `FILE` with the config, grant and limits of one plugin record")
}

// sources is bundleSources under the file's record. The bundles stay enabled
// unless it says otherwise.
func (f *pluginConfigFlag) sources(paths []string) ([]runtime.Source, error) {
	sources := bundleSources(paths)
	if f.file == "" {
		return sources, nil
	}
	record, err := config.ReadPlugin(f.file)
	if err != nil {
		return nil, err
	}
	for i := range sources {
		maps.Copy(sources[i].Config, record.Config)
		sources[i].Grant, sources[i].Limits = record.Grant, record.Limits
	}
	return sources, nil
}

// callerFlags are those of a command that calls bundles with no server.
type callerFlags struct {
	pluginConfig pluginConfigFlag
	user         string
	dataDir      string
}

func (f *callerFlags) register(cmd *cobra.Command) {
	f.pluginConfig.register(cmd)
	cmd.Flags().StringVar(&f.user, "user", localUser, "`ID` of the user who calls")
	cmd.Flags().StringVar(&f.dataDir, "data-dir", "", "`DIR` that keeps the plugin's storage (default: nothing is kept)")
}

func (f *callerFlags) sources(paths []string) ([]runtime.Source, error) {
	if f.user == "" {
		return nil, usagef("--user must not be empty")
	}
	return f.pluginConfig.sources(paths)
}

// openRegistry gives an empty registry whose storage is that of --data-dir, if any.
func (f *callerFlags) openRegistry(otherwise hostfuncs.Store, logger *slog.Logger) (registry *runtime.Registry, closeAll func(), err error) {
	if f.dataDir == "" {
		registry, err = offline.NewRegistry(otherwise, logger)
		return registry, func() { registry.Close() }, err
	}
	db, err := store.Open(f.dataDir)
	if errors.Is(err, store.ErrLocked) {
		return nil, nil, fmt.Errorf("%w; stop it, call the plugin through it over HTTP, or choose another folder with --data-dir", err)
	} else if err != nil {
		return nil, nil, err
	}
	if registry, err = offline.NewRegistry(db.PluginStorage(), logger); err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	return registry, func() {
		registry.Close()
		db.Close()
	}, nil
}
