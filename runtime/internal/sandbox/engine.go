// Package sandbox runs WebAssembly that nobody trusts, with clean memory for
// every call. It knows no plugin, user or HTTP: what a guest may ask for comes
// from the [Host] of each call.
//
// The life of a [Guest]:
//
//  1. [Engine.Start] prepares and compiles the module, or finds it in the cache,
//     and runs its start-up and its install export in a first instance.
//  2. [Guest.Ready] takes the snapshot of that instance.
//  3. [Guest.Call] takes an instance from the pool, or makes one from the snapshot,
//     and runs one export under a deadline and a memory limit.
//  4. The instance is reset to the snapshot and goes back to the pool. If it
//     trapped or left a file open, it is thrown away instead.
//
// A module with state that a reset would miss gets a new instance for every call.
package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"log/slog"
	"runtime"
	"sync"
	"time"

	extism "github.com/extism/go-sdk"

	"github.com/deerflow-wasm/deerflow/runtime/internal/linear"
	"github.com/deerflow-wasm/deerflow/runtime/internal/modcache"
)

// Options configure an Engine. Each has a default.
type Options struct {
	// CacheDir keeps compiled modules between runs. By default none are kept.
	CacheDir string
	// CompileTimeout bounds the compilation of one module. The default is two minutes.
	CompileTimeout time.Duration
	// CompileMemory bounds a trial compilation, in bytes. The default is 2 GiB.
	CompileMemory int64
	// IdleTimeout is how long an unused instance is kept. The default is a minute.
	IdleTimeout time.Duration
	// Functions are what guests may import from extism:host/user, beside the bulk copies.
	Functions []Function
	// Snapshot takes a snapshot of a memory. The default is the fastest way that the system has.
	Snapshot func([]byte) (linear.Snapshot, error)
	Logger   *slog.Logger
}

// Function is an import that takes Args blocks, and that Host.Call answers.
type Function struct {
	Name string
	Args int
}

// Engine compiles modules, and shares their code among guests.
type Engine struct {
	options   Options
	imports   []extism.HostFunction
	cache     *modcache.Cache // nil if there is none
	compilers chan struct{}   // one slot for each compilation under way
	loaders   chan struct{}   // and for each read from the cache, which a call may be waiting for

	mu      sync.Mutex
	modules map[[sha256.Size]byte]*module
}

// NewEngine makes an engine. It needs no closing beyond that of its guests.
// A cache that can't be used safely is logged, and left alone.
func NewEngine(o Options) *Engine {
	o.CompileTimeout = cmp.Or(o.CompileTimeout, 2*time.Minute)
	o.CompileMemory = cmp.Or(o.CompileMemory, 2<<30)
	o.IdleTimeout = cmp.Or(o.IdleTimeout, time.Minute)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	if o.Snapshot == nil {
		o.Snapshot = linear.Take
	}
	e := &Engine{
		options:   o,
		imports:   imports(o.Functions),
		compilers: make(chan struct{}, runtime.GOMAXPROCS(0)),
		loaders:   make(chan struct{}, runtime.GOMAXPROCS(0)),
		modules:   map[[sha256.Size]byte]*module{},
	}
	if o.CacheDir != "" {
		var err error
		e.cache, err = modcache.Open(o.CacheDir)
		e.warnOfCache(err)
	}
	return e
}

// acquire gives the compiled form of wasm, which the caller must release. Guests
// with the same bytes share one, so it is compiled once and closed by the last.
func (e *Engine) acquire(ctx context.Context, s source) (*module, error) {
	digest := s.digest
	e.mu.Lock()
	m := e.modules[digest]
	if m == nil {
		m = &module{digest: digest}
		e.modules[digest] = m
	}
	m.users++
	e.mu.Unlock()

	m.once.Do(func() { m.code, m.err = e.compile(ctx, s) })
	if m.err != nil {
		e.release(m)
		return nil, m.err
	}
	return m, nil
}

func (e *Engine) release(m *module) {
	e.mu.Lock()
	defer e.mu.Unlock()
	m.users--
	if m.users > 0 {
		return
	}
	delete(e.modules, m.digest)
	if m.code != nil {
		m.close()
	}
}

type module struct {
	digest [sha256.Size]byte
	users  int // guarded by Engine.mu
	once   sync.Once
	*code
	err error
}
