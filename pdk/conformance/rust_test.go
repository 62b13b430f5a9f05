//go:build toolchains

package conformance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/deerflow-wasm/deerflow/internal/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func TestRustPDK(t *testing.T) { passes(t, build(t, "rust"), "tests") }

func TestRustDeclaresWhatGoDoes(t *testing.T) {
	if diff := udiff.Unified("go", "rust", declared(t, "go"), declared(t, "rust")); diff != "" {
		t.Error(diff)
	}
}

// declared gives a guest's declaration, as the host understood it, with sorted keys.
func declared(t *testing.T, dir string) string {
	t.Helper()
	registry, err := runtime.New(runtime.Options{CacheDir: guesttest.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer registry.Close()
	if _, err := registry.Load(t.Context(), []runtime.Source{{Path: build(t, dir), Required: true, GrantAsked: true}}); err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(registry.Plugins()[0].Contribution())
	if err != nil {
		t.Fatal(err)
	}
	var sorted map[string]any
	if err := json.Unmarshal(text, &sorted); err != nil {
		t.Fatal(err)
	}
	delete(sorted, "Reseeds") // only Go's runtime has a generator to reseed
	text, _ = json.MarshalIndent(sorted, "", " ")
	return string(text)
}

func TestRustExampleIsSmallAndPassesItsTests(t *testing.T) {
	dir := filepath.Join(guesttest.Root(), "examples", "csv-profile")
	bundle := build(t, dir)
	info, err := os.Stat(filepath.Join(bundle, "plugin.wasm"))
	if err != nil {
		t.Fatal(err)
	}
	if t.Logf("%d bytes", info.Size()); info.Size() >= 300_000 {
		t.Error("the module is not under 300 KB")
	}
	passes(t, bundle, filepath.Join(dir, "tests"))
}
