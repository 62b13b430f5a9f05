//go:build toolchains

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

func TestRustAndCGuestsComputeWhatTheyDidBefore(t *testing.T) {
	const (
		clang = "clang --target=wasm32 -nostdlib -Wl,--no-entry -Wall -Werror digest.c -msimd128 -mbulk-memory "
		rustc = "rustc --target wasm32-unknown-unknown --edition 2021 --crate-type cdylib digest.rs -C target-feature=+simd128,+bulk-memory "
	)
	for name, build := range map[string]string{
		"C": clang + "-O0", "optimised C": clang + "-O3", "Rust": rustc + "-C opt-level=0", "optimised Rust": rustc + "-C opt-level=3",
	} {
		t.Run(name, func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "guest.wasm")
			words := append(strings.Fields(build), "-o", out)
			cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
			cmd.Dir = filepath.Join(guesttest.Root(), "testdata", "guests")
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", build, err, output)
			}
			wasm, err := os.ReadFile(out)
			if err != nil {
				t.Fatal(err)
			}
			onEachResetPath(t, func(t *testing.T, engine *Engine) {
				if n := compare(t, engine, wasm, "digest", sampleInputs...); n != len(sampleInputs) {
					t.Errorf("%d calls succeeded", n)
				}
			})
		})
	}
}
