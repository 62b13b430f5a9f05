package sandbox

import (
	"errors"
	"testing"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

func TestAnEngineWhoseStackCannotBeMeasuredIsRefused(t *testing.T) {
	if err := Supported(); err != nil {
		t.Fatal(err)
	}
	engine := wazero.NewRuntime(t.Context())
	defer engine.Close(t.Context())
	module, err := engine.Instantiate(t.Context(), wat.Module(t, `(module (func (export "f")))`))
	if err != nil {
		t.Fatal(err)
	}
	f := module.ExportedFunction("f")
	type renamed struct {
		api.Function
		nativeStack []byte
	}
	type retyped struct {
		api.Function
		stack []uint64
	}
	type unused struct {
		api.Function
		stack []byte
	}
	for _, changed := range []api.Function{&renamed{f, []byte{0}}, &retyped{f, []uint64{0}}, &unused{f, nil}} {
		if _, err := newExport(changed); !errors.Is(err, errUnknownWazero) {
			t.Errorf("%T: got %v", changed, err)
		}
	}
}

// wazero falls back on its interpreter where it has no compiler.
func TestTheInterpreterNeedsNoMeasure(t *testing.T) {
	engine := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer engine.Close(t.Context())
	module, err := engine.Instantiate(t.Context(), wat.Module(t, `(module (func (export "f")))`))
	if err == nil {
		_, err = newExport(module.ExportedFunction("f"))
	}
	if err != nil {
		t.Error(err)
	}
}

func TestTheBodiesOfCompiledFunctionsAreFound(t *testing.T) {
	wasm := extism.WasmData{Data: wat.Module(t, `(module (func (export "f")))`)}
	plugin, err := extism.NewCompiledPlugin(t.Context(), extism.Manifest{Wasm: []extism.Wasm{wasm}}, extism.PluginConfig{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer plugin.Close(t.Context())
	if !dropBodies(plugin) || dropBodies(new(extism.CompiledPlugin)) {
		t.Error("dropBodies does not tell a compiled plugin from an empty one")
	}
}
