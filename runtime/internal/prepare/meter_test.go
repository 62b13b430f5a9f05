package prepare

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

const plenty = 1 << 30

// meter runs a module's export "run" with fuel to spare. The module may import "mark", to note what has been spent so far.
func meter(t interface{ Fatal(...any) }, wasm []byte) (module api.Module, spent, marked int) {
	return meterFrom(t, wasm, plenty)
}

func meterFrom(t interface{ Fatal(...any) }, wasm []byte, fuel uint64) (module api.Module, spent, marked int) {
	ctx := context.Background()
	used := func(m api.Module) int { return plenty - int(uint32(m.ExportedGlobal(Reserved+"fuel").Get())) }
	engine := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	_, err := engine.NewHostModuleBuilder(ModuleOwnEnv).NewFunctionBuilder().WithFunc(func() int32 { return plenty }).Export(ImportTick).
		NewFunctionBuilder().WithFunc(func(_ context.Context, m api.Module) { marked = used(m) }).Export("mark").Instantiate(ctx)
	if err == nil {
		module, err = instantiate(ctx, engine, wasm)
	}
	if err == nil {
		module.ExportedGlobal(Reserved + "fuel").(api.MutableGlobal).Set(fuel)
		_, err = module.ExportedFunction("run").Call(ctx)
	}
	if err != nil {
		t.Fatal(err)
	}
	return module, used(module), marked
}

// work is so many bytes of code, which add that number to the global $done.
func work(bytes int) string {
	return fmt.Sprintf("%s (global.set $done (i32.add (global.get $done) (i32.const %d)))", strings.Repeat("(nop)", bytes), bytes)
}

// flow draws statements that branch every way, within so many blocks. Each branch takes one of a few turns, so they end.
func flow(t *rapid.T, blocks int) (code string) {
	const turn = "(i32.gt_s (local.tee $turns (i32.sub (local.get $turns) (i32.const 1))) (i32.const 0))"
	label := func() int { return rapid.IntRange(0, blocks).Draw(t, "label") }
	inner := func() string { return flow(t, blocks+1) }
	for range rapid.IntRange(1, 4).Draw(t, "statements") {
		bit := fmt.Sprintf("(i32.and (local.get $turns) (i32.const %d))", rapid.IntRange(0, 7).Draw(t, "bit"))
		switch kind := rapid.IntRange(0, 8).Draw(t, "kind"); {
		case kind == 0:
			code += fmt.Sprintf("(br_if %d (i32.and %s %s))", label(), turn, bit)
		case kind == 1:
			code += fmt.Sprintf("(if %s (then (br_table %d %d %s)))", turn, label()+1, label()+1, bit)
		case kind == 2:
			code += fmt.Sprintf("(if (i32.and %s %s) (then %s %s))", turn, bit, work(rapid.IntRange(0, 3000).Draw(t, "work")),
				rapid.SampledFrom([]string{"(throw 0)", fmt.Sprintf("(br %d)", label()+1)}).Draw(t, "leave"))
		case kind == 3 && blocks < 4:
			code += fmt.Sprintf("(if %s (then %s) (else %s))", bit, inner(), inner())
		case kind == 4 && blocks < 4:
			code += fmt.Sprintf("(try (do %s) (catch_all %s))", inner(), inner())
		case kind == 7 && blocks < 3:
			code += "(block (try_table (catch 1 0) (catch_all 0) " + flow(t, blocks+2) + "))"
		case kind == 5 && blocks < 4:
			code += "(block " + inner() + ")"
		case kind == 6 && blocks < 4:
			code += fmt.Sprintf("(loop %s (br_if 0 %s))", inner(), turn)
		default:
			code += work(rapid.IntRange(0, 3000).Draw(t, "work"))
		}
	}
	return code
}

const counting = `(import "extism:host/env" "mark" (func $mark)) (tag) (tag) (global $done (mut i32) (i32.const 0))`

func TestNoCodeRunsThatWasNotPaidFor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := fmt.Sprintf(`(module %s (func (export "run") (local $turns i32) (local.set $turns (i32.const 40)) %s))`, counting, flow(t, 0))
		module, spent, _ := meter(t, wat.Module(t, source))
		if done := int(module.ExportedGlobal(Reserved + "global0").Get()); spent < done {
			t.Fatalf("%d bytes ran for %d of fuel", done, spent)
		}
	})
}

func TestACatchMayBranchToALoop(t *testing.T) {
	module, spent, _ := meter(t, wat.Module(t, fmt.Sprintf(`(module %s (func (export "run")
		(block (loop (try_table (catch 1 1) (catch 0 0) %s (if (i32.lt_u (global.get $done) (i32.const 10000)) (then (throw 0))))))))`, counting, work(1000))))
	if done := int(module.ExportedGlobal(Reserved + "global0").Get()); done != 10_000 || spent < done {
		t.Errorf("%d bytes ran for %d of fuel", done, spent)
	}
}

func TestADeepStackPaysAsItUnwinds(t *testing.T) {
	const frames, tail = 100, freeReturn
	call := "(call $down (i32.sub (local.get 0) (i32.const 1)))"
	for _, body := range []string{
		call + work(tail), call + work(tail) + "(return)", call + work(tail) + "(br_if 0 (i32.const 1)) (unreachable)",
		"(try (do " + call + "(throw 0)) (catch_all " + work(tail) + "(throw 0)))",
		"(loop (if (i32.eqz (local.get 0)) (then " + work(tail) + "(return)))" + call + "(local.set 0 (i32.const 0)) (br 0))",
	} {
		_, spent, atBottom := meter(t, wat.Module(t, fmt.Sprintf(`(module %s
			(func $down (param i32) (if (i32.eqz (local.get 0)) (then (call $mark) (return))) %s)
			(func (export "run") (call $down (i32.const %d))))`, counting, body, frames)))
		if spent-atBottom < frames*tail {
			t.Errorf("unwinding cost %d, in %s", spent-atBottom, strings.ReplaceAll(body, "(nop)", ""))
		}
	}
}

func TestAnInterpreterPaysForOneInstructionAtATime(t *testing.T) {
	const cases, size, turns = 50, 100, 1000
	code := "(br_table"
	for i := range cases {
		code += fmt.Sprint(" ", i)
	}
	code += " (local.get 0))"
	for range cases {
		code = "(block " + code + ")" + work(size) + "(br_if $next (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))) (return)"
	}
	_, spent, _ := meter(t, wat.Module(t, fmt.Sprintf(`(module %s (func (export "run") (local i32) (local.set 0 (i32.const %d)) (loop $next %s)))`, counting, turns, code)))
	if spent > turns*size*4 {
		t.Errorf("each turn of %d bytes cost %d", size, spent/turns)
	}
}

func TestFuelIsCheckedBeforeAFunctionsFirstCall(t *testing.T) {
	for _, start := range []string{"(loop %s)", "(block (loop %s))", "(global.get 0) (local.set 1) (block (loop %s))", "(block (br 0) (loop)) %s"} {
		// It starts with no fuel, so what is spent of plenty shows that the host was called.
		source := fmt.Sprintf(`(module %s (func (export "run") (local i32 i32) %s))`, counting, fmt.Sprintf(start, "(call $mark)"))
		if _, _, marked := meterFrom(t, wat.Module(t, source), 0); marked < 0 || marked >= plenty/2 {
			t.Errorf("%s made a call with no fuel", start)
		}
	}
}
