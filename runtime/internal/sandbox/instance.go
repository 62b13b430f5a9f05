package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/experimental/sysfs"

	"github.com/deerflow-wasm/deerflow/runtime/internal/linear"
	"github.com/deerflow-wasm/deerflow/runtime/internal/prepare"
)

// instance is one instantiation of a guest. It serves one call at a time.
type instance struct {
	guest   *Guest
	plugin  *extism.Plugin
	module  api.Module
	memory  linear.Memory
	kernel  linear.Memory
	globals []api.MutableGlobal
	thrown  api.Global // nil unless the module throws
	exports map[string]export
	call    *call // the one under way, or nil

	drewRandom, changedDescriptors, exited bool
	// spent means that wazero holds something of a call, which the guest's memory does not depend on.
	spent bool
}

// instantiate makes an instance in the state of the guest's snapshot. No code runs.
func (g *Guest) instantiate() (*instance, error) {
	return g.instantiateFrom(g.snapshot, g.globals)
}

// instantiateFrom leaves the globals as the module declares them, if it is given none.
func (g *Guest) instantiateFrom(snapshot linear.Snapshot, globals []uint64) (*instance, error) {
	memory, err := snapshot.NewMemory(int(g.config.Memory))
	if err != nil {
		return nil, err
	}
	in := &instance{guest: g, memory: memory, exports: map[string]export{}}
	if err := recovering(in.link); err != nil {
		in.close()
		return nil, err
	}
	in.setGlobals(globals)
	return in, nil
}

func (in *instance) link() (err error) {
	g := in.guest
	in.kernel, err = newKernelMemory()
	if err != nil {
		return err
	}
	mounts := wazero.NewFSConfig()
	for i, path := range g.config.Mounts {
		mounts = mounts.(sysfs.FSConfig).WithSysFSMount(&mount{instance: in, index: i}, path)
	}
	// wazero's own clocks, sleep and randomness are fakes.
	config := wazero.NewModuleConfig().WithFSConfig(mounts).
		WithWalltime(func() (int64, int32) { return in.call.walltime() }, 1000).
		WithNanotime(func() int64 { return in.call.monotonic() }, 1).WithRandSource(rand.Reader).
		WithNanosleep(func(nanoseconds int64) { in.call.sleep(nanoseconds) })

	memories := []experimental.LinearMemory{kernelMemory{in.kernel}, guestMemory{in}} // in the order that go-sdk asks
	ctx := experimental.WithMemoryAllocator(context.Background(),
		experimental.MemoryAllocatorFunc(func(_, _ uint64) (next experimental.LinearMemory) {
			next, memories = memories[0], memories[1:]
			return next
		}))
	in.plugin, err = g.module.plugin.Instance(ctx, extism.PluginInstanceConfig{ModuleConfig: config})
	if err != nil {
		return explainLink(err)
	}
	in.module, err = wazeroModule(in.plugin)
	if err != nil {
		return err
	}
	for _, name := range g.module.facts.Globals {
		in.globals = append(in.globals, in.module.ExportedGlobal(name).(api.MutableGlobal))
	}
	if g.module.facts.Throws {
		in.thrown = in.module.ExportedGlobal(prepare.ExportThrown)
	}
	return nil
}

// startUp runs what the module's toolchain expects to run first, and then install,
// whose output it gives.
func (in *instance) startUp(ctx context.Context, host Host) (installed []byte, err error) {
	g := in.guest
	ctx, cancel := context.WithTimeoutCause(ctx, g.config.Timeout, errSlowStart)
	defer cancel()

	constructors := "__wasm_call_ctors"
	if g.exports["_initialize"] != nil {
		constructors = "_initialize" // which runs them
	}
	steps := slices.DeleteFunc([]string{prepare.ExportStart, constructors, "hs_init", exportInstall},
		func(name string) bool { return g.exports[name] == nil })
	if g.config.Interpreter != nil {
		steps = []string{exportInstall}
	}
	for _, name := range steps {
		var input []byte
		if name == exportInstall {
			input = g.config.Install
		}
		result, err := in.run(ctx, name, input, host)
		switch {
		case err != nil && errors.Is(context.Cause(ctx), errSlowStart):
			return nil, fmt.Errorf("%s: %w of %s", name, errSlowStart, g.config.Timeout)
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, err)
		case in.exited:
			return nil, fmt.Errorf("%s: the module exited", name)
		case name != exportInstall:
		case result.Code != 0:
			return nil, fmt.Errorf("install returned %d: %s", result.Code, Excerpt(result.Error))
		default:
			installed = append([]byte{}, result.Output...)
		}
	}
	return installed, nil
}

var errSlowStart = errors.New("start-up is over the time limit")

// reset returns the instance to the snapshot, and reports whether that left
// nothing of the last call.
func (in *instance) reset() bool {
	if in.changedDescriptors || in.spent || in.exited {
		return false
	}
	grown := len(in.memory.Bytes()) != in.guest.snapshot.Size()
	if in.memory.Reset() != nil || grown && !in.announceMemory() {
		return false
	}
	in.setGlobals(in.guest.globals)
	return true
}

func (in *instance) setGlobals(values []uint64) {
	for i, value := range values {
		in.globals[i].Set(value)
	}
}

func (in *instance) close() {
	if in.plugin != nil {
		_ = in.plugin.Close(context.Background())
	}
	if in.kernel != nil {
		in.kernel.Close()
	}
	in.memory.Close()
}
