package main

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	// crateLicences are written with the Rust guests, so that a release needs no Rust.
	crateLicences  = "agent/tools/internal/builtin/dist/_*.licences.txt"
	engineLicences = "runtime/internal/*/dist/_*.licences.txt"
	workspaceZip   = "gateway/web/dist/workspace.zip"
)

// pdfiumNotice is for the WebAssembly in go-pdfium, which comes with no licence file of its own.
//
//go:embed pdfium.txt
var pdfiumNotice []byte

var licenceName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|notice|patents|third-party-notices)([-._].*)?$`)

// licences gives the terms of all that is in a binary and is not ours: Go, the modules
// linked into it and into its guests, their crates, PDFium, and the packages bundled into the workspace.
func (r release) licences(env []string) ([]byte, error) {
	texts := map[string][]byte{}
	if err := r.addModules(texts, env, ".", append(slices.Clone(r.flags), mainPackage)...); err != nil {
		return nil, err
	}
	if err := r.addModules(texts, []string{"GOOS=wasip1", "GOARCH=wasm"}, "builtins", "./..."); err != nil {
		return nil, err
	}
	goroot, err := r.command(nil, "go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	if err := addFolders(texts, "Go", os.DirFS(goroot), "."); err != nil {
		return nil, err
	}
	workspace, err := zip.OpenReader(filepath.Join(r.root, workspaceZip))
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	if texts["The workspace's npm packages"], err = fs.ReadFile(workspace, "static/licenses.txt"); err != nil {
		return nil, fmt.Errorf("%s: %w", workspaceZip, err)
	}
	guests, _ := fs.Glob(os.DirFS(r.root), crateLicences) // the patterns are well formed
	engines, _ := fs.Glob(os.DirFS(r.root), engineLicences)
	for _, name := range append(guests, engines...) {
		guest, _, _ := strings.Cut(path.Base(name)[1:], ".")
		if texts["The libraries of the "+guest+" guest"], err = os.ReadFile(filepath.Join(r.root, name)); err != nil {
			return nil, err
		}
	}
	texts["PDFium"] = pdfiumNotice
	return notices("deerflow", texts), nil
}

func notices(of string, texts map[string][]byte) []byte {
	all := bytes.NewBufferString(of + " includes the software below, under these terms.\n")
	for _, title := range slices.Sorted(maps.Keys(texts)) {
		fmt.Fprintf(all, "\n%[1]s\n%s\n%[1]s\n\n%[3]s\n", strings.Repeat("=", 80), title, bytes.TrimSpace(texts[title]))
	}
	return all.Bytes()
}

// addModules adds the licences of every other module that some packages of the module in dir import.
func (r release) addModules(texts map[string][]byte, env []string, dir string, args ...string) error {
	listing, err := r.command(env, "go", append([]string{"list", "-C", dir, "-deps", "-json=ImportPath,Module"}, args...)...)
	if err != nil {
		return err
	}
	for packages := json.NewDecoder(strings.NewReader(listing)); packages.More(); {
		var p struct {
			ImportPath string
			Module     *struct {
				Path, Version, Dir string
				Main               bool
				Replace            *struct{} // the guests' module has the main one by its folder
			}
		}
		if err := packages.Decode(&p); err != nil {
			return err
		} else if p.Module == nil || p.Module.Main || p.Module.Replace != nil {
			continue
		}
		folder := path.Clean("." + strings.TrimPrefix(p.ImportPath, p.Module.Path))
		if err := addFolders(texts, p.Module.Path+" "+p.Module.Version, os.DirFS(p.Module.Dir), folder); err != nil {
			return err
		}
	}
	return nil
}

// addFolders adds the licence files of a package's folder and of those above it: code
// that a module took from elsewhere may have its own. It fails if there is none.
func addFolders(texts map[string][]byte, title string, module fs.FS, folder string) error {
	found := false
	for top := false; !top; folder, top = path.Dir(folder), folder == "." {
		entries, err := fs.ReadDir(module, folder)
		if err != nil {
			return fmt.Errorf("%s: %w", title, err)
		}
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			if entry.IsDir() || !licenceName.MatchString(entry.Name()) || path.Ext(name) == ".go" {
				continue
			}
			if texts[title+": "+name], err = fs.ReadFile(module, name); err != nil {
				return err
			}
			found = true
		}
	}
	if !found {
		return fmt.Errorf("%s has no licence file, so it can't be released", title)
	}
	return nil
}
