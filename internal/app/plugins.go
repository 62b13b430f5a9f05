package app

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// plugins is what one reload leaves for the next.
type plugins struct {
	mu         sync.Mutex // held for a whole reload, so that the last to read the file is the last to load
	configFile string     // absolute
	extra      []runtime.Source
	failures   []*runtime.LoadError
	off        []string          // the names of the records that are switched off
	digests    map[string]string // the pin under which each serving version loaded, by name
}

// loadPlugins is the first load.
func (a *App) loadPlugins(ctx context.Context) error {
	a.plugins.configFile = filepath.Join(a.Config.Dir, filepath.Base(cmp.Or(a.options.ConfigPath, config.DefaultFile)))
	a.plugins.extra = a.options.Plugins
	a.plugins.mu.Lock()
	defer a.plugins.mu.Unlock()
	a.answerPeers() // first, so that a reload asked for during this load is not missed
	_, err := a.load(ctx, a.Config.PluginSet)
	return err
}

// Reload reads the configuration's plugins and trusted keys again, and every
// bundle. Unless it is nil, extra takes the place of Options.Plugins from now on.
// See runtime.Registry.Load for the results.
func (a *App) Reload(ctx context.Context, extra []runtime.Source) (failures []*runtime.LoadError, err error) {
	a.plugins.mu.Lock()
	defer a.plugins.mu.Unlock()
	defer func() { a.auditReload(ctx, failures, err) }()
	if extra != nil {
		a.plugins.extra = extra
	}
	var set config.PluginSet
	if _, err := os.Stat(a.plugins.configFile); !errors.Is(err, fs.ErrNotExist) || a.options.ConfigPath != "" {
		if set, err = config.LoadPlugins(a.plugins.configFile); err != nil {
			return nil, err
		}
	}
	return a.load(ctx, set)
}

func (a *App) load(ctx context.Context, set config.PluginSet) ([]*runtime.LoadError, error) {
	defer a.Changes.Announce(TopicPlugins, Everyone)
	defer a.wakeJobs()
	defer a.agents.clear()
	sources, claims := combine(set.Plugins, a.plugins.extra), &claims{store: a.Store, logger: a.Logger}
	for i := range sources {
		source := &sources[i]
		place := source.Path
		if i >= len(sources)-len(a.plugins.extra) { // the Path of a --dev build is new each time
			place, _ = filepath.Abs(source.Name)
		}
		source.TrustedKeys, source.Validate = set.TrustedKeys, claims.check(set.Origins[source.Name], place)
	}
	all := slices.Concat(sources, claims.checkOwn(a.options.OwnPlugins))
	for i, source := range all {
		all[i].Validate = func(ctx context.Context, p *runtime.Plugin) error {
			if err := a.checkModelGrant(p); err != nil || source.Validate == nil {
				return err
			}
			return source.Validate(ctx, p)
		}
	}
	failures, err := a.Registry.Load(a.supplyPython(ctx), all)
	a.plugins.failures = failures
	if err != nil {
		return failures, err
	}
	digests := map[string]string{}
	for _, source := range sources {
		digests[source.Name] = source.Digest
		if a.failure(source.Name) != nil {
			digests[source.Name] = a.plugins.digests[source.Name]
		}
	}
	a.plugins.digests, a.plugins.off = digests, set.Off
	claims.record(context.WithoutCancel(ctx), a.Registry.Plugins())
	a.warnOfIdleGuardrails()
	return failures, nil
}

func (a *App) failure(name string) error {
	for _, failure := range a.plugins.failures {
		if failure.Name == name {
			return failure.Err
		}
	}
	return nil
}

func (a *App) auditReload(ctx context.Context, failures []*runtime.LoadError, err error) {
	if err != nil {
		a.Logger.ErrorContext(ctx, "reload failed; nothing has changed", "audit", "reload", "error", err)
		return
	}
	var loaded, failed []string
	for _, p := range a.Registry.Plugins() {
		if a.failure(p.Name()) == nil {
			loaded = append(loaded, p.Name())
		}
	}
	for _, failure := range failures {
		failed = append(failed, failure.Name)
	}
	a.Logger.InfoContext(ctx, "plugins were reloaded", "audit", "reload", "loaded", loaded, "failed", failed)
}

// PluginState is how one plugin stands after the last load.
type PluginState struct {
	Name string `json:"name"`
	// Namespace, Version, Digest and Enabled are those of the version that serves.
	// With no Namespace, none does.
	Namespace string `json:"namespace,omitempty"`
	Version   string `json:"version,omitempty"`
	Digest    string `json:"digest,omitempty"`
	Enabled   bool   `json:"enabled,omitempty"`
	// Failure is why its latest version did not load.
	Failure string `json:"failure,omitempty"`
}

// PluginStates lists the plugins that serve, then those that failed and don't.
func (a *App) PluginStates() []PluginState {
	a.plugins.mu.Lock()
	defer a.plugins.mu.Unlock()
	var states []PluginState
	for _, p := range a.Registry.Plugins() {
		c := p.Contribution()
		states = append(states, PluginState{
			Name: p.Name(), Namespace: c.Namespace, Version: c.Version, Digest: a.plugins.digests[p.Name()], Enabled: c.Enabled,
		})
	}
	for _, failure := range a.plugins.failures {
		at := slices.IndexFunc(states, func(s PluginState) bool { return s.Name == failure.Name })
		if at < 0 {
			at, states = len(states), append(states, PluginState{Name: failure.Name})
		}
		states[at].Failure = failure.Err.Error()
	}
	return states
}

// PluginsSwitchedOff names the records of the configuration that are not loaded, since they have enabled: false.
func (a *App) PluginsSwitchedOff() []string {
	a.plugins.mu.Lock()
	defer a.plugins.mu.Unlock()
	return a.plugins.off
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
		source.TrustedUI, source.Digest, source.Namespace = records[at].TrustedUI, records[at].Digest, records[at].Namespace
		source.Required, source.RequireHooks = source.Required || records[at].Required, records[at].RequireHooks
		records = slices.Delete(records, at, at+1)
	}
	return append(records, extra...)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
