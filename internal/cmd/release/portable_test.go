//go:build release

package main

import (
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Checking types finds what fails to compile for one system alone, in a small part of
// a compiler's time. It does not assemble or link.
func TestEveryTargetTypeChecks(t *testing.T) {
	c := newChecker("../../..")
	for _, target := range allTargets {
		t.Run(strings.Replace(target, "/", "_", 1), func(t *testing.T) {
			if err := c.check(target, mainPackage); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestTypeChecksFindWhatOneSystemLacks(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":  "module m\ngo 1.26",
		"main.go": `package main; import "syscall"; func main() { syscall.Kill(1, 0) }`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c := newChecker(dir)
	if err := c.check("linux/arm64", "."); err != nil {
		t.Error(err)
	}
	if err := c.check("windows/arm64", "."); err == nil || !strings.Contains(err.Error(), "undefined: syscall.Kill") {
		t.Errorf("got %v", err)
	}
}

// checker parses each file once, whichever targets have it.
type checker struct {
	release
	positions *token.FileSet
	parsed    map[string]*ast.File
}

func newChecker(root string) *checker {
	return &checker{release{root: root}, token.NewFileSet(), map[string]*ast.File{}}
}

type importer map[string]*types.Package

func (i importer) Import(path string) (*types.Package, error) { return i[path], nil }

// check takes a package after all that it imports. Of other modules it checks only the declarations.
func (c *checker) check(target, pkg string) error {
	goos, goarch, _ := strings.Cut(target, "/")
	listing, err := c.command([]string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0"},
		"go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,Module", pkg)
	if err != nil {
		return err
	}
	checked := importer{"unsafe": types.Unsafe}
	for packages := json.NewDecoder(strings.NewReader(listing)); packages.More(); {
		var p struct {
			ImportPath, Dir string
			GoFiles         []string
			ImportMap       map[string]string
			Module          struct{ Main bool }
		}
		if err := packages.Decode(&p); err != nil {
			return err
		} else if p.ImportPath == "unsafe" {
			continue
		}
		var files []*ast.File
		for _, name := range p.GoFiles {
			name = filepath.Join(p.Dir, name)
			if c.parsed[name] == nil {
				if c.parsed[name], err = parser.ParseFile(c.positions, name, nil, parser.SkipObjectResolution); err != nil {
					return err
				}
			}
			files = append(files, c.parsed[name])
		}
		imports := checked
		if p.ImportMap != nil { // the standard library's vendored packages
			imports = maps.Clone(checked)
			for written, vendored := range p.ImportMap {
				imports[written] = checked[vendored]
			}
		}
		var faults error
		config := types.Config{
			Importer: imports, IgnoreFuncBodies: !p.Module.Main, Sizes: types.SizesFor("gc", goarch),
			Error: func(err error) { faults = errors.Join(faults, err) },
		}
		checked[p.ImportPath], _ = config.Check(p.ImportPath, c.positions, files, nil)
		if faults != nil {
			return faults
		}
	}
	return nil
}
