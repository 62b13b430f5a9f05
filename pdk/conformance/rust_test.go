//go:build author

package conformance

import (
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func TestRustPDK(t *testing.T) {
	guest := build(t, "rust")
	passes(t, guest, "tests")
	takesWholeNumbers(t, guest)
}

func TestRustDeclaresWhatGoDoes(t *testing.T) {
	inGo, inRust := declared(t, build(t, "go"), nil), declared(t, build(t, "rust"), nil)
	inGo.Reseeds = false // only Go's runtime has a generator to reseed
	expectSame(t, inGo, inRust)
}

func TestRustTypesThatGoLacks(t *testing.T) {
	guest := build(t, "rust")
	passes(t, guest, filepath.Join("rust", "tests"))
	expectSame(t, json.RawMessage(`{"type": "object", "required": ["children"], "properties": {
		"id": {"description": "Who it is.", "anyOf": [{"type": "integer"}, {"type": "string"}]},
		"children": {"type": "array", "items": {}}}}`),
		declared(t, guest, map[string]any{"rust_types": true}).HandlersOf(bundle.Tool)[0].InputSchema)
}

// declared gives a guest's declaration, as the host understood it.
func declared(t *testing.T, guest string, config map[string]any) *bundle.Contribution {
	t.Helper()
	registry, err := runtime.New(runtime.Options{CacheDir: guesttest.CacheDir(t), Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer registry.Close()
	if _, err := registry.Load(t.Context(), []runtime.Source{{Path: guest, Config: config, Required: true}}); err != nil {
		t.Fatal(err)
	}
	c := *registry.Plugins()[0].Contribution() // It is copied so that the caller may change it.
	return &c
}

// expectSame compares values as JSON, whatever the order of their keys.
func expectSame(t *testing.T, want, got any) {
	t.Helper()
	sorted := func(value any) string {
		text, err := json.Marshal(value)
		var plain any
		if err := errors.Join(err, json.Unmarshal(text, &plain)); err != nil {
			t.Fatal(err)
		}
		text, _ = json.MarshalIndent(plain, "", " ")
		return string(text)
	}
	if diff := udiff.Unified("want", "got", sorted(want), sorted(got)); diff != "" {
		t.Error(diff)
	}
}

func TestRustExampleIsSmallAndPassesItsTests(t *testing.T) {
	dir := filepath.Join(guesttest.Root(), "examples", "csv-profile")
	guest := build(t, dir)
	info, err := os.Stat(filepath.Join(guest, "plugin.wasm"))
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d bytes", info.Size())
	if info.Size() >= 300_000 {
		t.Error("the module is not under 300 KB")
	}
	passes(t, guest, filepath.Join(dir, "tests"))
}
