package app

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/deerflow-wasm/deerflow/runtime"
)

// Reload reads the plugins from their files again, with extra in the place of
// Options.Plugins. See runtime.Registry.Load for the results.
func (a *App) Reload(ctx context.Context, extra []runtime.Source) ([]*runtime.LoadError, error) {
	defer a.agents.clear()
	return a.Registry.Load(ctx, append(combine(a.Config.Plugins, extra), a.options.OwnPlugins...))
}

// combine loads a plugin once if a record and the command line both name its
// folder: from the command line's build, with the record's settings.
func combine(records, extra []runtime.Source) []runtime.Source {
	records, extra = slices.Clone(records), slices.Clone(extra)
	for i := range extra {
		source := &extra[i]
		at := slices.IndexFunc(records, func(r runtime.Source) bool { return sameFile(r.Path, source.Name) })
		if at < 0 {
			continue
		}
		config := map[string]any{}
		maps.Copy(config, source.Config)
		maps.Copy(config, records[at].Config)
		source.Config, source.Grant, source.Limits = config, records[at].Grant, records[at].Limits
		source.TrustedUI = records[at].TrustedUI
		source.Required = source.Required || records[at].Required
		records = slices.Delete(records, at, at+1)
	}
	return append(records, extra...)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// plugins is what one reload leaves for the next.
type plugins struct {
	mu       sync.Mutex // held for a whole reload, so that the last to read the file is the last to load
	extra    []runtime.Source
	failures []*runtime.LoadError
}

func (a *App) loadPlugins(ctx context.Context) error {
	_, err := a.Reload(ctx, a.options.Plugins)
	return err
}
