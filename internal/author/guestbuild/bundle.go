package guestbuild

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deerflow-wasm/deerflow/internal/author/pybuild"
)

// Bundle builds the source in dir to a back end in out and, unless out is dir
// itself, copies the declaration and the browser files beside it. It removes
// nothing from out, and a failed build changes nothing there.
//
// It does not judge the result: a file that is missing or malformed is left for
// the loader to name.
func Bundle(ctx context.Context, dir, out string) error {
	if pybuild.IsWheel(dir) {
		return buildPython(ctx, dir, out)
	}
	source, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer source.Close()
	if l, ok := languageOf(dir); ok {
		err := l.build(ctx, dir, out)
		if errors.Is(err, exec.ErrNotFound) && l.tool != "" {
			return fmt.Errorf("building %s needs %s; install it, and put it on the PATH", dir, l.tool)
		} else if err != nil {
			return err
		}
	} else if _, err := source.Stat("plugin.json"); err != nil {
		var markers []string
		for _, l := range Languages {
			markers = append(markers, l.marker)
		}
		return fmt.Errorf("%s has no %s or plugin.json; give the folder of a plugin, or start one with `deerflow plugin new`", dir, strings.Join(markers, ", "))
	}
	if sameFolder(dir, out) {
		return nil
	}
	for _, name := range bundleFiles(source.FS(), !IsSource(dir)) {
		if err := copyFile(source, name, out); err != nil {
			return err
		}
	}
	return nil
}

// bundleFiles lists plugin.json, the manifests and what they list. A declaration
// that comes from the module is not known yet, so any JSON file at the top that
// has a manifest's shape counts as one.
func bundleFiles(source fs.FS, withModules bool) []string {
	var declaration struct{ Frontend struct{ Manifest string } }
	readJSON(source, "plugin.json", &declaration)
	names := []string{"plugin.json", "ui_manifest.json", declaration.Frontend.Manifest}
	candidates, _ := fs.Glob(source, "*.json")
	for _, name := range append(candidates, declaration.Frontend.Manifest) {
		var manifest struct {
			SchemaVersion any `json:"schema_version"`
			Files         []string
		}
		readJSON(source, name, &manifest)
		if manifest.SchemaVersion != nil && manifest.Files != nil {
			names = append(append(names, name), manifest.Files...)
		}
	}
	if withModules {
		modules, _ := fs.Glob(source, "*.wasm")
		return append(names, modules...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == moduleFile })
}

func readJSON(source fs.FS, name string, into any) {
	text, _ := fs.ReadFile(source, name)
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	_ = json.Unmarshal(text, into)
}

func copyFile(source *os.Root, name, out string) error {
	if !filepath.IsLocal(name) {
		return nil
	}
	info, err := source.Stat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	data, err := source.ReadFile(name)
	if err != nil {
		return fmt.Errorf("copying from %s: %w", source.Name(), err)
	}
	target := filepath.Join(out, name)
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	return os.WriteFile(target, data, 0o666)
}

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
