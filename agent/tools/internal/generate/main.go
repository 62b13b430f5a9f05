// Generate builds the guests in agent/tools/internal/guest, and leaves each one
// compressed in agent/tools/internal/builtin/dist. With no arguments it builds
// those whose sources have changed; with names, it builds those.
//
// A guest is a folder with a main.go, a Cargo.toml or a build.sh. The licences of what the last two
// link are left beside it, as _NAME.licences.txt, so that a release needs only Go.
//
// The same sources and toolchain give the same bytes.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/guestbuild"
)

// Folders, from the top of the checkout.
const (
	guestsDir = "agent/tools/internal/guest"
	distDir   = "agent/tools/internal/builtin/dist"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(names []string) error {
	root, err := moduleRoot()
	if err != nil {
		return err
	}
	onlyStale := len(names) == 0
	if onlyStale {
		if names, err = guests(root); err != nil {
			return err
		}
	}
	for _, name := range names {
		s, err := readSources(root, name)
		if err != nil {
			return err
		}
		if onlyStale && builtFrom(root, name) == s.digest() {
			continue
		}
		wasm, err := compile(root, s)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		size, err := store(distFile(root, name), wasm, s.digest())
		if err != nil {
			return err
		}
		log.Printf("%s: %.1f MB, %.1f MB compressed", name, float64(len(wasm))/1e6, float64(size)/1e6)
	}
	return nil
}

func moduleRoot() (string, error) {
	file, err := goCommand(".", "env", "GOMOD")
	return filepath.Dir(strings.TrimSpace(string(file))), err
}

// guests are the folders that have a main.go, a Cargo.toml or a build.sh. Any other is code that they share.
func guests(root string) ([]string, error) {
	folders, err := os.ReadDir(filepath.Join(root, guestsDir))
	var names []string
	for _, folder := range folders {
		if has(root, folder.Name(), "main.go") || has(root, folder.Name(), "Cargo.toml") || has(root, folder.Name(), buildScript) {
			names = append(names, folder.Name())
		}
	}
	return names, err
}

func has(root, guest, file string) bool {
	_, err := os.Stat(filepath.Join(root, guestsDir, guest, file))
	return err == nil
}

// compile builds in a temporary module that holds only the guest's sources, so
// nothing outside the digest can reach the result, and a library can be adjusted.
func compile(root string, s sources) ([]byte, error) {
	dir, err := os.MkdirTemp("", "deerflow-guest-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, s.files); err != nil {
		return nil, err
	}
	if s.rust || s.files[buildScript] != nil {
		build := compileByScript
		if s.rust {
			build = compileRust
		}
		wasm, licences, err := build(root, dir)
		if err != nil {
			return nil, err
		}
		return wasm, os.WriteFile(licencesFile(root, s.guest), licences, 0o644)
	}
	if _, err := goCommand(dir, "mod", "vendor"); err != nil {
		return nil, err
	}
	for _, e := range s.edits {
		if err := e.apply(filepath.Join(dir, "vendor")); err != nil {
			return nil, err
		}
	}
	out := filepath.Join(dir, "guest.wasm")
	if err := guestbuild.Go(context.Background(), filepath.Join(dir, guestsDir, s.guest), out); err != nil {
		return nil, err
	}
	return os.ReadFile(out)
}

func distFile(root, name string) string { return filepath.Join(root, distDir, name+".wasm.gz") }

// licencesFile starts with an underscore, so that go:embed leaves it out.
func licencesFile(root, name string) string {
	return filepath.Join(root, distDir, "_"+name+".licences.txt")
}

// store keeps the digest in the gzip header, so that one rename replaces both.
func store(file string, wasm []byte, digest string) (size int, err error) {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // a valid level
	w.Comment = digest
	_, _ = w.Write(wasm) // Close reports it
	if err := w.Close(); err != nil {
		return 0, err
	}
	partial := filepath.Join(filepath.Dir(file), "."+filepath.Base(file)) // which go:embed leaves out
	if err := os.WriteFile(partial, packed.Bytes(), 0o644); err != nil {
		return 0, err
	}
	return packed.Len(), os.Rename(partial, file)
}

// builtFrom gives the digest of the sources of a stored guest, or "" if there is none.
func builtFrom(root, name string) string {
	file, err := os.Open(distFile(root, name))
	if err != nil {
		return ""
	}
	defer file.Close()
	r, err := gzip.NewReader(file)
	if err != nil {
		return ""
	}
	return r.Comment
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
