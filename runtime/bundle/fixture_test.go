package bundle_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// files is a bundle's content by path. A text that begins with link is a
// symlink's target.
type files map[string]string

const (
	link   = "-> "
	remove = "(remove)"
	module = "\x00asm, never run here"
)

// valid is a whole bundle, with the given keys of its declaration replaced.
func valid(keys ...string) files {
	members := map[string]json.RawMessage{}
	for _, text := range append([]string{`"namespace":"acme.notes","title":"Notes","frontend":{"module":"notes.v1"},"backend":[{"name":"add"}]`}, keys...) {
		if err := json.Unmarshal([]byte("{"+text+"}"), &members); err != nil {
			panic(err)
		}
	}
	declaration, _ := json.MarshalIndent(members, "", " ")
	return files{
		"plugin.json":      string(declaration),
		"plugin.wasm":      module,
		"ui_manifest.json": "{\n\"schema_version\": 1,\n\"files\": [\"static/index.mjs\", \"a.css\"],\n\"entry\": \"static/index.mjs\"\n}\n",
		"static/index.mjs": "export default {};\n",
		"a.css":            "p{}",
	}
}

func (f files) with(changes files) files {
	changed := maps.Clone(f)
	maps.Copy(changed, changes)
	maps.DeleteFunc(changed, func(_, text string) bool { return text == remove })
	return changed
}

// listing gives a bundle whose manifest lists the entry and the paths.
func (f files) listing(paths ...string) files {
	list, _ := json.Marshal(append([]string{"static/index.mjs"}, paths...))
	return f.with(files{"ui_manifest.json": `{"schema_version":1,"entry":"static/index.mjs","files":` + string(list) + "}"})
}

func (f files) folder(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, ok := strings.CutPrefix(text, link); ok {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(text), 0o600))
		}
	}
	return dir
}

func (f files) zip(t testing.TB) string { return save(t, f.zipped(t, nil)) }

// zipped lets more add entries that a map cannot hold.
func (f files) zipped(t testing.TB, more func(*zip.Writer)) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header := &zip.FileHeader{Name: name}
		text, isLink := strings.CutPrefix(f[name], link)
		if isLink {
			header.SetMode(fs.ModeSymlink | 0o777)
		} else if len(text) > 10 && len(text) < 1000 {
			header.Method = zip.Deflate
		}
		w, err := archive.CreateHeader(header)
		must(t, err)
		_, err = w.Write([]byte(text))
		must(t, err)
	}
	if more != nil {
		more(archive)
	}
	must(t, archive.Close())
	return data.Bytes()
}

func save(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bundle.zip")
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exports(name string) error {
	if name != "invoke" && name != "other" {
		return fmt.Errorf("the module exports no function %.80q", name)
	}
	return nil
}

func load(path string, config map[string]any) (*bundle.Contribution, error) {
	b, err := bundle.Open(path)
	if err != nil {
		return nil, err
	}
	return declare(b, nil, config)
}

// declare gives the first problem as an error, as a load does.
func declare(b *bundle.Bundle, installed []byte, config map[string]any) (*bundle.Contribution, error) {
	declared, problems := b.Check(installed, config, exports)
	if len(problems) > 0 {
		return nil, problems[0]
	}
	return declared, nil
}

// expectProblem requires the exact message, and then a text that contains detail.
func expectProblem(t *testing.T, err error, message, detail string) {
	t.Helper()
	p, ok := errors.AsType[*bundle.Problem](err)
	if !ok {
		t.Fatalf("got %v, want the problem %q", err, message)
	}
	rest, _ := strings.CutPrefix(p.Error(), message)
	if p.Message != message || p.Place == "" || p.Fix == "" || !strings.Contains(rest, detail) {
		t.Errorf("got  %v\nwant %s … %s", err, message, detail)
	}
}

// broken is a bundle that breaks one rule.
type broken struct {
	name   string
	files  files
	detail string
}

// expectRule requires the same answer from each bundle as a folder and as a zip.
func expectRule(t *testing.T, message string, cases ...broken) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for _, path := range []string{c.files.folder(t), c.files.zip(t)} {
				_, err := load(path, nil)
				expectProblem(t, err, message, c.detail)
			}
		})
	}
}

// repeat joins n copies of item with commas, with each copy's number in place of #.
func repeat(n int, item string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

func letters(n int) string { return strings.Repeat("a", n) }
