package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
)

// goVersion builds the Go guests. The go command fetches it if another is installed.
const goVersion = "go1.26.8"

// product is what building a guest gives.
type product struct {
	wasm []byte
	// licences are those of what a guest in Rust or C links, so that a release needs only Go.
	licences []byte
}

// compile builds in a temporary folder that holds only the guest's sources, so
// nothing outside the digest can reach the result, and a library can be adjusted.
func compile(root string, s sources) (p product, err error) {
	dir, err := os.MkdirTemp("", "deerflow-guest-")
	if err != nil {
		return p, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, s.files); err != nil {
		return p, err
	}
	switch {
	case s.rust:
		p.wasm, p.licences, err = compileRust(root, dir)
	case s.files[buildScript] != nil:
		p.wasm, p.licences, err = compileByScript(root, dir)
	default:
		p.wasm, err = compileGo(filepath.Join(dir, guestsDir), s)
	}
	return p, err
}

func compileGo(module string, s sources) ([]byte, error) {
	// guestbuild runs the go command in this process's environment. Flags from there would be recorded in the module.
	if err := errors.Join(os.Setenv("GOTOOLCHAIN", goVersion), os.Setenv("GOFLAGS", "-trimpath")); err != nil {
		return nil, err
	}
	if _, err := goCommand(module, "mod", "vendor"); err != nil {
		return nil, err
	}
	for _, e := range s.edits {
		if err := e.apply(filepath.Join(module, "vendor")); err != nil {
			return nil, err
		}
	}
	out := filepath.Join(module, "guest.wasm")
	if err := guestbuild.Go(context.Background(), filepath.Join(module, s.guest), out); err != nil {
		return nil, err
	}
	return os.ReadFile(out)
}

func goCommand(dir string, args ...string) ([]byte, error) {
	return command(dir, []string{"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOWORK=off"}, "go", args...)
}

func command(dir string, env []string, name string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(os.Environ(), env...)
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w\n%s", name, args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return output, nil
}
