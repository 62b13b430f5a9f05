package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

func TestRunawayGuestStopsAtItsDeadline(t *testing.T) {
	guest := start(t, NewEngine(Options{}), wat.Guest(t, "runaway"), testConfig())
	for export := range guest.exports {
		if export == "ok" {
			continue
		}
		t.Run(export, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
			defer cancel()
			if _, err := guest.Call(ctx, export, nil, &testHost{}); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v, want the deadline", err)
			}
			mustCall(t, guest, "ok")
		})
	}
}

func TestRunawayStartUpIsRefused(t *testing.T) {
	config := testConfig()
	config.Timeout = 30 * time.Millisecond
	for _, name := range []string{"runaway_start", "runaway_install"} {
		if _, err := NewEngine(Options{}).Start(t.Context(), wat.Guest(t, name), config); !errors.Is(err, errSlowStart) {
			t.Errorf("%s: got %v, want %v", name, err, errSlowStart)
		}
	}
}

// Go can't stop a thread that is in compiled WebAssembly, so without the tick this would hang.
func TestCollectorRunsWhileEveryCoreSpins(t *testing.T) {
	guest := start(t, NewEngine(Options{}), wat.Guest(t, "runaway"), testConfig())
	ctx, cancel := context.WithCancel(t.Context())
	var spinners sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 16) {
		spinners.Go(func() {
			if _, err := guest.Call(ctx, "tight_loop", nil, &testHost{}); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want the cancellation", err)
			}
		})
	}
	for range 3 {
		runtime.GC()
		mustCall(t, guest, "ok")
	}
	cancel()
	spinners.Wait()
}

func TestRefFuncAllocatesNothing(t *testing.T) {
	guest := start(t, NewEngine(Options{}), wat.Module(t, `(module (elem declare func $f)
		(func $f (export "f") (local $n i32) (loop $again (drop (ref.func $f))
			(br_if $again (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 100000))))))`), testConfig())
	if allocations := testing.AllocsPerRun(3, func() { mustCall(t, guest, "f") }); allocations > 1000 {
		t.Errorf("100,000 ref.funcs made %v allocations", allocations)
	}
}

func TestGreedyGuestFailsByANamedLimit(t *testing.T) {
	onEachResetPath(t, func(t *testing.T, engine *Engine) {
		guest, host := start(t, engine, wat.Guest(t, "greedy"), testConfig()), &testHost{}
		for export, want := range map[string]string{
			"grow_memory":        "memory limit of 32 MiB",
			"large_blocks":       "memory limit of 32 MiB",
			"tiny_blocks":        "memory limit of 32 MiB",
			"one_vast_block":     "memory limit of 32 MiB",
			"vars":               "memory limit of 32 MiB",
			"recursion":          "stack overflow: over the limit of 16 MiB",
			"wide_recursion":     "stack overflow: over the limit of 16 MiB",
			"huge_random":        "random_get was given 4194304 bytes, and the limit is 1048576",
			"many_subscriptions": "the limit is 1024",
			"printing":           "limit of 4 MiB of printing and logging",
			"logging":            "limit of 4 MiB of printing and logging",
		} {
			if _, err := guest.Call(t.Context(), export, nil, host); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %.200v, want %q", export, err, want)
			}
			mustCall(t, guest, "ok")
		}
		if host.reserved != 0 {
			t.Errorf("%d bytes of the budget are still taken", host.reserved)
		}
	})
}

func TestTableStopsGrowing(t *testing.T) {
	guest := start(t, NewEngine(Options{}), wat.Guest(t, "greedy_table"), testConfig())
	allocated := allocatedBy(func() {
		if _, err := guest.Call(t.Context(), "grow_table", nil, &testHost{}); err == nil {
			t.Error("the call succeeded")
		}
	})
	if allocated > 32<<20 {
		t.Errorf("the call allocated %d bytes", allocated)
	}
}

// These frames are mostly the operand stack, and far larger than their locals.
func TestWideFramesOverflowInTime(t *testing.T) {
	const vectors = 200
	source := fmt.Sprintf(`(module (memory 1) (global $v v128 (v128.const i64x2 1 2))
		(func $pair (result v128 v128) (v128.load (i32.const 0)) (global.get $v))
		(func $f (export "f") (i32.const 0) %s (call $f) %s (v128.store)))`,
		strings.Repeat("(call $pair)", vectors/2), strings.Repeat("(v128.xor)", vectors-1))
	guest := start(t, NewEngine(Options{}), wat.Module(t, source), testConfig())
	allocated := allocatedBy(func() {
		if _, err := guest.Call(t.Context(), "f", nil, &testHost{}); !errors.Is(err, errStackOverflow) {
			t.Errorf("got %.200v, want %v", err, errStackOverflow)
		}
	})
	// A stack doubles, so all of its sizes add up to twice the last. wazero alone would allow 100 MB.
	if allocated > 64<<20 {
		t.Errorf("the call allocated %d bytes", allocated)
	}
}

func TestSixteenEndlessRecursionsStayBounded(t *testing.T) {
	guest := start(t, NewEngine(Options{}), wat.Guest(t, "greedy"), testConfig())
	allocated := allocatedBy(func() {
		var calls sync.WaitGroup
		for range 16 {
			calls.Go(func() {
				if _, err := guest.Call(t.Context(), "recursion", nil, &testHost{}); !errors.Is(err, errStackOverflow) {
					t.Errorf("got %.200v, want %v", err, errStackOverflow)
				}
			})
		}
		calls.Wait()
	})
	// Each stack doubled until it was over the limit, and no further.
	if allocated > 16*3*maxStack {
		t.Errorf("the calls allocated %d bytes", allocated)
	}
}

func allocatedBy(work func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

func TestStrayUseOfAnImportFailsOrReadsZeros(t *testing.T) {
	guest := start(t, NewEngine(Options{}), wat.Guest(t, "stray"), testConfig())
	for export, want := range map[string]string{
		"store_nowhere": "outside any block", "store_over_header": "outside any block",
		"store_past_end": "outside any block", "store_after_free": "outside any block",
		"output_past_end": "outside any block", "exit_2": "exited with status 2",
		"load_past_memory": "outside the guest's memory", "store_from_past_memory": "outside the guest's memory",
		"load_nowhere": "", "length_of_nothing": "", "free_nothing": "", "overwrite_input": "", "renumber": "", "exit_0": "",
	} {
		input := []byte("the caller's bytes")
		result, err := guest.Call(t.Context(), export, input, &testHost{})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) || result.Code != 0 {
			t.Errorf("%s: got %d, %v; want 0, %q", export, result.Code, err, want)
		}
		if string(input) != "the caller's bytes" {
			t.Errorf("%s changed its caller's input to %q", export, input)
		}
		mustCall(t, guest, "ok")
	}
}

func TestAllThatACallHoldsIsReservedAndGivenBack(t *testing.T) {
	greedy := start(t, NewEngine(Options{}), wat.Guest(t, "greedy"), testConfig())
	host := &testHost{budget: greedy.StartsWith()}
	for export, want := range map[string]error{"ok": nil, "grow_memory": errNoRoom, "large_blocks": errNoRoom, "vars": errNoRoom} {
		if _, err := greedy.Call(t.Context(), export, nil, host); !errors.Is(err, want) || host.reserved != 0 {
			t.Errorf("%s: got %v, with %d bytes still reserved", export, err, host.reserved)
		}
	}
}

func TestAModulesNamesReachNoTerminal(t *testing.T) {
	const names = "\x00\x0e\x04name\x01\x07\x01\x00\x04\x1b[2J" // a custom section: function 0 is called ESC [2J
	traps := append(wat.Module(t, `(module (func (export "install") (unreachable)))`), names...)
	invalid := bytes.Replace(wat.Module(t, `(module (func (export "?[2J") (i32.const 1)))`), []byte("?[2J"), []byte("\x1b[2J"), 1)
	for _, wasm := range [][]byte{traps, invalid} {
		_, err := NewEngine(Options{}).Start(t.Context(), wasm, testConfig())
		if err == nil || !strings.Contains(err.Error(), "[2J") || strings.Contains(err.Error(), "\x1b") {
			t.Errorf("got %q", err)
		}
	}
}

func TestTheReasonForAFailureMayStartInsideABlock(t *testing.T) {
	guest := start(t, NewEngine(Options{}), wat.Module(t, `(module
		(import "extism:host/env" "input_offset" (func $input (result i64)))
		(import "extism:host/env" "error_set" (func $error (param i64)))
		(func (export "fail") (call $error (i64.add (call $input) (i64.const 1)))))`), testConfig())
	if result, err := guest.Call(t.Context(), "fail", []byte("\x03denied"), &testHost{}); err != nil || string(result.Error) != "denied" {
		t.Errorf("got %q, %v", result.Error, err)
	}
}

func TestInstancesMadeAheadOfTimeHoldLittleMemory(t *testing.T) {
	for pages, want := range map[string]int{"1": 5, "320": 2} { // 320 are 20 MiB
		guest := start(t, NewEngine(Options{}), wat.Module(t, `(module (memory `+pages+`) (data $d "x") (func (data.drop $d)))`), testConfig())
		for range 4 { // as when that many calls end
			guest.pool.replenish(guest.newInstance)
			guest.pool.background.Wait()
		}
		if idle := guest.Idle(); idle != want {
			t.Errorf("of %s pages each, %d instances are idle, want %d", pages, idle, want)
		}
	}
}
