package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
	"github.com/deerflow-wasm/deerflow/internal/author/watch"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// workbench keeps the bundles of `run --dev` in step with their files. Whatever
// fails, the version that last loaded goes on serving.
type workbench struct {
	// sources go by the paths that the author gave. Path is the latest good
	// build, and is empty until there is one.
	sources []runtime.Source
	scratch string // holds the builds, so that the author's folders stay clean
	watcher *watch.Watcher
	status  *app.Builds // for open pages
	logger  *slog.Logger
}

// newWorkbench starts watching at once, so that no edit during the first build is missed.
func newWorkbench(sources []runtime.Source, dataDir string, logger *slog.Logger) (*workbench, error) {
	w := &workbench{sources: sources, status: app.NewBuilds(), logger: logger}
	var paths []string
	for i := range sources {
		paths = append(paths, sources[i].Name)
		sources[i].Path, sources[i].GrantAsked = "", true
	}
	var err error
	if w.scratch, err = os.MkdirTemp("", "deerflow-dev-"); err != nil {
		return nil, err
	}
	if w.watcher, err = watch.New(paths, dataDir, w.scratch); err != nil {
		return nil, errors.Join(fmt.Errorf("watching for changes: %w", err), os.Remove(w.scratch))
	}
	return w, nil
}

func (w *workbench) close() {
	_ = w.watcher.Close()
	_ = os.RemoveAll(w.scratch)
}

func (w *workbench) buildAll(ctx context.Context) []runtime.Source {
	var builds sync.WaitGroup
	for i := range w.sources {
		builds.Go(func() { w.build(ctx, &w.sources[i]) })
	}
	builds.Wait()
	return w.built()
}

func (w *workbench) built() []runtime.Source {
	return slices.DeleteFunc(slices.Clone(w.sources), func(s runtime.Source) bool { return s.Path == "" })
}

// build reports whether there is a new version to load.
func (w *workbench) build(ctx context.Context, source *runtime.Source) bool {
	w.status.Begin(source.Name)
	if !guestbuild.IsSource(source.Name) {
		source.Path = source.Name
		return true
	}
	w.logger.Info("building", "source", source.Name)
	out, err := os.MkdirTemp(w.scratch, "")
	if err == nil {
		err = guestbuild.Bundle(ctx, source.Name, out)
	}
	if err != nil {
		_ = os.RemoveAll(out)
		if ctx.Err() == nil {
			// The compiler's lines stay as they are, for terminals that link them.
			w.logger.Error("build failed; it will be tried again at the next change", "source", source.Name)
			fmt.Fprintln(os.Stderr, err)
			w.status.Fail(source.Name, err)
		}
		return false
	}
	if source.Path != "" && source.Path != source.Name {
		_ = os.RemoveAll(source.Path)
	}
	source.Path = out
	return true
}

// watch reloads in the background until ctx ends or stop is called.
func (w *workbench) watch(ctx context.Context, a *app.App) (stop func()) {
	for _, source := range w.built() {
		w.reportLoad(a, source.Name)
	}
	ctx, cancel := context.WithCancel(ctx)
	var loop sync.WaitGroup
	loop.Go(func() {
		for {
			changed, err := w.watcher.Next(ctx)
			if err != nil {
				if ctx.Err() == nil {
					w.logger.Error("no longer watching for changes", "error", err)
				}
				return
			}
			w.reload(ctx, a, changed)
		}
	})
	return func() {
		cancel()
		loop.Wait()
	}
}

func (w *workbench) reload(ctx context.Context, a *app.App, changed []string) {
	var rebuilt []string
	for i := range w.sources {
		if source := &w.sources[i]; slices.Contains(changed, source.Name) && w.build(ctx, source) {
			rebuilt = append(rebuilt, source.Name)
		}
	}
	if rebuilt == nil {
		return
	}
	_, err := a.Reload(ctx, w.built()) // which logs its failures
	for _, name := range rebuilt {
		if err != nil {
			w.status.Fail(name, err)
		} else if w.reportLoad(a, name) {
			w.logger.Info("reloaded", "source", name)
		}
	}
}

// reportLoad tells the terminal and the open pages how a source's latest build has loaded, and returns whether it did.
func (w *workbench) reportLoad(a *app.App, name string) bool {
	for _, state := range a.PluginStates() {
		if state.Name == name && state.Failure != "" {
			w.status.Fail(name, errors.New(state.Failure))
			return false
		}
	}
	if plugin := pluginNamed(a.Registry, name); plugin != nil {
		c := plugin.Contribution()
		w.logger.Info("granted by --dev", "plugin", c.Namespace, "grant", plugin.Allowed().String())
	}
	w.status.Loaded(name)
	return true
}

func pluginNamed(registry *runtime.Registry, name string) *runtime.Plugin {
	for _, plugin := range registry.Plugins() {
		if plugin.Name() == name {
			return plugin
		}
	}
	return nil
}
