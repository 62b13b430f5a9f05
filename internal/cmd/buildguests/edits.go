package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// edit replaces text that occurs once in a library's file, in the temporary vendor folder.
// With no old text, it adds the file.
type edit struct{ file, old, new string }

var edits = []edit{
	// The interpreter's pipes are os.Pipe, which WASI lacks. Its js build has them in memory.
	{"mvdan.cc/sh/v3/interp/stdin_os.go", "//go:build !js", "//go:build !wasm"},
	{"mvdan.cc/sh/v3/interp/stdin_js.go", "//go:build js", "//go:build wasm"},
}

func editsOf(importPath string) []edit {
	return slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return path.Dir(e.file) != importPath })
}

func (e edit) apply(vendor string) error {
	file := filepath.Join(vendor, e.file)
	if e.old == "" {
		return os.WriteFile(file, []byte(e.new), 0o644)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if n := strings.Count(string(text), e.old); n != 1 {
		return fmt.Errorf("%s has %q %d times, not once: bring edits.go up to date with the library", e.file, e.old, n)
	}
	if err := os.Remove(file); err != nil {
		return err
	}
	// The ending of a file's name is a build constraint too.
	return os.WriteFile(strings.Replace(file, "_js.go", "_wasm.go", 1), []byte(strings.Replace(string(text), e.old, e.new, 1)), 0o644)
}
