package pybuild

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/author/private"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Marker is the file at the top of a Python plugin's folder.
const Marker = "pyproject.toml"

// maxBytes is what a bundle's source may hold.
const maxBytes = 96 << 20

// pyproject is what we read of that file. Of the build back ends' settings, those are the ones that say where the packages are.
type pyproject struct {
	Project struct {
		Name, Version         string
		Dependencies, Dynamic []string
		EntryPoints           map[string]map[string]string `toml:"entry-points"`
	}
	Tool struct {
		Deerflow map[string]any
		Hatch    struct {
			Build struct {
				Packages []string
				Targets  struct{ Wheel struct{ Packages []string } }
			}
		}
		Setuptools struct {
			Packages   any               // a list of names, or a table that says where to find them
			Modules    []string          `toml:"py-modules"`
			PackageDir map[string]string `toml:"package-dir"`
		}
	}
}

func readFolder(dir string) (*project, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file := filepath.Join(dir, Marker)
	declared, err := readPyproject(root.FS())
	if failure, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := failure.Position()
		return nil, fmt.Errorf("%s:%d: %s", file, line, strings.TrimPrefix(failure.Error(), "toml: "))
	}
	p := &project{entry: entry{Version: declared.Project.Version}, requires: declared.Project.Dependencies, files: bundle.Files{}}
	if err == nil {
		p.entry.Permissions, err = permissions(declared.Tool.Deerflow)
	}
	if err == nil && slices.Contains(declared.Project.Dynamic, "dependencies") {
		err = errors.New("its dependencies are dynamic, and no build back end is run here; list them under [project], or build the wheel and give that")
	}
	if err := cmp.Or(err, p.entry.choose(declared.Project.EntryPoints[entryGroup])); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}

	g := gatherer{source: root.FS(), files: p.files}
	if g.dir, err = private.RealPath(dir); err != nil {
		return nil, err
	}
	if p.entry.Path, err = g.gather(&declared, p.entry.Module); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if name := declared.Project.Name; projectName.FindString(name) == name && name != "" { // importlib.metadata then finds the plugin's own version.
		info := path.Join(sitePackages, strings.ReplaceAll(normalised(name), "-", "_")+".dist-info", "METADATA")
		p.files[info] = fmt.Appendf(nil, "Metadata-Version: 2.1\nName: %s\nVersion: %s\n", name, cmp.Or(p.entry.Version, "0"))
	}
	return p, nil
}

func readText(source fs.FS, name string) ([]byte, error) {
	text, err := fs.ReadFile(source, name)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	return text, err
}

func readPyproject(source fs.FS) (declared pyproject, err error) {
	text, err := readText(source, Marker)
	if err == nil {
		err = toml.Unmarshal(text, &declared)
	}
	return declared, err
}

// permissions refuses an unknown key, since a misspelt table would ask for whatever is granted.
func permissions(table map[string]any) (*hostfuncs.Permissions, error) {
	var own struct{ Permissions *hostfuncs.Permissions }
	text, _ := json.Marshal(table) // What can't be encoded fails to decode.
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&own); err != nil {
		reason := strings.TrimPrefix(err.Error(), "json: ")
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			reason = strings.ToLower(wrong.Field) + " has the wrong type"
		}
		return nil, fmt.Errorf(`[tool.deerflow]: %s; it has one table, [tool.deerflow.permissions], `+
			`with http = ["HOST"], secrets = ["NAME"], user_secrets.NAME = {title = "TITLE", hosts = ["HOST"]}, files = "read", `+
			`hooks = ["after_tool"], threads = "read", and true for shared_storage, jobs, webhooks or model`, reason)
	}
	if own.Permissions != nil {
		if err := own.Permissions.Validate(); err != nil {
			return nil, fmt.Errorf("[tool.deerflow.permissions]: %w", err)
		}
	}
	return own.Permissions, nil
}

// gatherer takes only what belongs to the plugin's packages: the folder may also have keys and a server's configuration.
type gatherer struct {
	source fs.FS
	dir    string // the source's real path
	files  bundle.Files
	size   int64
}

// gather takes the entry point's package and any other that is declared, and gives the folders that hold them.
func (g *gatherer) gather(declared *pyproject, module string) (roots []string, err error) {
	hatch, setuptools := declared.Tool.Hatch.Build, declared.Tool.Setuptools
	packages, folders := slices.Concat(hatch.Packages, hatch.Targets.Wheel.Packages), []string{setuptools.PackageDir[""]}
	for _, name := range packages {
		folders = append(folders, path.Dir(path.Clean(name)))
	}
	names := slices.Concat([]string{module}, setuptools.Modules, texts(setuptools.Packages))
	if table, ok := setuptools.Packages.(map[string]any); ok {
		find, _ := table["find"].(map[string]any)
		folders = append(folders, texts(find["where"])...)
	}
	folders = append(folders, "src")
	for _, name := range names {
		top, _, _ := strings.Cut(name, ".")
		found := g.find(top, folders)
		if found == "" {
			return nil, fmt.Errorf("%s names the module %s, but there is no %s/ or %[3]s.py here or in src/", Marker, name, top)
		}
		packages = append(packages, found)
	}
	for _, name := range packages {
		name = path.Clean(name)
		if err := g.addPackage(name); err != nil {
			return nil, err
		}
		roots = append(roots, path.Dir(name))
	}
	slices.Sort(roots)
	return slices.Compact(roots), nil
}

func texts(list any) (found []string) {
	items, _ := list.([]any)
	for _, item := range items {
		found = append(found, fmt.Sprint(item))
	}
	return found
}

// find looks in Python's order: a package, a module, and only then a folder with no __init__.py.
func (g *gatherer) find(top string, folders []string) string {
	for _, suffix := range []string{"/__init__.py", ".py", ""} {
		for _, folder := range folders {
			name := path.Join(folder, top) + suffix
			if _, err := fs.Stat(g.source, name); err == nil {
				return strings.TrimSuffix(name, "/__init__.py")
			}
		}
	}
	return ""
}

func (g *gatherer) addPackage(name string) error {
	if path.Ext(name) == ".py" {
		return g.addLooseModules(path.Dir(name))
	} else if name == "." {
		return errors.New(Marker + " lists the whole folder as a package; name the package's own folder")
	}
	return fs.WalkDir(g.source, name, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (isLeftOut(entry.Name()) || g.isEnvironment(name)):
			return fs.SkipDir
		case isLeftOut(entry.Name()) || entry.IsDir():
			return nil
		}
		return g.add(name)
	})
}

func isLeftOut(name string) bool {
	return private.IsName(name) || slices.Contains([]string{"__pycache__", "__MACOSX", "node_modules", "Thumbs.db", "desktop.ini"}, name) ||
		slices.Contains([]string{".pyc", ".orig", ".rej", ".bak"}, path.Ext(name)) || strings.HasSuffix(name, "~")
}

// isEnvironment knows a virtual environment by its content, since it may have any name.
func (g *gatherer) isEnvironment(dir string) bool {
	_, err := fs.Stat(g.source, path.Join(dir, "pyvenv.cfg"))
	return err == nil
}

// addLooseModules is for a plugin that is no package. It takes the modules and scripts beside it, and the files of a browser manifest.
func (g *gatherer) addLooseModules(dir string) error {
	entries, err := fs.ReadDir(g.source, dir)
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, entry := range entries {
		base, name := entry.Name(), path.Join(dir, entry.Name())
		switch extension := path.Ext(base); {
		case isLeftOut(base) || entry.IsDir() || IsTest(base) || base == "setup.py":
		case extension == ".py" || extension == ".mjs" || extension == ".js":
			wanted[name] = true
		case extension == ".json":
			var manifest struct {
				SchemaVersion any `json:"schema_version"`
				Files         []string
			}
			text, _ := readText(g.source, name) // The loader names what is wrong with a manifest.
			_ = json.Unmarshal(text, &manifest)
			if manifest.SchemaVersion == nil && base != "ui_manifest.json" {
				continue
			}
			wanted[name] = true
			for _, listed := range manifest.Files {
				listed = path.Join(dir, listed)
				info, err := fs.Stat(g.source, listed)
				wanted[listed] = err == nil && !info.IsDir() && !isLeftOut(path.Base(listed))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if !wanted[name] {
			continue
		}
		if err := g.add(name); err != nil {
			return err
		}
	}
	return nil
}

// IsTest reports whether a file is named as pytest's are.
func IsTest(name string) bool {
	return strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test.py") || name == "conftest.py"
}

func (g *gatherer) add(name string) error {
	if _, has := g.files[name]; has {
		return nil
	}
	info, err := fs.Stat(g.source, name)
	if err != nil {
		return fmt.Errorf("%w; if it is a link, put a copy there", err)
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a link to a folder, or a special file; put a copy there", name)
	}
	file, err := private.RealPath(filepath.Join(g.dir, name))
	if err != nil {
		return err
	}
	if err := private.CheckPlace(g.dir, file); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	g.size += info.Size()
	if g.size > maxBytes {
		return fmt.Errorf("with %s the plugin's files pass %d MiB; move what it does not need out of its package", name, maxBytes>>20)
	}
	g.files[name], err = fs.ReadFile(g.source, name)
	return cmp.Or(err, private.CheckContent(name, g.files[name]))
}
