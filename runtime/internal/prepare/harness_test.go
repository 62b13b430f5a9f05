package prepare

import (
	"context"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// newEngine knows no exceptions. It gives so little fuel that every way to the host is taken often.
func newEngine(t testing.TB, config wazero.RuntimeConfig, imports ...func(wazero.HostModuleBuilder)) wazero.Runtime {
	engine := wazero.NewRuntimeWithConfig(t.Context(), config)
	var ticks uint64
	tick := func(_ context.Context, stack []uint64) {
		ticks++
		stack[0] = ticks * 37 % 300
	}
	host := engine.NewHostModuleBuilder(ModuleOwnEnv)
	for _, add := range imports {
		add(host)
	}
	_, err := host.NewFunctionBuilder().
		WithGoFunction(api.GoFunc(tick), nil, []api.ValueType{api.ValueTypeI32}).Export(ImportTick).Instantiate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

// boundedMemory grows no further than the original's maximum.
type boundedMemory struct {
	bytes []byte
	most  uint64
}

func (*boundedMemory) Free() {}

func (m *boundedMemory) Reallocate(size uint64) []byte {
	if size > m.most {
		return nil
	}
	m.bytes = append(m.bytes, make([]byte, int(size)-len(m.bytes))...)
	return m.bytes
}

// instantiate prepares a module, and does the host's part: it bounds the memory, writes the data and runs the start function.
func instantiate(ctx context.Context, engine wazero.Runtime, wasm []byte) (api.Module, error) {
	prepared, err := Module(wasm)
	if err != nil {
		return nil, err
	}
	ctx = experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory {
		return &boundedMemory{[]byte{}, uint64(prepared.MaxPages) * PageSize}
	}))
	module, err := engine.InstantiateWithConfig(ctx, prepared.Wasm, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return nil, err
	}
	for _, segment := range prepared.Data {
		module.Memory().Write(segment.Offset, segment.Bytes)
	}
	if start := module.ExportedFunction(ExportStart); start != nil {
		if _, err := start.Call(ctx); err != nil {
			return nil, err
		}
	}
	return module, nil
}
