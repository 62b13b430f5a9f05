package prepare

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

func TestAnAccessToTheFrameMayEndWithTheMemory(t *testing.T) {
	engine := newEngine(t, wazero.NewRuntimeConfig())
	defer engine.Close(t.Context())
	for width, names := range map[int]string{
		1: "i32.load8_s i32.load8_u i64.load8_s i64.load8_u i32.store8 i64.store8",
		2: "i32.load16_s i32.load16_u i64.load16_s i64.load16_u i32.store16 i64.store16",
		4: "i32.load f32.load i64.load32_s i64.load32_u i32.store f32.store i64.store32",
		8: "i64.load f64.load i64.store f64.store",
	} {
		for name := range strings.FieldsSeq(names) {
			const address = "offset=3 (i32.wrap_i64 (i64.add (i64.extend_i32_u (local.get 1)) (i64.const 40)))"
			code := fmt.Sprintf("(drop (%s %s))", name, address)
			if strings.Contains(name, "store") {
				code = fmt.Sprintf("(%s %s (local.get $%.3[1]s))", name, address)
			}
			module, err := instantiate(t.Context(), engine, wat.Module(t, `(module (memory 1) (global (mut i32) (i32.const 0)) (func (export "run")
				(local $i32 i32) (local i32) (local $i64 i64) (local $f32 f32) (local $f64 f64) (local.set 1 (global.get 0)) `+code+`))`))
			if err != nil {
				t.Fatal(err)
			}
			for past := range 2 {
				module.ExportedGlobal(Reserved + "global0").(api.MutableGlobal).Set(uint64(PageSize - 43 - width + past))
				if _, err := module.ExportedFunction("run").Call(t.Context()); (err != nil) != (past > 0) {
					t.Errorf("%s, %d bytes past the end: %v", name, past, err)
				}
			}
		}
	}
}

// With its run read again after each address, this would take minutes.
func TestAnAddressInTheFrameMayBeAValue(t *testing.T) {
	const store = `(i32.store (i32.wrap_i64 (i64.add (i64.extend_i32_u (local.get 1)) (i64.const 40)))
		(i32.wrap_i64 (i64.add (i64.extend_i32_u (local.get 1)) (i64.const 16))))`
	engine := newEngine(t, wazero.NewRuntimeConfigInterpreter())
	defer engine.Close(t.Context())
	module, err := instantiate(t.Context(), engine, wat.Module(t, `(module (memory 1) (global (mut i32) (i32.const 1000))
		(func (export "run") (result i32) (local i32 i32) (local.set 1 (global.get 0))
			(i32.store (local.get 1) (i32.const 7))`+strings.Repeat(store, 20_000)+`(i32.add (i32.load (i32.const 1000)) (i32.load (i32.const 1040)))))`))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := module.ExportedFunction("run").Call(t.Context()); err != nil || got[0] != 7+1016 {
		t.Errorf("got %v, %v", got, err)
	}
}
