// Package builtin runs the guests that are embedded in the binary. Each is an
// ordinary plugin, with the namespace "deerflow.NAME" and only the grants that it
// is given here, in a registry of its own.
//
// A guest's tools are declared on the host's side, so an agent can offer them
// before the guest is compiled. Its handlers return {"text": ..., "error": bool}.
package builtin

import (
	"cmp"
	"compress/gzip"
	"context"
	"embed"
	"fmt"
	"io"
	"log/slog"
	goruntime "runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/contention/fair"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/runtime"
)

//go:embed dist
var dist embed.FS

// Options are what all guests have in common.
type Options struct {
	// DataDir holds the threads' files, and SkillsDir the skills.
	DataDir, SkillsDir string
	// HiddenSkills and BuiltinSkills are those of hostfuncs.Folders.
	HiddenSkills  func() []string
	BuiltinSkills func() string
	// CacheDir and Budget are those of runtime.Options.
	CacheDir string
	Budget   *runtime.Budget
	// FileQuota is the size of a thread's folder, in bytes, past which nothing is written there.
	FileQuota int64
	// Logger defaults to slog.Default.
	Logger *slog.Logger
	// Observe is that of runtime.Options.
	Observe func(call runtime.Call, took time.Duration, err error)
}

// WithDefaults fills in Logger.
func (o Options) WithDefaults() Options {
	o.Logger = cmp.Or(o.Logger, slog.Default())
	return o
}

// Memory is the budget, for work that a tool does outside a guest.
func (o Options) Memory() *fair.Pool { return (*fair.Pool)(cmp.Or(o.Budget, runtime.DefaultBudget)) }

// Files are the threads' files.
func (o Options) Files() threadfiles.Store {
	return threadfiles.Store{Dir: o.DataDir, Quota: o.FileQuota}
}

// Spec picks an embedded guest, and says what it may do.
type Spec struct {
	// Name is the guest's folder.
	Name   string
	Config map[string]any
	Grant  hostfuncs.Grant
	// Limits default to 256 MiB of memory, a minute, 64 calls at once and a result of 1 MiB.
	Limits runtime.Limits
	// Script, if set, gives the guest in place of an embedded module. Compiling is then
	// called with the context of each call that must wait for the interpreter to be compiled, and its result
	// when that wait ends.
	Script    func(context.Context) (*pythonpack.Script, error)
	Compiling func(context.Context) (done func())
	// Library, if set, is the guest in place of an embedded module.
	Library *internalapi.Library
	// Quiet, if set, is how long after its last call the guest is unloaded.
	Quiet time.Duration
}

// Guest is an embedded plugin. It is safe for concurrent use.
type Guest struct {
	options Options
	spec    Spec
	closed  context.Context
	close   context.CancelFunc

	mu    sync.Mutex
	load  *load // nil until it is needed
	calls int
	quiet *time.Timer // nil unless an unloading is due

	unloading sync.WaitGroup
}

// load is one attempt to compile and start the guest.
type load struct {
	done, compiling chan struct{}
	registry        *runtime.Registry
	err             error
}

// New does no work: the guest is compiled for its first call.
func New(o Options, s Spec) *Guest {
	s.Limits.Memory = cmp.Or(s.Limits.Memory, 256<<20)
	s.Limits.Timeout = cmp.Or(s.Limits.Timeout, time.Minute)
	s.Limits.Concurrency = cmp.Or(s.Limits.Concurrency, 64)
	s.Limits.Result = cmp.Or(s.Limits.Result, 1<<20)
	g := &Guest{options: o.WithDefaults(), spec: s}
	g.closed, g.close = context.WithCancel(context.Background())
	return g
}

// loading gives the attempt that succeeded or is under way, or else starts one: a
// failure, such as a compiler that was starved of time, is not for ever.
// The guest stays loaded until the caller calls release.
func (g *Guest) loading() *load {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.calls++
	g.stopTimer()
	if g.load != nil {
		return g.load
	}
	l := &load{done: make(chan struct{}), compiling: make(chan struct{})}
	g.load = l
	go func() {
		defer close(l.done)
		l.registry, l.err = g.start(sync.OnceFunc(func() { close(l.compiling) }))
		if l.err == nil || g.closed.Err() != nil {
			return
		}
		g.options.Logger.Error("built-in tools failed to load", "guest", g.spec.Name, "error", l.err)
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.load == l {
			g.load = nil
		}
	}()
	return l
}

func (g *Guest) stopTimer() {
	if g.quiet != nil {
		g.quiet.Stop()
		g.quiet = nil
	}
}

// release ends a call, and after the last one starts the quiet time.
func (g *Guest) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.calls--
	if g.calls > 0 || g.spec.Quiet == 0 || g.closed.Err() != nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(g.spec.Quiet, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if l := g.load; g.quiet == timer && l != nil {
			g.load, g.quiet = nil, nil
			g.unloading.Go(func() {
				_ = l.close() // A registry's Close does not fail.
				// wazero frees native code in a finalizer, which takes one collection to start and leaves garbage for another.
				goruntime.GC()
				debug.FreeOSMemory()
			})
		}
	})
	g.quiet = timer
}

func (l *load) close() error {
	<-l.done
	if l.registry == nil {
		return nil
	}
	return l.registry.Close()
}

func (g *Guest) start(compiling func()) (_ *runtime.Registry, err error) {
	if err := g.closed.Err(); err != nil {
		return nil, err
	}
	source := runtime.Source{Name: g.namespace(), Config: g.spec.Config, Grant: g.spec.Grant, Limits: g.spec.Limits, NoOwnFolders: true, Required: true}
	if g.spec.Library != nil {
		source.Module, source.Library = g.spec.Library.Module, g.spec.Library
	} else if g.spec.Script == nil {
		source.Module, err = Module(g.spec.Name)
	} else if source.Script, err = g.spec.Script(g.closed); err == nil {
		source.Script.Compiling = compiling
	}
	if err != nil {
		return nil, err
	}
	o := g.options
	registry, err := runtime.New(runtime.Options{
		CacheDir: o.CacheDir, Budget: o.Budget, Logger: o.Logger, Observe: o.Observe,
	})
	if err != nil {
		return nil, err
	}
	if _, err := registry.Load(g.closed, []runtime.Source{source}); err != nil {
		registry.Close()
		return nil, err
	}
	return registry, nil
}

func (g *Guest) namespace() string { return "deerflow." + g.spec.Name }

// Module gives an embedded guest's WebAssembly.
func Module(name string) ([]byte, error) {
	file, err := dist.Open("dist/" + name + ".wasm.gz")
	if err != nil {
		return nil, fmt.Errorf("%w; run task generate:tools", err)
	}
	defer file.Close()
	r, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// Close stops the calls and any compilation under way, and frees the guest.
func (g *Guest) Close() error {
	g.close()
	g.mu.Lock()
	l := g.load
	g.stopTimer()
	g.mu.Unlock()
	g.unloading.Wait()
	if l == nil {
		return nil
	}
	return l.close()
}
