package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

func TestASavedSnapshotStandsInForStartUp(t *testing.T) {
	wasm := wat.Module(t, `(module (memory (export "memory") 1) (global $n (mut i32) (i32.const 0))
		(func (export "install") (global.set $n (i32.const 30)) (drop (memory.grow (i32.const 1))) (i32.store (i32.const 70000) (i32.const 12)))
		(func (export "sum") (result i32)
			(i32.add (global.get $n) (i32.load (i32.const 70000)))
			(global.set $n (i32.const 1)) (i32.store (i32.const 70000) (i32.const 1))))`)
	cache := t.TempDir()
	expect := func(saveAs, install string, startsUp bool) {
		t.Helper()
		config, started := testConfig(), false
		config.SaveAs, config.Install = saveAs, []byte(install)
		config.InstallHost = func() Host {
			started = true
			return &testHost{}
		}
		guest := start(t, NewEngine(Options{CacheDir: cache}), wasm, config)
		first, second := mustCall(t, guest, "sum").Code, mustCall(t, guest, "sum").Code
		if first != 42 || second != 42 || started != startsUp {
			t.Errorf("as %q with %q: got %d and %d, and start-up ran: %t", saveAs, install, first, second, started)
		}
	}
	expect("a", "", true)
	expect("a", "", false)

	states, _ := filepath.Glob(filepath.Join(cache, "*", "state"))
	content, err := os.ReadFile(states[0])
	if err != nil {
		t.Fatal(err)
	}
	content[70000]++
	for _, damaged := range [][]byte{content, content[:100], nil} {
		if err := os.Remove(states[0]); err != nil || os.WriteFile(states[0], damaged, 0o600) != nil {
			t.Fatal(err)
		}
		expect("a", "", true)
		expect("a", "", false)
	}

	expect("a", "other", true)
	expect("b", "", true)
	expect("", "", true)
	expect("", "", true)
}
