package sandbox

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime/internal/linear"
	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

type failer interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
}

// compare calls an export with each input: under a new instance of the stock
// go-sdk, and prepared, where instances are reused. It gives how many calls succeeded.
func compare(t failer, engine *Engine, wasm []byte, export string, inputs ...[]byte) (succeeded int) {
	t.Helper()
	return compareWith(t, wazero.NewRuntimeConfig(), wasm, engine, wasm, export, inputs...)
}

// compareWith is compare for a reference, and an engine for it, that may be other than the guest's.
func compareWith(t failer, stock wazero.RuntimeConfig, reference []byte, engine *Engine, wasm []byte, export string, inputs ...[]byte) (succeeded int) {
	t.Helper()
	ctx := context.Background()
	config := testConfig()
	config.Memory, config.Mounts, config.Values = 128<<20, nil, map[string]string{"thing": "a value", "greeting": "Hi"}
	original, err := extism.NewCompiledPlugin(ctx,
		extism.Manifest{Wasm: []extism.Wasm{extism.WasmData{Data: reference}}, Config: config.Values},
		extism.PluginConfig{EnableWasi: true, RuntimeConfig: stock.WithDebugInfoEnabled(false)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer original.Close(ctx)
	guest, err := engine.Start(ctx, wasm, config)
	if err != nil {
		t.Fatal(err)
	}
	defer guest.Close()
	if err := errors.Join(guest.CheckHandler(export), guest.Ready(true)); err != nil {
		t.Fatal(err)
	}

	for _, input := range inputs {
		instance, err := original.Instance(ctx, extism.PluginInstanceConfig{})
		if err != nil {
			t.Fatal(err)
		}
		code, output, wantErr := instance.Call(export, input)
		instance.Close(ctx)
		got, err := guest.Call(ctx, export, input, &testHost{})
		if err == nil && len(got.Error) > 0 {
			err = errors.New(string(got.Error))
		}
		if firstLine(err) != firstLine(wantErr) || err == nil && (got.Code != int32(code) || !bytes.Equal(got.Output, output)) {
			t.Fatalf("%s(%.40q): prepared gives %d, %.200q, %v; the original %d, %.200q, %v", export, input, got.Code, got.Output, err, code, output, wantErr)
		}
		if err == nil {
			succeeded++
		}
	}
	return succeeded
}

// firstLine leaves out a trap's trace, in which functions are renumbered.
func firstLine(err error) string {
	if err == nil {
		return ""
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

var sampleInputs = [][]byte{
	[]byte("a"), []byte("The quick brown fox, 一只狐狸"), bytes.Repeat([]byte("seven eight nine "), 5000), nil, []byte("a"),
}

func compareGenerated(t *rapid.T) (succeeded int) {
	m, stock := wat.Generate(t), wazero.NewRuntimeConfig()
	if m.Throws { // The interpreter's exceptions are sound.
		stock = wazero.NewRuntimeConfigInterpreter().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	}
	take := rapid.SampledFrom([]func([]byte) (linear.Snapshot, error){linear.Take, linear.TakeCopied}).Draw(t, "memory")
	t.Log(m.Source)
	return compareWith(t, stock, wat.Module(t, m.Reference), NewEngine(Options{Snapshot: take}), wat.Module(t, m.Source), "run", nil, []byte("abc"), nil)
}

func TestGeneratedModulesComputeWhatTheyDidBefore(t *testing.T) {
	succeeded := 0
	rapid.Check(t, func(t *rapid.T) { succeeded += compareGenerated(t) })
	if succeeded == 0 {
		t.Error("every generated module trapped, so no results were compared")
	}
}

func FuzzGeneratedModules(f *testing.F) {
	choices := make([]byte, 256<<10) // An input that runs out before the module is whole is skipped.
	_, _ = rand.NewChaCha8([32]byte{}).Read(choices)
	f.Add(choices)
	f.Fuzz(rapid.MakeFuzz(func(t *rapid.T) { compareGenerated(t) }))
}

func TestGoGuestComputesWhatItDidBefore(t *testing.T) {
	engine := NewEngine(Options{CacheDir: guesttest.CacheDir(t)})
	if n := compare(t, engine, guesttest.Wasm(t, "testdata/guests/stock"), "digest", sampleInputs...); n != len(sampleInputs) {
		t.Errorf("%d calls succeeded", n)
	}
}

// These were built with the Extism PDKs for C, Go (TinyGo), Haskell and Rust.
func TestModulesOfOtherPDKsComputeWhatTheyDidBefore(t *testing.T) {
	for name, export := range map[string]string{
		"alloc": "run_test", "config": "run_test", "count_vowels": "count_vowels", "fail": "run_test", "hello": "run_test",
		"hello_haskell": "testing", "input_offset": "input_offset_length", "log": "run_test", "var": "run_test",
	} {
		t.Run(name, func(t *testing.T) {
			wasm := guesttest.Extism(t, name)
			if n := compare(t, NewEngine(Options{}), wasm, export, sampleInputs[:2]...); (n == 0) != (name == "fail") {
				t.Errorf("%d calls succeeded", n)
			}
		})
	}
}

// FuzzAnyModule takes arbitrary bytes all the way: whatever loads must be callable
// without a crash, and must stop at its deadline.
func FuzzAnyModule(f *testing.F) {
	for _, name := range []string{"dice", "fetcher", "reexport", "stray", "smuggler_table", "smuggler_segment", "smuggler_global", "thrower"} {
		f.Add(wat.Guest(f, name))
	}
	engine, config := NewEngine(Options{}), testConfig()
	config.Timeout, config.Mounts = 20*time.Millisecond, nil
	f.Fuzz(func(t *testing.T, wasm []byte) {
		guest, err := engine.Start(t.Context(), wasm, config)
		if err != nil {
			return
		}
		defer guest.Close()
		if err := guest.Ready(false); err != nil {
			t.Fatal(err)
		}
		host := &testHost{}
		for export := range guest.exports {
			if guest.CheckHandler(export) == nil {
				ctx, cancel := context.WithTimeout(t.Context(), config.Timeout)
				_, _ = guest.Call(ctx, export, []byte("some input"), host)
				cancel()
			}
		}
		guest.pool.close()
		if host.reserved != 0 {
			t.Errorf("%d bytes of the budget are still taken", host.reserved)
		}
	})
}
