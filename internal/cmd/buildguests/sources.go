package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
)

const mainModule = "github.com/deerflow-wasm/deerflow"

// sources are all that a guest is made from.
type sources struct {
	guest     string
	rust      bool
	files     fstest.MapFS // ours, by their paths in the build
	libraries []string     // and the toolchain, as name@version
	edits     []edit
}

// listedPackage is what "go list" says of one package.
type listedPackage struct {
	ImportPath          string
	GoFiles, EmbedFiles []string
	Module              *struct {
		Path, Version string
		Main          bool
		Replace       *struct{} // set for the main module, which the guests' has by its folder
	}
}

func readSources(root, guest string) (sources, error) {
	if has(root, guest, "Cargo.toml") {
		return readRustSources(root, guest)
	} else if has(root, guest, buildScript) {
		return readScriptSources(root, guest)
	}
	s := sources{guest: guest, files: fstest.MapFS{}, libraries: []string{goVersion}}
	listing, err := goCommand(filepath.Join(root, guestsDir), "list", "-deps", "-json=ImportPath,GoFiles,EmbedFiles,Module", "./"+guest)
	if err != nil {
		return s, err
	}
	names := []string{"go.mod", "go.sum", guestsDir + "/go.mod", guestsDir + "/go.sum"}
	for packages := json.NewDecoder(bytes.NewReader(listing)); packages.More(); {
		var p listedPackage
		switch err := packages.Decode(&p); {
		case err != nil:
			return s, err
		case p.Module == nil: // the standard library
		case p.Module.Main || p.Module.Replace != nil:
			for _, file := range slices.Concat(p.GoFiles, p.EmbedFiles) {
				names = append(names, path.Join(strings.TrimPrefix(p.ImportPath, mainModule+"/"), file))
			}
		default:
			s.libraries = append(s.libraries, p.Module.Path+"@"+p.Module.Version)
			s.edits = append(s.edits, editsOf(p.ImportPath)...)
		}
	}
	return s, s.add(root, ".", names...)
}

// add puts the named files and folders of dir under a folder of the sources.
func (s sources) add(dir, under string, names ...string) error {
	from := os.DirFS(dir)
	for _, name := range names {
		err := fs.WalkDir(from, name, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
				return err
			}
			data, err := fs.ReadFile(from, name)
			data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) // Git may have checked the file out on Windows.
			s.files[path.Join(under, name)] = &fstest.MapFile{Data: withoutComments(name, data)}
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
	}
	return nil
}

// digest leaves out go.mod and go.sum: only the libraries that the guest uses count.
func (s sources) digest() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q\n%q\n", slices.Compact(slices.Sorted(slices.Values(s.libraries))), s.edits)
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if base := path.Base(name); base != "go.mod" && base != "go.sum" {
			fmt.Fprintf(hash, "%x %s\n", sha256.Sum256(s.files[name].Data), name)
		}
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}
