// Package runtime loads plugins, and runs their handlers in the sandbox.
//
// A [Registry] holds the set of loaded plugins. [Registry.Load] replaces that set
// in one step, and [Registry.Call] is the only way into a plugin: whoever calls,
// the same checks, limits and logging apply.
//
// A plugin with no grants cannot read another user's data, reach the network or
// the disk, or take the process down. It keeps nothing between calls except
// through storage.
//
// By default a registry keeps that storage in memory. The one inside a
// deerflow.Client or a server keeps it in the data folder or the database.
//
// A new module is compiled in a child process, where time and memory can be bounded. The
// child is the same executable, and exits while packages are being initialised, before main.
//
// The structs of this package, of bundle and of hostfuncs may gain fields, so
// write their literals with the fields' names.
package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// Options configure a Registry. The zero value works.
type Options struct {
	// CacheDir keeps compiled modules and what they declare. A later load then runs no code, and
	// a module is in memory only while it is in use. What is in the folder runs as native code,
	// so it is ignored, with a warning, if other users can write to it. By default nothing is cached.
	CacheDir string
	// Storage keeps plugins' data. The default is a new [hostfuncs.NewMemoryStore],
	// whose data is lost with the registry.
	Storage hostfuncs.Store
	// Services are the powers that a server provides, such as a model. By default there are none.
	Services hostfuncs.Services
	// Transport, if set, answers plugins' requests in place of the network, as in a
	// test. Hosts and secrets are still checked, but the address that it dials is not.
	Transport http.RoundTripper
	// Logger takes plugins' logs and failures. The default is slog.Default.
	Logger *slog.Logger
	// Budget is the memory that its calls share. The default is [DefaultBudget].
	Budget *Budget
	// Observe, if set, is told of each call to a handler that exists, as it ends.
	// It must be quick and safe for concurrent use.
	Observe func(call Call, took time.Duration, err error)
}

// Registry is a set of loaded plugins. It is safe for concurrent use.
type Registry struct {
	engine    *sandbox.Engine
	budget    *Budget
	storage   hostfuncs.Store
	services  hostfuncs.Services
	transport http.RoundTripper
	logger    *slog.Logger
	observe   func(Call, time.Duration, error)
	python    pythonKeeper
	residents residents

	changing sync.Mutex // held for the whole of a Load or a Close
	closed   bool
	retiring sync.WaitGroup

	mu      sync.RWMutex
	plugins []*Plugin // The slice is replaced whole, and never changed in place.
}

// New makes an empty registry, which the caller must close.
func New(o Options) (*Registry, error) {
	if err := sandbox.Supported(); err != nil {
		return nil, err
	}
	r := &Registry{
		budget: cmp.Or(o.Budget, DefaultBudget), storage: o.Storage, services: o.Services, transport: o.Transport,
		logger: cmp.Or(o.Logger, slog.Default()), observe: o.Observe,
	}
	r.residents = residents{most: r.budget.forCode(), idle: releaseAfter, starts: make(chan struct{}, maxLoads), loaded: map[*resident]bool{}}
	if r.storage == nil {
		r.storage = hostfuncs.NewMemoryStore()
	}
	r.engine = sandbox.NewEngine(sandbox.Options{CacheDir: o.CacheDir, Functions: sandboxFunctions(), Logger: r.logger})
	return r, nil
}

// maxLoads is how many sources are loaded at once, and how many are started for a first call.
const maxLoads = 16

// LoadError is why one source did not load.
type LoadError struct {
	// Name and Path are the source's.
	Name, Path string
	Err        error
}

func (e *LoadError) Error() string { return fmt.Sprintf("plugin %q: %v", e.Name, e.Err) }
func (e *LoadError) Unwrap() error { return e.Err }

// Load makes sources the registry's plugins, in one step. Calls under way finish
// on the versions that they started on.
//
// A source that fails leaves nothing behind: it is logged and listed in failures,
// and the plugin that had its name, if any, stays, unless its signer is no longer
// trusted. But if it is Required, or ctx ends, Load changes nothing and returns an error.
func (r *Registry) Load(ctx context.Context, sources []Source) (failures []*LoadError, err error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	if r.closed {
		return nil, errors.New("the registry is closed")
	}
	loaded, errs := make([]*Plugin, len(sources)), make([]error, len(sources))
	var loads errgroup.Group
	loads.SetLimit(maxLoads)
	for i, source := range sources {
		loads.Go(func() error {
			loaded[i], errs[i] = r.loadVerified(ctx, source)
			return nil
		})
	}
	_ = loads.Wait()
	r.python.settle()

	previous := r.Plugins()
	var next []*Plugin
	for i, source := range sources {
		if errs[i] == nil {
			errs[i] = conflict(next, loaded[i])
		}
		if errs[i] == nil {
			next = append(next, loaded[i])
			continue
		}
		failure := &LoadError{source.name(), source.Path, errs[i]}
		failures = append(failures, failure)
		if source.Required || source.RequireHooks {
			err = errors.Join(err, fmt.Errorf("required %w", failure))
			continue
		}
		if errors.Is(failure, pythonpack.ErrPreparing) {
			r.logger.Info("plugin is not loaded yet", "plugin", failure.Name, "because", failure.Err)
		} else {
			r.logger.Error("plugin failed to load", "plugin", failure.Name, "error", failure.Err)
		}
		old := slices.IndexFunc(previous, func(p *Plugin) bool { return p.name == failure.Name })
		if old >= 0 && source.trust(previous[old].signer) == nil && conflict(next, previous[old]) == nil {
			next = append(next, previous[old])
		}
	}
	err = cmp.Or(ctx.Err(), err)
	if err != nil {
		next = previous
	}
	r.replace(next, slices.Concat(previous, loaded))
	if len(sources) > 0 {
		// Compiling leaves several times more garbage than a plugin keeps, and an
		// idle server would hold on to it for minutes.
		r.retiring.Go(debug.FreeOSMemory)
	}
	return failures, err
}

func conflict(plugins []*Plugin, p *Plugin) error {
	for _, earlier := range plugins {
		if err := bundle.Conflict(earlier.contribution, p.contribution); err != nil {
			return err
		}
	}
	return nil
}

// replace serves next, and closes the rest of known as their calls end.
func (r *Registry) replace(next, known []*Plugin) {
	r.mu.Lock()
	r.plugins = next
	r.mu.Unlock()
	for _, p := range known {
		if p != nil && !slices.Contains(next, p) {
			r.retiring.Go(p.close)
		}
	}
}

// Plugins lists the plugins in the order of their sources, disabled ones too.
func (r *Registry) Plugins() []*Plugin {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clone(r.plugins)
}

// Plugin finds a plugin by its namespace.
func (r *Registry) Plugin(namespace string) (*Plugin, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	p := r.find(namespace)
	return p, p != nil
}

// use finds a plugin for a call. The plugin stays open until the caller calls p.calls.Done.
func (r *Registry) use(namespace string) *Plugin {
	r.mu.RLock()
	defer r.mu.RUnlock()
	p := r.find(namespace)
	if p != nil {
		p.calls.Add(1)
	}
	return p
}

func (r *Registry) find(namespace string) *Plugin {
	for _, p := range r.plugins {
		if p.contribution.Namespace == namespace {
			return p
		}
	}
	return nil
}

// Settle waits until no call is under way on a version that a Load has replaced
// or dropped. No Load starts meanwhile.
func (r *Registry) Settle() {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.retiring.Wait()
}

// Close unloads every plugin, and waits for the calls under way.
func (r *Registry) Close() error {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.closed = true
	r.replace(nil, r.Plugins())
	r.python.close()
	r.retiring.Wait()
	return nil
}
