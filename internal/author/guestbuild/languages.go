package guestbuild

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/author/pybuild"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Kit holds the PDKs, at their paths in this module. The root package sets it.
var Kit fs.FS

// KitDir is where a plugin keeps its copy of the PDK.
const KitDir = "third_party/deerflow"

// Language is all that scaffolding, building and watching know of one language.
type Language struct {
	// Name is the value of --lang, and the folder of its template in package scaffold.
	Name string
	// Advice is told after scaffolding, if there is any.
	Advice string
	// PlaceInKit gives the path in a new plugin of one of Kit's files, or "" if it has no use there.
	PlaceInKit func(name string) string
	// Omits lists the files of the common template that it has no use for.
	Omits []string
	// Clutter names the folders that its tools make. A change in one causes no build.
	Clutter []string

	// marker is the pattern of a file at the top of its source.
	marker string
	// tool is the program that a build needs on the PATH, if any.
	tool string
	// backend is the file that build makes in the folder out: a module, or bundle.SourceFile.
	backend string
	// build may write other files of the bundle too, but none if it fails. out may be dir.
	build func(ctx context.Context, dir, out string) error
	// isInput reports whether a change to a file of that name makes the back end stale.
	isInput func(name string) bool
}

const moduleFile = "plugin.wasm"

// Languages are in the order in which a folder is tried. The first is the default of `plugin new`.
var Languages = []Language{
	{
		Name: "go", marker: "*.go", tool: "Go", backend: moduleFile,
		build: func(ctx context.Context, dir, out string) error {
			return goPlugin(ctx, dir, filepath.Join(out, moduleFile))
		},
		isInput: func(name string) bool {
			return name == "go.mod" || path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go")
		},
		PlaceInKit: func(name string) string {
			return inKitIf(path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go"), name)
		},
	},
	{
		Name: "rust", marker: "Cargo.toml", tool: "Rust, with the target wasm32-unknown-unknown", backend: moduleFile,
		build: func(ctx context.Context, dir, out string) error {
			return rust(ctx, dir, filepath.Join(out, moduleFile))
		},
		isInput: func(name string) bool { return name == "Cargo.toml" || path.Ext(name) == ".rs" },
		Clutter: []string{"target"},
		Advice: "It needs Rust with the target wasm32-unknown-unknown. Its first build downloads\n" +
			"the crates that the PDK uses, unless Cargo already has them.",
		PlaceInKit: func(name string) string {
			if name == "pdk/Cargo.lock" { // It pins the versions that the PDK is tested with. Cargo drops the entries that it doesn't need.
				return "Cargo.lock"
			}
			return inKitIf(strings.HasPrefix(name, "pdk/rust/"), name)
		},
	},
	python,
	{
		Name: "ts", marker: scriptEntry, backend: bundle.SourceFile, build: typescript,
		isInput: func(name string) bool {
			return name == "package.json" || slices.Contains([]string{".ts", ".tsx", ".js", ".mjs", ".css"}, path.Ext(name))
		},
		Omits:      []string{"ui/index.mjs", "ui_manifest.json"},
		PlaceInKit: func(name string) string { return inKitIf(strings.HasPrefix(name, scriptKit+"/"), name) },
	},
}

func inKitIf(wanted bool, name string) string {
	if !wanted {
		return ""
	}
	return path.Join(KitDir, name)
}

// IsClutter reports whether a folder of that name is made by some language's tools, or by npm for a page.
func IsClutter(name string) bool {
	return name == "node_modules" || slices.ContainsFunc(Languages, func(l Language) bool { return slices.Contains(l.Clutter, name) })
}

func languageOf(dir string) (Language, bool) {
	if pybuild.IsWheel(dir) {
		return python, true
	}
	// A script declares itself, so one beside a plugin.json is only a part of that plugin's own build.
	_, err := os.Stat(filepath.Join(dir, "plugin.json"))
	for _, l := range Languages {
		if err == nil && l.backend == bundle.SourceFile {
			continue
		}
		if found, _ := fs.Glob(os.DirFS(dir), l.marker); len(found) > 0 {
			return l, true
		}
	}
	return Language{}, false
}

// IsSource reports whether dir holds a plugin's source, in one of Languages.
func IsSource(dir string) bool {
	_, ok := languageOf(dir)
	return ok
}

// IsUnbuilt reports whether dir holds source, and no back end that was built from it.
func IsUnbuilt(dir string) bool {
	l, ok := languageOf(dir)
	_, err := os.Stat(filepath.Join(dir, l.backend))
	return ok && err != nil
}
