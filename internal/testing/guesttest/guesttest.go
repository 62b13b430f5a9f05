// Package guesttest builds the real guests, and the real program, that tests run. They are kept
// in .cache, where the go command sees whether they are up to date, so all test binaries share one build.
package guesttest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
)

var builds sync.Map // source folder → func() ([]byte, error)

// Root is the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Wasm compiles the Go guest in dir, which is relative to Root, as `plugin build` would.
func Wasm(t testing.TB, dir string) []byte {
	t.Helper()
	build, _ := builds.LoadOrStore(dir, sync.OnceValues(func() ([]byte, error) {
		scratch := filepath.Join(Root(), ".cache", "guests", dir+".build")
		unlock, err := lock(scratch)
		if err != nil {
			return nil, err
		}
		defer unlock()
		// Only with a build ID, which guestbuild leaves out, can the go command skip the link.
		return guestbuild.GoWithExtras(context.Background(), filepath.Join(Root(), dir), scratch, "-ldflags=-s -w")
	}))
	wasm, err := build.(func() ([]byte, error))()
	if err != nil {
		t.Fatal(err)
	}
	return wasm
}

// Binary gives the path of the deerflow program: DEERFLOW_BINARY, or else that of this checkout.
// The workspace's tests build it in the same way (gateway/web/tests/harness/build.ts).
var Binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("DEERFLOW_BINARY"); path != "" {
		return path, nil
	}
	dir := filepath.Join(Root(), ".cache", "bin")
	unlock, err := lock(dir)
	if err != nil {
		return "", err
	}
	defer unlock()
	build := exec.Command("go", "build", "-C", Root(), "-ldflags=-s", "-o", dir+"/", "./cmd/deerflow")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return exec.LookPath(filepath.Join(dir, "deerflow")) // which adds .exe on Windows
})

// lock waits until no other test binary is building path.
func lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return lockedfile.MutexAt(path + ".lock").Lock()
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

// Script builds the TypeScript plugin in dir, which is relative to Root unless it is absolute, into a new folder.
func Script(t testing.TB, dir string) string {
	t.Helper()
	useKit()
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(Root(), dir)
	}
	out := t.TempDir()
	if err := guestbuild.Bundle(t.Context(), dir, out); err != nil {
		t.Fatal(err)
	}
	return out
}

// useKit spares a test from linking the root package, which embeds the same files.
var useKit = sync.OnceFunc(func() {
	if guestbuild.Kit == nil {
		guestbuild.Kit = os.DirFS(Root())
	}
})

var moduleDirs sync.Map // module path → func() ([]byte, error)

// fromModule reads a file of a dependency, from the module cache.
func fromModule(t testing.TB, module, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(inModule(t, module, name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// Extism reads one of the guests that Extism's go-sdk is tested with.
func Extism(t testing.TB, name string) []byte {
	t.Helper()
	return fromModule(t, "github.com/extism/go-sdk", "wasm/"+name+".wasm")
}

// Wazero reads a file that wazero is tested with.
func Wazero(t testing.TB, name string) []byte {
	t.Helper()
	return fromModule(t, "github.com/tetratelabs/wazero", name)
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

// WazeroPath gives the path of a file in wazero's module.
func WazeroPath(t testing.TB, name string) string {
	t.Helper()
	return inModule(t, "github.com/tetratelabs/wazero", name)
}

func inModule(t testing.TB, module, name string) string {
	t.Helper()
	find, _ := moduleDirs.LoadOrStore(module, sync.OnceValues(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output))
	dir, err := find.(func() ([]byte, error))()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(strings.TrimSpace(string(dir)), name)
}
