package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The usual names at the top of a bundle.
const (
	wasmFile        = "plugin.wasm"
	declarationFile = "plugin.json"
	manifestFile    = "ui_manifest.json"
)

const (
	maxWasmBytes        = 64 << 20
	maxDeclarationBytes = 4 << 20 // room for the largest inline module, fully escaped
)

// Bundle is an opened folder or zip. It holds nothing that needs closing.
type Bundle struct {
	folder      string // absolute; empty for a zip
	viaSymlink  bool
	archive     fs.FS
	wasm        []byte
	source      *Source
	wasmName    string // of the module or the source
	declaration []byte // nil with no plugin.json
}

// Open reads the module and plugin.json of the folder, zip or .wasm file at path.
func Open(path string) (*Bundle, error) {
	b, err := locate(path)
	if err != nil {
		return nil, err
	}
	return b.open(path)
}

// OfModule gives a bundle that is only a module, which must export install.
func OfModule(wasm []byte) *Bundle {
	return &Bundle{wasm: wasm, wasmName: wasmFile, archive: Files{}.fs()}
}

// locate gives a bundle of which nothing has been read yet.
func locate(path string) (*Bundle, error) {
	b := &Bundle{}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, problem(RuleNotBundle, outside(path), "there is no such file or folder").causedBy(err)
	case err != nil:
		return nil, err
	case !info.IsDir():
		b.archive, err = openArchive(path, info)
		return b, err
	}
	link, err := os.Lstat(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	b.viaSymlink = !link.IsDir()
	b.folder, err = filepath.Abs(path)
	return b, err
}

func (b *Bundle) open(name string) (*Bundle, error) {
	files, err := b.files()
	if err != nil {
		return nil, err
	}
	defer files.close()
	top, err := files.list(".")
	if err != nil {
		return nil, err
	}
	if p := b.readTop(files, top); p != nil {
		return nil, p
	}
	if b.wasmName == "" && b.declaration == nil {
		return nil, problem(RuleNotBundle, outside(name), "it has no plugin.wasm, plugin.source or plugin.json at its top; %s", b.whereElse(files, top))
	}
	return b, nil
}

// whereElse says what to do about a bundle with no plugin at its top.
func (b *Bundle) whereElse(files *tree, top []fs.DirEntry) string {
	for _, entry := range top {
		if b.archive == nil || !entry.IsDir() {
			continue
		}
		inside, _ := files.list(entry.Name())
		if slices.ContainsFunc(inside, func(e fs.DirEntry) bool {
			return slices.Contains([]string{wasmFile, SourceFile, declarationFile}, e.Name())
		}) {
			return fmt.Sprintf("the folder %.80q has one, so zip that folder with nothing beside it", entry.Name())
		}
	}
	return "if it is a source folder, run `deerflow plugin build` on it first"
}

// Wasm is the backend module, or nil in a bundle of source or of only browser code.
func (b *Bundle) Wasm() []byte { return b.wasm }

// WasmName is the back end's file, which is the module or [SourceFile], or empty if there is none.
func (b *Bundle) WasmName() string { return b.wasmName }

// HasPluginJSON reports whether the bundle declares itself in a file.
func (b *Bundle) HasPluginJSON() bool { return b.declaration != nil }

func (b *Bundle) readTop(files *tree, top []fs.DirEntry) (p *fault) {
	has := func(name string) bool {
		return slices.ContainsFunc(top, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), name) })
	}
	if has(declarationFile) {
		b.declaration, p = files.readText(declarationFile, maxDeclarationBytes, backendFaults)
		if p != nil {
			return p
		}
	}
	if has(SourceFile) && has(wasmFile) {
		return problem(ruleManyModules, outside(wasmFile+" and "+SourceFile), "remove the one that is left from a build in another language")
	} else if has(SourceFile) {
		return b.readSource(files)
	}
	modules := []string{wasmFile}
	if !has(wasmFile) {
		modules = b.unlistedModules(files, top)
	}
	switch len(modules) {
	case 0:
		return nil
	case 1:
		b.wasmName = modules[0]
		b.wasm, p = files.read(b.wasmName, maxWasmBytes, backendFaults)
		return p
	default:
		return problem(ruleManyModules, outside(fmt.Sprintf("%.80q and %.80q", modules[0], modules[1])),
			"name the backend plugin.wasm, and list any that the browser loads in ui_manifest.json")
	}
}

// unlistedModules gives the .wasm files at the top that are not browser assets.
// It reads JSON loosely, since Check reports what is wrong with it.
func (b *Bundle) unlistedModules(files *tree, top []fs.DirEntry) []string {
	var declared struct {
		Frontend struct {
			Manifest string `json:"manifest"`
		} `json:"frontend"`
	}
	declared.Frontend.Manifest = manifestFile
	peek(b.declaration, &declared)
	var listed manifest
	if text, p := files.readText(declared.Frontend.Manifest, maxManifestBytes, assetFaults); p == nil {
		peek(text, &listed)
	}

	var modules []string
	for _, entry := range top {
		name := entry.Name()
		if strings.HasSuffix(name, ".wasm") && !strings.HasPrefix(name, ".") && !entry.IsDir() && !slices.Contains(listed.Files, name) {
			modules = append(modules, name)
		}
	}
	return modules
}

func (b *Bundle) files() (*tree, error) {
	if b.archive != nil {
		return newTree(b.archive, nil), nil
	}
	root, err := os.OpenRoot(b.folder)
	if err != nil {
		return nil, err
	}
	return newTree(root.FS(), root), nil
}
