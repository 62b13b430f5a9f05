package guestbuild

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/author/pybuild"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

var python = Language{
	Name: "python", marker: pybuild.Marker, backend: bundle.SourceFile, build: buildPython,
	// The browser files are in the back end too, since install names them by their place in the package.
	isInput: func(name string) bool {
		return name == pybuild.Marker || name == "ui_manifest.json" ||
			slices.Contains([]string{".py", ".mjs", ".js", ".css"}, path.Ext(name)) && !pybuild.IsTest(name)
	},
	Clutter: []string{"__pycache__", "venv"},
	Advice:  "It runs on deerflow's own Python. The first build on a machine installs that, with pip\nunless deerflow came with it, which takes a few minutes.",
	PlaceInKit: func(name string) string {
		return inKitIf(strings.HasPrefix(name, "pdk/python/") && path.Ext(name) != ".go", name)
	},
}

func buildPython(ctx context.Context, source, out string) error {
	gathered, err := pybuild.Build(ctx, source)
	if err != nil {
		return err
	}
	packed, err := gathered.Pack()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, bundle.SourceFile), packed, 0o666)
}

// DefaultOutput is the bundle's folder if none is named: the source's own, or for a wheel one beside it, named after its project.
func DefaultOutput(source string) string {
	if !pybuild.IsWheel(source) {
		return source
	}
	project, _, _ := strings.Cut(filepath.Base(source), "-")
	return filepath.Join(filepath.Dir(source), project+"-plugin")
}
