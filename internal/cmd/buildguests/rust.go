package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"
)

const (
	rustVersion = "1.96.0"
	rustTarget  = "wasm32-unknown-unknown"
	rustKit     = "pdk/rust"
	// kitFromGuest is how a guest's Cargo.toml names the kit.
	kitFromGuest = "../../" + rustKit
)

// readRustSources lays a guest out with its crate at the top and the kit below it. Cargo
// hashes the absolute path of any crate outside the workspace into the names of symbols,
// so only this layout gives the same bytes in every checkout. Cargo.lock pins the libraries.
func readRustSources(root, guest string) (sources, error) {
	s := sources{guest: guest, files: fstest.MapFS{}, rust: true, libraries: []string{"rust@" + rustVersion}}
	if err := s.add(filepath.Join(root, guestsDir, guest), ".", "Cargo.toml", "Cargo.lock", "src"); err != nil {
		return s, err
	}
	manifest := s.files["Cargo.toml"]
	if !bytes.Contains(manifest.Data, []byte(kitFromGuest)) {
		return s, nil
	}
	manifest.Data = bytes.ReplaceAll(manifest.Data, []byte(kitFromGuest), []byte(rustKit))
	return s, s.add(filepath.Join(root, rustKit), rustKit, "Cargo.toml", "src")
}

// compileRust builds the crate in dir, and gives its module and its libraries' licences.
func compileRust(root, dir string) (wasm, licences []byte, err error) {
	version, err := command(dir, nil, "rustc", "--version")
	if err != nil || !bytes.HasPrefix(version, []byte("rustc "+rustVersion+" ")) {
		return nil, nil, fmt.Errorf("it needs Rust %s for %s on the PATH, as .ci/run installs; found %q", rustVersion, rustTarget, bytes.TrimSpace(version))
	}
	graph, err := readCrates(dir)
	if err != nil {
		return nil, nil, err
	}
	target := cmp.Or(os.Getenv("CARGO_TARGET_DIR"), filepath.Join(root, ".cache", "cargo"))
	env := []string{"CARGO_TARGET_DIR=" + target, "CARGO_ENCODED_RUSTFLAGS=" + strings.Join(graph.remappings(), "\x1f")}
	messages, err := command(dir, env, "cargo", "build", "--locked", "--release", "--quiet", "--target", rustTarget, "--message-format=json-render-diagnostics")
	if err != nil {
		return nil, nil, err
	}
	for line := range bytes.Lines(messages) {
		var built struct {
			Package   string `json:"package_id"`
			Filenames []string
		}
		if json.Unmarshal(line, &built) != nil || built.Package != graph.Resolve.Root {
			continue
		}
		for _, name := range built.Filenames {
			if filepath.Ext(name) != ".wasm" {
				continue
			}
			if wasm, err = os.ReadFile(name); err != nil {
				return nil, nil, err
			}
			licences, err = graph.licences()
			return wasm, licences, err
		}
	}
	return nil, nil, fmt.Errorf("it builds no module; put crate-type = [%q] under [lib] in its Cargo.toml", "cdylib")
}
