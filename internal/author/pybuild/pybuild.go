// Package pybuild gathers a Python plugin's files, and those of its dependencies, for a bundle of source.
// It runs none of their code and no build back end, so it is safe on a stranger's folder.
//
// The files keep the paths that they have in the author's folder, so that errors can give those. Beside them are:
//
//	ENTRY.json      the entry point, the version and the permissions
//	site-packages/  the dependencies that the Python pack lacks
package pybuild

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const (
	entryFile    = "ENTRY.json"
	sitePackages = "site-packages"
	entryGroup   = "deerflow.extensions"
)

// project is a folder or a wheel that has been read.
type project struct {
	entry    entry
	requires []string
	files    bundle.Files
}

// entry is the content of entryFile.
type entry struct {
	Module    string `json:"module"`
	Attribute string `json:"attribute"`
	// Path has the folders to import from.
	Path    []string `json:"path"`
	Version string   `json:"version"`
	// Permissions is nil for a plugin that takes whatever it is granted.
	Permissions *hostfuncs.Permissions `json:"permissions,omitempty"`
}

// IsWheel reports whether a source is named as a wheel.
func IsWheel(source string) bool { return strings.EqualFold(filepath.Ext(source), ".whl") }

// Build reads a folder that has a pyproject.toml, or a wheel. It runs pip only for a
// dependency that is neither in the Python pack nor left from an earlier build of the same source.
func Build(ctx context.Context, source string) (bundle.Source, error) {
	read := readFolder
	if IsWheel(source) {
		read = readOwnWheel
	}
	p, err := read(source)
	if err != nil {
		return bundle.Source{}, err
	}
	if name := nativeFile(p.files); name != "" {
		return bundle.Source{}, fmt.Errorf("%s is native code, which can't be loaded in the sandbox; remove it from the package", name)
	}
	wheels, err := resolve(ctx, source, p.requires)
	if err != nil {
		return bundle.Source{}, err
	}
	for _, w := range wheels {
		for name, data := range w.files {
			p.files[path.Join(sitePackages, name)] = data
		}
	}
	p.files[entryFile], err = json.Marshal(p.entry)
	return bundle.Source{Engine: pythonpack.PluginEngine, Files: p.files}, err
}

var entryPoint = regexp.MustCompile(`^\s*([\pL_][\pL\pN_]*(?:\.[\pL_][\pL\pN_]*)*)\s*:\s*([\pL_][\pL\pN_.]*)\s*(?:\[.*\])?\s*$`)

// choose takes the one entry point of the group.
func (e *entry) choose(points map[string]string) error {
	names := slices.Sorted(maps.Keys(points))
	switch len(names) {
	case 0:
		return fmt.Errorf("it has no entry point in the group %s. In pyproject.toml, name the function that installs the plugin:\n\n"+
			"[project.entry-points.%[1]q]\nNAME = \"my_package:install\"", entryGroup)
	case 1:
	default:
		return fmt.Errorf("it has the entry points %s, and a bundle holds one plugin; keep one", strings.Join(names, ", "))
	}
	parts := entryPoint.FindStringSubmatch(points[names[0]])
	if parts == nil {
		return fmt.Errorf("the entry point %s is %.80q; write it as \"my_package:install\"", names[0], points[names[0]])
	}
	e.Module, e.Attribute = parts[1], parts[2]
	return nil
}

func nativeFile(files bundle.Files) string {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if extension := path.Ext(name); extension == ".so" || extension == ".pyd" {
			return name
		}
	}
	return ""
}
