package javascript

import (
	"context"
	"encoding/binary"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// compute has calls, arithmetic, and objects with strings, in about equal parts.
const compute = `const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2));
__engine.serve(() => {
	let sum = fib(24);
	for (let i = 0; i < 150000; i++) sum = ((sum + i * 3) ^ (i >> 2)) | 0;
	const counts = new Map();
	for (let i = 0; i < 8000; i++) {
		const word = "w" + ((i * i) % 1003);
		counts.set(word, { word, n: (counts.get(word)?.n ?? 0) + 1 });
	}
	const rows = JSON.parse(JSON.stringify([...counts.values()])).sort((a, b) => (a.word < b.word ? -1 : 1));
	return sum + " " + rows.length;
}, () => {});`

// freeHost is for a script that asks for nothing.
type freeHost struct{ sandbox.Host }

func (freeHost) Reserve(context.Context, int64) error       { return nil }
func (freeHost) SharedMemory(context.Context) *atomic.Int64 { return nil }
func (freeHost) Log(slog.Level, []byte)                     {}
func (freeHost) Returned()                                  {}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// BenchmarkQuickJS runs one script in the sandbox, and in the same module as it is, with no deadline and no reset.
func BenchmarkQuickJS(b *testing.B) {
	guest := must(sandbox.NewEngine(sandbox.Options{}).Start(b.Context(), nil, sandbox.Config{
		Memory: 128 << 20, Timeout: time.Minute, InstallHost: func() sandbox.Host { return freeHost{} },
		Interpreter: must(Interpreter(map[string][]byte{Script: []byte(compute)})),
	}))
	defer guest.Close()
	must(0, guest.Ready(true))
	isolated := func() string { return string(must(guest.Call(b.Context(), "run", nil, freeHost{})).Output) }
	bare := onBareWazero(b)
	if isolated() != bare() {
		b.Fatalf("got %q, and bare %q", isolated(), bare())
	}
	guesttest.ByTurns(b, func() { isolated() }, func() { bare() })
}

func onBareWazero(b *testing.B) func() string {
	ctx := context.Background()
	engine := wazero.NewRuntime(ctx)
	b.Cleanup(func() { engine.Close(ctx) })
	wasi_snapshot_preview1.MustInstantiate(ctx, engine)
	var reply, output string
	request := func(_ context.Context, m api.Module, table, count uint32) uint64 {
		part := func(i uint32) string {
			span, _ := m.Memory().Read(table+8*i, 8)
			text, _ := m.Memory().Read(binary.LittleEndian.Uint32(span), binary.LittleEndian.Uint32(span[4:]))
			return string(text)
		}
		reply, output = map[string]string{"file": compute}[part(0)], part(count-1)
		return uint64(len(reply))
	}
	take := func(_ context.Context, m api.Module, into uint32) { m.Memory().WriteString(into, reply) }
	must(engine.NewHostModuleBuilder("host").NewFunctionBuilder().WithFunc(request).Export("call").
		NewFunctionBuilder().WithFunc(take).Export("take").Instantiate(ctx))
	invoke := must(engine.InstantiateWithConfig(ctx, must(module()), wazero.NewModuleConfig().WithStartFunctions("_initialize", "install"))).ExportedFunction("invoke")
	return func() string {
		must(invoke.Call(ctx))
		return output
	}
}
