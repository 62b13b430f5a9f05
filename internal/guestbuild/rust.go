package guestbuild

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// rust compiles the crate in dir to a module at out. Cargo writes to standard
// error as it goes, since a first build takes a while.
func rust(ctx context.Context, dir, out string) error {
	cmd := exec.CommandContext(ctx, "cargo", "build",
		"--release", "--lib", "--target", "wasm32-unknown-unknown", "--message-format=json-render-diagnostics")
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	messages, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("cargo build in %s: %w", dir, err)
	}
	built := builtModule(messages, dir)
	if built == "" {
		return fmt.Errorf(`%s builds no WebAssembly module; put crate-type = ["cdylib"] under [lib] in its Cargo.toml`, dir)
	}
	module, err := os.ReadFile(built)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o777); err != nil {
		return err
	}
	return os.WriteFile(out, module, 0o666)
}

// builtModule finds the crate's module in Cargo's messages: a workspace or the
// user's configuration may put it anywhere.
func builtModule(messages []byte, dir string) string {
	for line := range bytes.Lines(messages) {
		var artifact struct {
			Manifest  string `json:"manifest_path"`
			Filenames []string
		}
		if json.Unmarshal(line, &artifact) != nil || !sameFolder(filepath.Dir(artifact.Manifest), dir) {
			continue
		}
		for _, name := range artifact.Filenames {
			if strings.HasSuffix(name, ".wasm") {
				return name
			}
		}
	}
	return ""
}
