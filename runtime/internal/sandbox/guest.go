package sandbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental/sys"

	"github.com/deerflow-wasm/deerflow/runtime/internal/linear"
	"github.com/deerflow-wasm/deerflow/runtime/internal/prepare"
)

// Host is what one call can reach outside the sandbox. The byte slices that it is
// given are the guest's: it may read them until it returns.
type Host interface {
	// Call answers the import Options.Functions[function].
	Call(ctx context.Context, function int, args [][]byte) (status byte, value []byte)
	// Log takes Extism's log, and at the end of a call what the guest printed.
	Log(level slog.Level, text []byte)
	// HTTP answers Extism's http_request, whose first argument is JSON.
	HTTP(ctx context.Context, request, body []byte) (status int, header map[string][]string, reply []byte)
	// Mount gives the file system for Config.Mounts[mount]. It is asked at first use.
	Mount(mount int) sys.FS
	// Returned is called when a handler has ended, while the files that it left open still are.
	Returned()
	// Reserve asks for n more bytes of the server's memory, and may wait for them. If it
	// fails, so does the guest's allocation. A negative n gives bytes back.
	Reserve(ctx context.Context, n int64) error
	// SharedMemory gives the count of bytes that the call holds together with others, to
	// which Config.Memory then applies. It is nil for a call that has its limit to itself.
	SharedMemory(ctx context.Context) *atomic.Int64
}

// Config describes one guest.
type Config struct {
	// Memory is the most bytes that one call may hold: its linear memory, Extism
	// blocks and vars, and a deep stack.
	Memory int64
	// Timeout bounds start-up with install. A call is bounded by its context.
	Timeout time.Duration
	// Instances is the most idle instances that are kept.
	Instances int
	// Values are what Extism's config_get reads.
	Values map[string]string
	// Mounts are the guest's paths of its preopened folders.
	Mounts []string
	// Install is the input of the install export, which runs if there is one.
	Install []byte
	// InstallHost gives the host for start-up and install. It is called for every
	// instance that runs them.
	InstallHost func() Host
	// Interpreter, if set, is the module, and Start is given none.
	Interpreter *Interpreter
	// SaveAs, if set, keeps the snapshot in the engine's cache, and a later Start runs no start-up.
	// It must stand for all that start-up depends on, besides the module and Install.
	SaveAs string
	// Base, if set, is a ready guest of the same module and engine, which is reset between calls.
	// Start-up then begins from its snapshot.
	Base *Guest
}

// Result is what an export returned.
type Result struct {
	// Code is the export's own result: 0 if it has none.
	Code int32
	// Output and Error are what the guest set as its output and its error.
	Output, Error []byte
}

// Guest is a started module. After Ready, it is safe for concurrent use.
type Guest struct {
	engine *Engine
	module *module
	config Config
	size   int64 // of the memory that a call starts with

	// A new instance starts from snapshot and globals. If the guest is reset, those
	// are taken after install. If not, they are the module's image and none, and
	// each instance starts up for itself.
	snapshot linear.Snapshot
	globals  []uint64
	// unresettable says why the guest is not reset, or is empty.
	unresettable string
	restored     bool // The snapshot is the cache's.

	first     *instance // between Start and Ready
	exports   map[string]api.FunctionDefinition
	installed []byte
	pool      pool
	retained  atomic.Int32
}

const exportInstall = "install"

// Start compiles wasm and runs its start-up and install. The caller must close the guest.
func (e *Engine) Start(ctx context.Context, wasm []byte, config Config) (*Guest, error) {
	return e.start(ctx, sourceOf(wasm, config.Interpreter), config)
}

func (e *Engine) start(ctx context.Context, s source, config Config) (*Guest, error) {
	m, err := e.acquire(ctx, s)
	if err != nil {
		return nil, err
	}
	g := &Guest{engine: e, module: m, config: config}
	if config.Base != nil {
		config.Base.Retain()
	}
	g.pool.open(config.Instances, e.options.IdleTimeout)
	if err := g.start(ctx); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *Guest) start(ctx context.Context) (err error) {
	size := int64(g.module.image.size)
	if g.config.Base != nil {
		size = g.config.Base.size
	}
	if size > g.config.Memory {
		return fmt.Errorf("module starts with %s of memory: %w", mebibytes(size), g.errMemoryLimit())
	}
	if !g.restore() {
		g.snapshot, g.globals, err = g.origin()
	}
	if err != nil {
		return err
	}
	g.first, err = g.instantiate()
	if err != nil {
		return err
	}
	g.exports = g.first.module.ExportedFunctionDefinitions()
	if g.exports[exportInstall] != nil {
		if err := g.CheckHandler(exportInstall); err != nil {
			return err
		}
	}
	if !g.restored {
		g.installed, err = g.first.startUp(ctx, g.config.InstallHost())
	}
	return err
}

// Installed is the output of install, or nil if the module has no such export.
func (g *Guest) Installed() []byte { return g.installed }

// CheckHandler says why an export can't be called, or gives nil.
func (g *Guest) CheckHandler(export string) error {
	if g.config.Interpreter != nil { // Its handlers are not exports.
		return nil
	}
	definition := g.exports[export]
	if definition == nil || export == prepare.ExportStart {
		return fmt.Errorf("the module exports no function %q", export)
	}
	if g.module.facts.MadeByGo && g.exports["_initialize"] == nil && export != "_start" {
		return errors.New("the module is a Go program, which exits before its exports can be called; " +
			"build it with -buildmode=c-shared, as `deerflow plugin build` does")
	}
	results := definition.ResultTypes()
	if len(definition.ParamTypes()) > 0 || len(results) > 0 && !slices.Equal(results, []api.ValueType{api.ValueTypeI32}) {
		return fmt.Errorf("the export %q must take no parameters, and return one i32 or nothing", export)
	}
	return nil
}

// Ready ends start-up, and lets calls begin. reseeds is the guest's word that it
// draws new randomness in every call, so that a snapshot won't repeat any.
func (g *Guest) Ready(reseeds bool) (err error) {
	first := g.first
	g.first, g.size = nil, int64(len(first.memory.Bytes()))
	switch {
	case g.module.facts.Unresettable != "":
		g.unresettable = g.module.facts.Unresettable
	case first.drewRandom && !reseeds:
		g.unresettable = `it draws random numbers as it starts, and does not declare "reseeds"`
	case first.changedDescriptors:
		g.unresettable = "it leaves a file open or changes a descriptor as it starts"
	}
	if g.unresettable != "" || g.restored {
		g.pool.put(first)
		return nil
	}

	image := g.snapshot // which must outlast first
	defer image.Close()
	defer first.close()
	g.snapshot, g.globals = nil, nil
	for _, global := range first.globals {
		g.globals = append(g.globals, global.Get())
	}
	if !g.save(first.memory.Bytes()) {
		g.snapshot, err = g.take(first.memory.Bytes())
	}
	return err
}

// Unresettable says why every call needs a new instance, which is slower. It is
// empty if instances are reset.
func (g *Guest) Unresettable() string { return g.unresettable }

// StartsWith is how many bytes a call reserves before its guest runs, besides its input.
func (g *Guest) StartsWith() int64 { return g.size + blockOverhead + reserveStep }

// Call runs an export that CheckHandler accepts. If ctx ends first, the error is
// ctx.Err(). The guest can't change input, and the result may be a part of it.
func (g *Guest) Call(ctx context.Context, export string, input []byte, host Host) (Result, error) {
	in := g.pool.take()
	if in == nil {
		var err error
		in, err = g.newInstance(ctx)
		if err != nil {
			return Result{}, err
		}
	}
	result, err := in.run(ctx, export, input, host)
	host.Returned()
	switch {
	case g.unresettable != "":
		in.close()
		g.pool.replenish(g.newInstance)
	case err == nil && in.reset():
		g.pool.put(in)
	default:
		in.close()
	}
	return result, err
}

func (g *Guest) newInstance(ctx context.Context) (*instance, error) {
	in, err := g.instantiate()
	if err != nil || g.unresettable == "" {
		return in, err
	}
	if _, err := in.startUp(ctx, g.config.InstallHost()); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

// Close frees the guest. No call may be under way.
func (g *Guest) Close() {
	if g.retained.Add(-1) >= 0 {
		return
	}
	g.pool.close()
	if g.first != nil {
		g.first.close()
	}
	if g.snapshot != nil {
		g.snapshot.Close()
	}
	if g.config.Base != nil {
		g.config.Base.Close()
	}
	g.engine.release(g.module)
}

// Footprint estimates the bytes that a ready guest holds between calls.
func (g *Guest) Footprint() int64 { return g.module.size + g.size }

// Idle counts the instances that are pooled.
func (g *Guest) Idle() int { return g.pool.size() }

func (g *Guest) errMemoryLimit() error {
	return fmt.Errorf("over the memory limit of %s; the operator can raise limits.memory", mebibytes(g.config.Memory))
}

func mebibytes(n int64) string { return fmt.Sprintf("%.4g MiB", float64(n)/(1<<20)) }
