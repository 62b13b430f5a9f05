package prepare

import (
	"context"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

// digester runs generated modules, whose output is one word that stands for all of their state.
type digester struct{ input, word uint64 }

func (d *digester) imports(host wazero.HostModuleBuilder) {
	host.NewFunctionBuilder().WithFunc(func(uint64) uint64 { return 0 }).Export("alloc")
	host.NewFunctionBuilder().WithFunc(func(_, word uint64) { d.word = word }).Export("store_u64")
	host.NewFunctionBuilder().WithFunc(func(_, _ uint64) {}).Export("output_set")
	host.NewFunctionBuilder().WithFunc(func() uint64 { return d.input }).Export("input_length")
}

// outcomes describes two runs in one instance. A trap ends them.
func (d *digester) outcomes(module api.Module) (all string) {
	defer module.Close(context.Background())
	run := module.ExportedFunction("run")
	for _, d.input = range []uint64{3, 0} {
		if _, err := run.Call(context.Background()); err != nil {
			trap, _, _ := strings.Cut(err.Error(), "\n")
			return all + trap
		}
		all += fmt.Sprint(d.word, " ")
	}
	return all
}

// The original runs in wazero's interpreter, and one prepared module in ten in its compiler. This needs
// no process for each module, as the sandbox's own test does, so -rapid.checks can be a million.
func TestGeneratedModulesAgreeWithTheInterpreter(t *testing.T) {
	ctx, interpreter := t.Context(), wazero.NewRuntimeConfigInterpreter()
	d := &digester{}
	original := wazero.NewRuntimeWithConfig(ctx, interpreter.WithCoreFeatures(api.CoreFeaturesV2|experimental.CoreFeaturesExceptionHandling))
	defer original.Close(ctx)
	host := original.NewHostModuleBuilder(ModuleEnv)
	d.imports(host)
	if _, err := host.Instantiate(ctx); err != nil {
		t.Fatal(err)
	}
	interpreted, compiled := newEngine(t, interpreter, d.imports), newEngine(t, wazero.NewRuntimeConfig(), d.imports)
	defer interpreted.Close(ctx)
	defer compiled.Close(ctx)

	modules, trapped := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		m := wat.Generate(t)
		wasm := wat.Module(t, m.Reference)
		reference, err := original.Instantiate(ctx, wasm)
		if err != nil {
			t.Fatal(err)
		}
		if m.Source != m.Reference {
			wasm = wat.Module(t, m.Source)
		}
		engine := interpreted
		if crc32.ChecksumIEEE(wasm)%10 == 0 {
			engine = compiled
		}
		rewritten, err := instantiate(ctx, engine, wasm)
		if err != nil {
			t.Fatal(err)
		}
		got, want := d.outcomes(rewritten), d.outcomes(reference)
		if got != want {
			t.Fatalf("got %s, want %s, from %s", got, want, m.Source)
		}
		modules++
		if strings.Contains(want, "error") {
			trapped++
		}
	})
	t.Logf("%d modules agreed, of which %d trapped", modules, trapped)
	if trapped == modules {
		t.Error("every module trapped, so no results were compared")
	}
}
