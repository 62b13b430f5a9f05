// Package guesttest builds the real guests that tests run, once per test binary.
package guesttest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
)

var builds sync.Map // source folder → func() ([]byte, error)

// Root is the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Wasm compiles the Go guest in dir, which is relative to Root.
func Wasm(t testing.TB, dir string) []byte {
	t.Helper()
	build, _ := builds.LoadOrStore(dir, sync.OnceValues(func() ([]byte, error) {
		out := filepath.Join(t.TempDir(), "plugin.wasm")
		if err := guestbuild.Go(context.Background(), filepath.Join(Root(), dir), out); err != nil {
			return nil, err
		}
		return os.ReadFile(out)
	}))
	wasm, err := build.(func() ([]byte, error))()
	if err != nil {
		t.Fatal(err)
	}
	return wasm
}

// Bundle gives a new folder with the files of dir and its compiled guest.
func Bundle(t testing.TB, dir string) string {
	t.Helper()
	out := t.TempDir()
	if err := os.CopyFS(out, os.DirFS(filepath.Join(Root(), dir))); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(out, "plugin.wasm"), Wasm(t, dir), 0o600); err != nil {
		t.Fatal(err)
	}
	return out
}

var extismDir = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/extism/go-sdk").Output()
})

// Extism reads, from the module cache, one of the guests that Extism's go-sdk is tested with.
func Extism(t testing.TB, name string) []byte {
	t.Helper()
	dir, err := extismDir()
	if err != nil {
		t.Fatal(err)
	}
	wasm, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "wasm", name+".wasm"))
	if err != nil {
		t.Fatal(err)
	}
	return wasm
}

// CacheDir is a compile cache that all test binaries share, so that each guest
// is compiled to native code once. Git ignores it.
func CacheDir(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(Root(), ".cache", "compiled")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	return dir
}
