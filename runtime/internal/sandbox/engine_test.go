package sandbox

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/runtime/internal/compilechild"
	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

func TestGuestsWithTheSameBytesShareCodeAndNothingElse(t *testing.T) {
	engine, wasm := NewEngine(Options{CacheDir: t.TempDir()}), wat.Guest(t, "smuggler")
	var guests [8]*Guest
	var loads sync.WaitGroup
	for i := range guests {
		loads.Go(func() {
			var err error
			guests[i], err = engine.Start(t.Context(), wasm, testConfig())
			if err != nil {
				t.Error(err)
			}
		})
	}
	loads.Wait()
	if t.Failed() {
		return
	}
	if len(engine.modules) != 1 {
		t.Errorf("%d modules were compiled", len(engine.modules))
	}
	for _, guest := range guests { // Each is used after those before it are closed.
		if err := guest.Ready(false); err != nil {
			t.Fatal(err)
		}
		runtime.GC()
		mustCall(t, guest, "hide_grown_memory")
		guest.Close()
	}
	if len(engine.modules) != 0 {
		t.Error("the module outlives its guests")
	}
}

func TestDamagedCacheCostsOnlyTime(t *testing.T) {
	dir, wasm := t.TempDir(), wat.Guest(t, "dice")
	for _, damage := range []func([]byte) []byte{
		func(b []byte) []byte { return b[:len(b)/2] },
		func(b []byte) []byte { b[len(b)/2] ^= 1; return b },
	} {
		start(t, NewEngine(Options{CacheDir: dir}), wasm, testConfig())
		damaged := 0
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			damaged++
			content, _ := os.ReadFile(path)
			return os.WriteFile(path, damage(content), 0o600)
		})
		if err != nil || damaged < 2 {
			t.Fatalf("damaged %d files: %v", damaged, err)
		}
		guest := start(t, NewEngine(Options{CacheDir: dir, Logger: slog.New(slog.DiscardHandler)}), wasm, testConfig())
		if steps := mustCall(t, guest, "steps").Code; steps != 1234 {
			t.Errorf("got %d", steps)
		}
	}
}

func TestCacheThatOthersCanWriteIsNotUsed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has access lists, not modes")
	}
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	start(t, NewEngine(Options{CacheDir: dir, Logger: slog.New(slog.NewTextHandler(&log, nil))}), wat.Guest(t, "dice"), testConfig())
	if entries, _ := os.ReadDir(dir); len(entries) > 0 || !strings.Contains(log.String(), "chmod 700") {
		t.Errorf("the cache has %d entries, and the log says %q", len(entries), &log)
	}
}

func TestRefusalsAtStart(t *testing.T) {
	for want, source := range map[string]string{
		`"deerflow_teleport" from extism:host/user, which this host does not have`:               `(import "extism:host/user" "deerflow_teleport" (func))`,
		`"store_u8" from extism:host/env with the type () → (i32); declare it as (i64 i32) → ()`: `(import "extism:host/env" "store_u8" (func (result i32)))`,

		"invalid module":       `(func (i32.const 1))`,
		"starts with 64 MiB":   `(memory 1024)`,
		"install returned 7":   `(func (export "install") (result i32) (i32.const 7))`,
		"take no parameters":   `(func (export "install") (param i32))`,
		"install: wasm error:": `(func (export "install") (unreachable))`,
	} {
		_, err := NewEngine(Options{}).Start(t.Context(), wat.Module(t, "(module "+source+")"), testConfig())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

// wazero's time and memory grow with the square of how deep such blocks are nested.
func TestCostlyCompilationIsRefused(t *testing.T) {
	wasm := wat.Module(t, "(module (memory 1) (func "+
		strings.Repeat("(block (br_if 0 (i32.load (i32.const 0)))", 9000)+strings.Repeat(")", 9000)+"))")
	for want, options := range map[string]Options{
		"compiling it takes more than 50ms":             {CompileTimeout: 50 * time.Millisecond},
		"compiling it takes more than 64 MiB of memory": {CompileMemory: 64 << 20},
	} {
		allocated := allocatedBy(func() {
			_, err := NewEngine(options).Start(t.Context(), wasm, testConfig())
			if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, compilechild.ErrMemory) != (options.CompileMemory > 0) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
		if allocated > 32<<20 {
			t.Errorf("refusing it took %d bytes in this process", allocated)
		}
	}
}

func TestImportThatEndsTheCallMayItselfBeExported(t *testing.T) {
	if _, err := NewEngine(Options{}).Start(t.Context(), wat.Guest(t, "reexport"), testConfig()); err == nil || !strings.Contains(err.Error(), "exited") {
		t.Errorf("got %v", err)
	}
}
