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

// rust compiles the crate in dir to a module at out. Cargo's progress goes to
// standard error, since a first build takes a while. The compiler's messages are
// in the error, as Go's are, so that `run --dev` can show them on the page.
func rust(ctx context.Context, dir, out string) error {
	cmd := exec.CommandContext(ctx, "cargo", "build",
		"--release", "--lib", "--target", "wasm32-unknown-unknown", "--message-format=json")
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	messages, err := cmd.Output()
	built, diagnostics := readCargo(messages, dir)
	if err != nil {
		return fmt.Errorf("cargo build in %s: %w%s", dir, err, strings.TrimRight("\n"+diagnostics, "\n"))
	}
	fmt.Fprint(os.Stderr, diagnostics)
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

// readCargo gives the compiler's errors and warnings, and the path of the crate's
// module: a workspace or the user's configuration may put it anywhere.
func readCargo(messages []byte, dir string) (module, diagnostics string) {
	var rendered strings.Builder
	for line := range bytes.Lines(messages) {
		var m struct {
			Manifest  string `json:"manifest_path"`
			Filenames []string
			Message   struct{ Rendered string }
		}
		if json.Unmarshal(line, &m) != nil {
			continue // a macro may print anything
		}
		rendered.WriteString(m.Message.Rendered)
		for _, name := range m.Filenames {
			if strings.HasSuffix(name, ".wasm") && sameFolder(filepath.Dir(m.Manifest), dir) {
				module = name
			}
		}
	}
	return module, rendered.String()
}
