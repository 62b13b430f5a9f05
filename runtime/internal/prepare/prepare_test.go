package prepare

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wabin/leb128"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

func section(id byte, content ...byte) []byte {
	w := writer{id}
	w.vector(content)
	return w
}

// withBody gives a module with a memory, and one function of no parameters, whose body is as given.
func withBody(body ...byte) []byte {
	code := writer{1}
	code.vector(body)
	return slices.Concat([]byte(header), section(sectionType, 1, typeFunc, 0, 0), section(sectionFunction, 1, 0),
		section(sectionMemory, 1, 0, 1), section(sectionCode, code...))
}

func TestRefusalsNameTheirCause(t *testing.T) {
	text := func(fields string) []byte { return wat.Module(t, "(module "+fields+")") }
	claiming := func(id byte, count uint32) []byte {
		return append([]byte(header), section(id, leb128.EncodeUint32(count)...)...)
	}
	for _, test := range []struct {
		want string
		wasm []byte
	}{
		{"not a WebAssembly module", []byte("(module)")},
		{"component-model binary", []byte("\x00asm\x0d\x00\x01\x00")},
		{"GOOS=wasip1, not GOOS=js", text(`(import "gojs" "runtime.wasmExit" (func))`)},
		{`imports "puts" from "env"`, text(`(import "env" "puts" (func))`)},
		{"ends too early", withBody(0, opLoop)},
		{"code after its end", withBody(0, opEnd, opNop, opEnd)},
		{"repeated or out of order", append(withBody(0, opEnd), section(sectionType, 0)...)},
		{"outside its memory", text(`(memory 1) (data (i32.const 65535) "ab")`)},

		// What is added lies just past what the original has.
		{"names global 1", text(`(global (mut i32) (i32.const 0)) (func (global.set 1 (i32.const 1000000)))`)},
		{"names function 1", text(`(func (call 1))`)},
		{"names function 2", text(`(table 1 funcref) (elem (i32.const 0) 2) (func)`)},
		{"names local 1", text(`(func (local i32) (local.set 1 (i32.const 0)))`)},
		{"names label 1", text(`(func (br 1))`)},
		{"names type 1", withBody(0, opBlock, 1, opEnd, opEnd)},
		{"are reserved", text(`(func (export "deerflow:start"))`)},
		{"may import only from", text(`(import "extism:host/env" "deerflow:tick" (func (result i32)))`)},
		{"may import only from", text(`(import "deerflow:env" "alloc" (func))`)},

		{"instruction 0x12", withBody(0, 0x12, 0, opEnd)},                      // a tail call
		{"instruction 0xfe", withBody(0, 0xfe, 3, 0, opEnd)},                   // threads
		{"instruction 0xfd 256", withBody(0, prefixVector, 0x80, 0x02, opEnd)}, // relaxed SIMD
		{"more than 64 bits", text(`(tag (param i64 i32))`)},
		{"carries a reference", text(`(tag (param externref))`)},
		{"ref.is_null in a module that uses exnref", text(`(func (drop (ref.is_null (ref.null exn))))`)},
		{"reference type 0x69", text(`(table 1 exnref)`)},
		{"names tag 1", text(`(tag) (func (throw 1))`)},
		{"a catch is outside a try", withBody(0, opCatchAll, opEnd)},
		{"a delegate does not end", withBody(0, opBlock, typeEmpty, opDelegate, 0, opEnd)},
		{"a label that is not a catch", withBody(0, opRethrow, 0, opEnd)},
		{"shared or 64-bit memory", append([]byte(header), section(sectionMemory, 1, 3, 1, 1)...)},
		{"a second memory", text(`(memory 1) (memory 1)`)},

		{"bytes, and the limit is 67108864", make([]byte, 64<<20+1)},
		{"4294967295 functions, and the limit is 200000", claiming(sectionFunction, math.MaxUint32)},
		{"10001 function types", claiming(sectionType, 10_001)},
		{"1001 imports", claiming(sectionImport, 1001)},
		{"10001 globals", claiming(sectionGlobal, 10_001)},
		{"9 tables", claiming(sectionTable, 9)},
		{"4000000000 table elements", text(`(table 4000000000 funcref)`)},
		{"4294967295 locals in one function", withBody(1, 0xff, 0xff, 0xff, 0xff, 0x0f, typeI32, opEnd)},
		{"bytes in one function", withBody(make([]byte, 2<<20)...)},
		{"10001 nested blocks", withBody(append([]byte{0}, bytes.Repeat([]byte{opBlock, typeEmpty}, 10_001)...)...)},
		{"units of complexity", text(fmt.Sprintf("(func (local %s) %s)", strings.Repeat("i32 ", 5000), strings.Repeat("(block)", 5000)))},
	} {
		if _, err := Module(test.wasm); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

// wazero reads one byte of a vector opcode, so to it a padded v128.const is
// another instruction, and the constant's 16 bytes are code.
func TestLoopCannotHideInAPaddedInstruction(t *testing.T) {
	hidden := append([]byte{opLoop, typeEmpty, opBr, 0, opEnd}, bytes.Repeat([]byte{opNop}, 11)...)
	prepared, err := Module(withBody(slices.Concat([]byte{0, prefixVector, 0x80 | vectorConst, 0}, hidden, []byte{opDrop, opEnd})...))
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(prepared.Wasm, append([]byte{prefixVector, vectorConst}, hidden...)) {
		t.Errorf("the opcode is not in its shortest form: %x", prepared.Wasm)
	}
}

func TestOnlyCallsThatMayThrowAreChecked(t *testing.T) {
	prepared, err := Module(wat.Module(t, `(module (tag) (table 1 funcref)
		(func $quiet (param i32)) (func $throws (param i64) (throw 0)) (func $passesOn (call $throws (i64.const 0)))
		(func (call $quiet (i32.const 0)) (call_indirect (param i32) (i32.const 0) (i32.const 0)))
		(func (call $passesOn) (call_indirect (param i64) (i64.const 0) (i32.const 0))))`))
	if err != nil {
		t.Fatal(err)
	}
	const thrown = 1 // after the fuel
	if checks := bytes.Count(prepared.Wasm, []byte{opGlobalGet, thrown, opBrIf}); checks != 3 {
		t.Errorf("%d calls are checked, and 3 may throw", checks)
	}
}

func TestAPinnedModuleMayImportFromAnywhereButTheSandbox(t *testing.T) {
	if _, err := Pinned(wat.Module(t, `(module (import "host" "call" (func)))`)); err != nil {
		t.Error(err)
	}
	if _, err := Pinned(wat.Module(t, `(module (import "deerflow:env" "alloc" (func)))`)); err == nil {
		t.Error("it may import what the rewriter adds")
	}
}

func TestFunctionNamesFollowTheirFunctions(t *testing.T) {
	for names, want := range map[string]string{
		"\x01\x07\x01\x00\x04main": "\x01\x07\x01\x01\x04main",
		"\x01\x07\x09\x00\x04main": "", // It counts nine names, and is left out.
	} {
		prepared, err := Module(append(withBody(0, opEnd), section(sectionCustom, []byte("\x04name"+names)...)...))
		if err != nil {
			t.Fatal(err)
		}
		if _, got, _ := bytes.Cut(prepared.Wasm, []byte("\x04name")); string(got) != want {
			t.Errorf("%q became %q, want %q", names, got, want)
		}
	}
}

func TestSignedNumbersAgreeWithAnotherCodec(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64().Draw(t, "n")
		var w writer
		w.signed(n)
		if !bytes.Equal(w, leb128.EncodeInt64(n)) || (&reader{w}).signed(64) != n {
			t.Fatalf("wrote %x", w)
		}
		_, err := Module(withBody(slices.Concat([]byte{0, opI32Const}, w, []byte{opDrop, opEnd})...))
		if fits := n == int64(int32(n)); fits != (err == nil) {
			t.Fatalf("as an i32: %v", err)
		}
	})
}

// FuzzModule holds the rewriter to three things: it never crashes, its output is
// at most a constant factor larger, and what was valid before is valid after.
func FuzzModule(f *testing.F) {
	for _, name := range []string{"runaway", "greedy", "greedy_table", "smuggler", "smuggler_segment", "smuggler_global", "dice", "thrower"} {
		f.Add(wat.Guest(f, name))
	}
	f.Add(withBody(0, opEnd))
	validate := func(wasm []byte, features api.CoreFeatures) error {
		ctx := context.Background()
		engine := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter().WithDebugInfoEnabled(false).WithCoreFeatures(features))
		defer engine.Close(ctx)
		_, err := engine.CompileModule(ctx, wasm)
		return err
	}
	f.Fuzz(func(t *testing.T, wasm []byte) {
		prepared, err := Module(wasm)
		if err != nil {
			return
		}
		if len(prepared.Wasm) > 32*len(wasm)+256 {
			t.Errorf("%d bytes became %d", len(wasm), len(prepared.Wasm))
		}
		// wazero allocates whatever an unchecked name section claims, so it is not shown one.
		err = validate(prepared.Wasm, api.CoreFeaturesV2)
		if err != nil && !bytes.Contains(wasm, []byte("name")) && validate(wasm, api.CoreFeaturesV2|experimental.CoreFeaturesExceptionHandling) == nil {
			t.Errorf("a valid module became invalid: %v", err)
		}
	})
}
