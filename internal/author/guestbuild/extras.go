package guestbuild

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const pdkPath = "github.com/deerflow-wasm/deerflow/pdk"

// extras make parts of Go's standard library work in the sandbox. Each is too large to put in
// every plugin, so it is imported only if the linker kept all of the functions that show a need.
var extras = []struct {
	functions []string
	imports   string
}{
	{[]string{"time.LoadLocation"}, "time/tzdata"},
	{[]string{"net/http.(*Transport).RoundTrip", pdkPath + ".exportInvoke"}, pdkPath + "/pdkhttp"},
}

// neededBy reads the table of functions, which even a stripped module has. A name there ends in a zero.
func neededBy(module []byte) (imports []string) {
	for _, extra := range extras {
		needed := true
		for _, name := range extra.functions {
			needed = needed && bytes.Contains(module, []byte(name+"\x00"))
		}
		if needed {
			imports = append(imports, extra.imports)
		}
	}
	return imports
}

// goPlugin writes out only once, since a server may be watching it.
func goPlugin(ctx context.Context, dir, out string) error {
	scratch, err := os.MkdirTemp("", "deerflow-build")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	module, err := GoWithExtras(ctx, dir, scratch)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(out), 0o777), os.WriteFile(out, module, 0o666))
}

// GoWithExtras gives the module that [Go] makes, with the extras that it needs. It keeps
// its files in the folder scratch, so that a later build there may find them up to date.
func GoWithExtras(ctx context.Context, dir, scratch string, flags ...string) ([]byte, error) {
	build := func(name string, flags ...string) ([]byte, error) {
		if err := Go(ctx, dir, filepath.Join(scratch, name), flags...); err != nil {
			return nil, err
		}
		return os.ReadFile(filepath.Join(scratch, name))
	}
	module, err := build("plain.wasm", flags...)
	var imports []byte
	for _, name := range neededBy(module) {
		find := exec.CommandContext(ctx, "go", "list", name) // A vendor folder has only what the author imports.
		find.Dir = dir
		if find.Run() == nil {
			imports = fmt.Appendf(imports, "import _ %q\n", name)
		}
	}
	if imports == nil {
		return module, err
	}
	source, overlay := filepath.Join(scratch, "extras.go"), filepath.Join(scratch, "overlay.json")
	replace, _ := json.Marshal(map[string]any{"Replace": map[string]string{"deerflow_extras.go": source}}) // Strings always encode.
	err = errors.Join(os.WriteFile(source, append([]byte("package main\n"), imports...), 0o600), os.WriteFile(overlay, replace, 0o600))
	if err != nil {
		return nil, err
	}
	return build("extras.wasm", append([]string{"-overlay=" + overlay}, flags...)...)
}
