package runtime

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

// announcer gives a plugin that logs as it starts. Each n is another module.
func announcer(t *testing.T, n int) Source {
	return foreign(t, fmt.Sprint("test.p", n), wat.Module(t, fmt.Sprintf(`(module
		(import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
		(import "extism:host/env" "store_u64" (func $store (param i64 i64)))
		(import "extism:host/env" "log_info" (func $log (param i64)))
		(memory 1) (data (i32.const 0) "starting%d")
		(func (export "_initialize") (local $text i64)
			(call $store (local.tee $text (call $alloc (i64.const 8))) (i64.load (i32.const 0)))
			(call $log (local.get $text)))
		(func (export "ok")) (func (export "other")))`, n)), "ok")
}

func okOf(n int) Call { return action(fmt.Sprint("test.p", n), "ok", "owner", "{}") }

func (r *testRegistry) inMemory() int {
	r.residents.mu.Lock()
	defer r.residents.mu.Unlock()
	return len(r.residents.loaded)
}

func TestALaterLoadRunsNoCodeUntilTheFirstCall(t *testing.T) {
	o, source := Options{CacheDir: t.TempDir()}, announcer(t, 0)
	if first := open(t, o, source); first.logged("starting") != 1 {
		t.Fatal("the first load did not start the module")
	}
	r := open(t, o, source)
	if r.logged("starting") != 0 || r.inMemory() != 0 {
		t.Error("the second load started the module")
	}
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() { r.must(okOf(0)) })
	}
	calls.Wait()
	if n := r.logged("starting"); n != 1 {
		t.Errorf("the first calls started it %d times", n)
	}
}

func TestWhatIsRememberedHoldsForOneConfigAndItsExports(t *testing.T) {
	o, source := Options{CacheDir: t.TempDir()}, announcer(t, 0)
	open(t, o, source)
	limited := source
	limited.Limits.Memory = 1 << 20
	for _, other := range []Source{configured(source, "test.p0", map[string]any{"enabled": true}), limited} {
		if open(t, o, other).logged("starting") != 1 {
			t.Errorf("%+v was not started", other)
		}
	}
	wasm, _ := os.ReadFile(filepath.Join(source.Path, "plugin.wasm"))
	r := open(t, o, foreign(t, "test.p0", wasm, "other"))
	r.must(action("test.p0", "other", "owner", "{}"))
	if failures, _ := r.Load(t.Context(), []Source{foreign(t, "test.p0", wasm, "absent")}); len(failures) != 1 {
		t.Error("an export that the module lacks was accepted")
	}
}

func TestAnIdlePluginIsReleasedAndOutlivesItsBundleAndTheCache(t *testing.T) {
	o, source := Options{CacheDir: filepath.Join(t.TempDir(), "cache")}, announcer(t, 0)
	r := open(t, o)
	r.residents.idle = time.Millisecond
	r.mustLoad(source)
	_ = errors.Join(os.RemoveAll(o.CacheDir), os.RemoveAll(source.Path)) // Windows keeps a file that is open.
	for starts := 2; starts < 4; starts++ {
		for r.inMemory() > 0 {
			time.Sleep(time.Millisecond)
		}
		r.must(okOf(0))
		r.awaitLog("starting", starts)
	}
}

func TestUnderPressureTheLongestUnusedIsReleasedAndNoCallFails(t *testing.T) {
	const plugins = 4
	r := open(t, Options{CacheDir: t.TempDir()})
	r.residents.most = 300 << 10 // which is two of these
	var sources []Source
	for n := range plugins {
		sources = append(sources, announcer(t, n))
	}
	r.mustLoad(sources...)
	for _, n := range []int{0, 1, 0, 2} {
		r.must(okOf(n))
	}
	started := r.logged("starting")
	if r.must(okOf(0)); r.logged("starting") != started || r.inMemory() != 2 {
		t.Errorf("the one in use was released, or not two but %d are in memory", r.inMemory())
	}

	var callers sync.WaitGroup
	for caller := range 6 {
		callers.Go(func() {
			for i := range 50 {
				call := okOf((caller + i*i) % plugins)
				if i%10 == 0 { // One that gives up must not fail those that wait for the same start.
					ctx, cancel := context.WithTimeout(t.Context(), 50*time.Microsecond)
					_, _ = r.Call(ctx, call)
					cancel()
				}
				r.must(call)
			}
		})
	}
	callers.Wait()
	if r.Close(); r.inMemory() != 0 || r.residents.bytes != 0 {
		t.Errorf("%d bytes are still counted", r.residents.bytes)
	}
}

func TestAStartUpThatFailsLaterIsNotRepeatedAndFailsTheNextLoad(t *testing.T) {
	// It logs, and then traps unless the clock is at its zero.
	o, source := Options{CacheDir: t.TempDir()}, foreign(t, "test.p0", wat.Module(t, `(module
		(import "wasi_snapshot_preview1" "clock_time_get" (func $now (param i32 i64 i32) (result i32)))
		(import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
		(import "extism:host/env" "log_info" (func $log (param i64)))
		(memory (export "memory") 1) (func (export "ok"))
		(func (export "_initialize") (call $log (call $alloc (i64.const 1)))
			(drop (call $now (i32.const 0) (i64.const 0) (i32.const 0)))
			(if (i64.ne (i64.load (i32.const 0)) (i64.const 0)) (then (unreachable)))))`), "ok")
	longAgo := internalapi.WithWallClock(t.Context(), func() time.Time { return time.Unix(0, 0) })
	if failures, _ := open(t, o).Load(longAgo, []Source{source}); len(failures) > 0 {
		t.Fatal(failures)
	}
	r := open(t, o, source)
	for range 3 {
		if _, err := r.Call(t.Context(), okOf(0)); !errors.Is(err, ErrFailed) {
			t.Errorf("got %v", err)
		}
	}
	if starts := r.logged("level=INFO"); starts != 1 {
		t.Errorf("it was started %d times", starts)
	}
	if failures, _ := r.Load(t.Context(), []Source{source}); len(failures) != 1 {
		t.Error("it loaded again")
	}
}

func TestAZipThatIsNotUnpackedAgainIsStillHeldToItsPinAndItsSigner(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	stranger, _, _ := ed25519.GenerateKey(nil)
	o, source := Options{CacheDir: t.TempDir()}, announcer(t, 0)
	files, _ := bundle.ReadFiles(source.Path)
	if err := files.Sign(private); err != nil {
		t.Fatal(err)
	}
	source.Path, source.TrustedKeys = folder(t, files), []ed25519.PublicKey{public}
	source = packed(t, []Source{source})[0]
	open(t, o, source)

	r := open(t, o, source)
	if _, known := r.recallUnpacked(source); !known || r.logged("starting") != 0 || !r.Plugins()[0].Signer().Equal(public) {
		t.Error("the second load did not recall the zip")
	}
	r.must(okOf(0))
	if open(t, o, configured(source, "test.p0", map[string]any{"enabled": true})).logged("starting") != 1 {
		t.Error("a new config did not start the module")
	}
	refused := func(source Source, want string) {
		t.Helper()
		if failures, _ := r.Load(t.Context(), []Source{source}); len(failures) != 1 || !strings.Contains(failures[0].Error(), want) {
			t.Errorf("got %v, want %q", failures, want)
		}
	}
	untrusted := source
	untrusted.TrustedKeys = []ed25519.PublicKey{stranger}
	refused(untrusted, "not among trusted_keys")
	if err := os.WriteFile(source.Path, []byte("another"), 0o600); err != nil {
		t.Fatal(err)
	}
	refused(source, "the file has changed")
}

func TestARecalledPluginIsTheOneThatWasStarted(t *testing.T) {
	o := Options{CacheDir: guesttest.CacheDir(t)}
	source := Source{Path: guesttest.Bundle(t, "testdata/guests/errands"), Config: map[string]any{"data_version": 2}}
	started, err := open(t, o, source).Examine(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	r := open(t, o, source)
	for i, recalled := range r.Plugins()[0].Contribution().Handlers {
		if want := started.Contribution.Handlers[i]; recalled.Name != want.Name || recalled.Export != want.Export || r.inMemory() != 0 {
			t.Errorf("recalled %s as %s, where it is %s as %s", recalled.Name, recalled.Export, want.Name, want.Export)
		}
	}
}

func TestTheCacheDoesNotShowWhatADeclarationRepeatsOfItsConfig(t *testing.T) {
	secret := "test.x" + strings.ToLower(rand.Text())
	source := configured(probe(t), "probe", map[string]any{"namespace": secret})
	open(t, Options{}, source)
	if r := open(t, Options{}, source); r.inMemory() != 0 || r.Plugins()[0].Contribution().Namespace != secret {
		t.Fatal("the declaration was not recalled with the config's value")
	}
	notes, _ := filepath.Glob(filepath.Join(guesttest.CacheDir(t), "*", "declared-*"))
	for _, note := range notes {
		if text, _ := os.ReadFile(note); strings.Contains(string(text), secret) {
			t.Errorf("%s has it", note)
		}
	}
	if len(notes) == 0 {
		t.Error("the cache has no declaration")
	}
}
