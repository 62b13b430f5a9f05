//go:build toolchains

package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	extism "github.com/extism/go-sdk"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

const (
	clang = "clang --target=wasm32 -nostdlib -Wl,--no-entry -Wall -Werror digest.c -msimd128 -mbulk-memory "
	rustc = "rustc --target wasm32-unknown-unknown --edition 2021 --crate-type cdylib digest.rs -C target-feature=+simd128,+bulk-memory "
)

// build runs a compiler in testdata/guests.
func build(t testing.TB, command string) []byte {
	t.Helper()
	out := filepath.Join(t.TempDir(), "guest.wasm")
	words := append(strings.Fields(command), "-o", out)
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir = filepath.Join(guesttest.Root(), "testdata", "guests")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	wasm, err := os.ReadFile(out)
	if err != nil {
		t.Fatal(err)
	}
	return wasm
}

func TestCxxGuestUnwinds(t *testing.T) {
	for _, level := range []string{"-O0", "-O3"} {
		wasm := build(t, "clang++ --target=wasm32 -nostdlib -Wl,--no-entry -Wall -Werror -fwasm-exceptions thrower.cpp "+level)
		guest := start(t, NewEngine(Options{}), wasm, testConfig())
		if _, err := guest.Call(t.Context(), "unwind", []byte("six or more"), &testHost{}); !errors.Is(err, errUncaught) {
			t.Errorf("%s: got %v, want %v", level, err, errUncaught)
		}
		for input, want := range map[string]string{"": "0ri7", "a": "01ri7", "abcd": "01234ri7"} {
			if got, err := guest.Call(t.Context(), "unwind", []byte(input), &testHost{}); err != nil || string(got.Output) != want {
				t.Errorf("%s: got %q, %v; want %q", level, got.Output, err, want)
			}
		}
	}
}

func TestRustAndCGuestsComputeWhatTheyDidBefore(t *testing.T) {
	for name, command := range map[string]string{
		"C": clang + "-O0", "optimised C": clang + "-O3", "Rust": rustc + "-C opt-level=0", "optimised Rust": rustc + "-C opt-level=3",
	} {
		t.Run(name, func(t *testing.T) {
			wasm := build(t, command)
			onEachResetPath(t, func(t *testing.T, engine *Engine) {
				if n := compare(t, engine, wasm, "digest", sampleInputs...); n != len(sampleInputs) {
					t.Errorf("%d calls succeeded", n)
				}
			})
		})
	}
}

// BenchmarkRust runs one guest in the sandbox, and in a shared instance of the stock go-sdk with no timeout.
func BenchmarkRust(b *testing.B) {
	wasm := build(b, rustc+"-C opt-level=3")
	guest, bare := start(b, NewEngine(Options{}), wasm, testConfig()), stock(b, wasm, extism.Manifest{}, nil)
	want := mustCall(b, guest, "compute").Code
	guesttest.ByTurns(b, func() { mustCall(b, guest, "compute") }, func() {
		if got, _, err := bare.Call("compute", nil); int32(got) != want {
			b.Fatalf("got %d, %v; want %d", got, err, want)
		}
	})
}
