package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
)

// sources are all that a guest is made from, but for the toolchain.
type sources struct {
	guest     string
	rust      bool
	files     fstest.MapFS // ours, by their paths in the build
	libraries []string     // as module@version
	edits     []edit
}

// listedPackage is what "go list" says of one package.
type listedPackage struct {
	ImportPath          string
	GoFiles, EmbedFiles []string
	Module              *struct {
		Path, Version string
		Main          bool
	}
}

func readSources(root, guest string) (sources, error) {
	if has(root, guest, "Cargo.toml") {
		return readRustSources(root, guest)
	} else if has(root, guest, buildScript) {
		return readScriptSources(root, guest)
	}
	s := sources{guest: guest, files: fstest.MapFS{}}
	listing, err := goCommand(root, "list", "-deps", "-json=ImportPath,GoFiles,EmbedFiles,Module", "./"+path.Join(guestsDir, guest))
	if err != nil {
		return s, err
	}
	names := []string{"go.mod", "go.sum"}
	for packages := json.NewDecoder(bytes.NewReader(listing)); packages.More(); {
		var p listedPackage
		switch err := packages.Decode(&p); {
		case err != nil:
			return s, err
		case p.Module == nil: // the standard library
		case p.Module.Main:
			for _, file := range slices.Concat(p.GoFiles, p.EmbedFiles) {
				names = append(names, path.Join(strings.TrimPrefix(p.ImportPath, p.Module.Path+"/"), file))
			}
		default:
			s.libraries = append(s.libraries, p.Module.Path+"@"+p.Module.Version)
			s.edits = append(s.edits, editsOf(p.ImportPath)...)
		}
	}
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			return s, err
		}
		if strings.HasSuffix(name, ".go") { // as Git may have checked it out on Windows
			data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		}
		s.files[name] = &fstest.MapFile{Data: data}
	}
	return s, nil
}

// digest leaves out go.mod and go.sum: only the libraries that the guest uses count.
func (s sources) digest() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q\n%q\n", slices.Compact(slices.Sorted(slices.Values(s.libraries))), s.edits)
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if name != "go.mod" && name != "go.sum" {
			fmt.Fprintf(hash, "%x %s\n", sha256.Sum256(s.files[name].Data), name)
		}
	}
	return fmt.Sprintf("sources sha256:%x", hash.Sum(nil))
}
