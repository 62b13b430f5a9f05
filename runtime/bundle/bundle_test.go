package bundle_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func (f files) renamed(rename func(string) string) files {
	out := files{}
	for name, text := range f {
		out[rename(name)] = text
	}
	return out
}

func (f files) under(prefix string) files {
	return f.renamed(func(name string) string { return prefix + name })
}

func (f files) resaved(save func(string) string) files {
	return f.with(files{"plugin.json": save(f["plugin.json"]), "ui_manifest.json": save(f["ui_manifest.json"])})
}

func TestBundlesAsPeopleMakeThemLoadTheSame(t *testing.T) {
	clean, err := load(valid().folder(t), nil)
	must(t, err)
	backslashes := strings.NewReplacer("/", `\`).Replace
	for name, path := range map[string]string{
		"zip":             valid().zip(t),
		"top folder":      valid().under("我的 notes/").with(files{"我的 notes/": "", "我的 notes/static/": ""}).zip(t),
		"two top folders": valid().under("dist/notes/").zip(t),
		"dot":             valid().under("./").with(files{"./": ""}).zip(t),
		"macOS":           valid().under("notes/").with(files{"__MACOSX/notes/._plugin.wasm": "x", ".DS_Store": "x", "._notes": "x"}).zip(t),
		"Windows":         valid().under("notes/").with(files{"notes/static/": "", "Thumbs.db": "x"}).renamed(backslashes).zip(t),
		"code page":       valid().under("\xb1\xca\xbc\xc7/").zip(t),
		"BOM and CRLF":    valid().resaved(func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") }).folder(t),
		"UTF-16": valid().resaved(func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		}).folder(t),
		"source folder": valid().with(files{"main.go": "", "node_modules/.bin/x": link + "/nowhere", "node_modules/big": letters(5 << 20)}).folder(t),
		"source zip":    valid().with(files{"node_modules/x": link + "/nowhere", "node_modules/a": "", "node_modules/A": ""}).zip(t),
	} {
		t.Run(name, func(t *testing.T) {
			c, err := load(path, nil)
			must(t, err)
			expectEqual(t, c, clean)
		})
	}
}

func TestTheBackendIsTheOneModuleThatIsNoAsset(t *testing.T) {
	bare := valid().with(files{"plugin.wasm": remove})
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"plugin.wasm first": {valid().with(files{"a.wasm": "other"}), module},
		"any name":          {bare.with(files{"notes.wasm": module, "._notes.wasm": "litter", "sub/a.wasm": "other"}), module},
		"beside an asset":   {bare.with(files{"notes.wasm": module, "ui.wasm": "other"}).listing("ui.wasm"), module},
		"only an asset":     {bare.with(files{"ui.wasm": "other"}).listing("ui.wasm"), ""},
		"another manifest":  {files{"plugin.json": `{"frontend":{"manifest":"m.json"}}`, "m.json": `{"files":["ui.wasm"]}`, "ui.wasm": "other"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			b, err := bundle.Open(c.files.folder(t))
			must(t, err)
			expectEqual(t, string(b.Wasm()), c.want)
		})
	}
	expectRule(t, "A bundle must have at most one backend module",
		broken{"two", bare.with(files{"a.wasm": module, "b.wasm": module}), `"a.wasm" and "b.wasm"`})
	expectRule(t, "Bundle files must be regular files inside the bundle",
		broken{"linked module", valid().with(files{"plugin.wasm": link + "a.css"}), "is a symlink"},
		broken{"linked declaration", valid().with(files{"plugin.json": link + "../plugin.json"}), "is a symlink"},
		broken{"another case", files{"Plugin.JSON": "{}"}, `rename "Plugin.JSON" to "plugin.json"`})
}

func TestSourceIsABackendOfOneFile(t *testing.T) {
	pack := func(s bundle.Source) string {
		packed, err := s.Pack()
		must(t, err)
		return string(packed)
	}
	source := bundle.Source{Engine: "javascript", Files: bundle.Files{"lib/a.js": []byte("1")}}
	bare := valid().with(files{"plugin.wasm": remove})
	b, err := bundle.Open(bare.with(files{"plugin.source": pack(source)}).zip(t))
	must(t, err)
	expectEqual(t, *b.Source(), source)
	c, err := declare(b, nil, nil)
	must(t, err)
	if c.Engine != "javascript" || !slices.Contains(c.Paths, "plugin.source") {
		t.Errorf("the engine is %q, and the files are %q", c.Engine, c.Paths)
	}

	with := func(text string) files { return bare.with(files{"plugin.source": text}) }
	expectRule(t, "A bundle must have at most one backend module",
		broken{"both", valid().with(files{"plugin.source": pack(source)}), "another language"})
	expectRule(t, "Invalid bundle archive", broken{"cut short", with(pack(source)[:40]), "it is damaged"})
	expectRule(t, "The host has no engine for this source", broken{"no name", with(pack(bundle.Source{})), "it names no engine"})
	expectRule(t, "Bundle size limit exceeded",
		broken{"a bomb", with(pack(bundle.Source{Engine: "javascript", Files: bundle.Files{"a": make([]byte, 64<<20+1)}})), "of 64 MiB each"})
}

func TestAPluginMayBeOnlyBrowserCode(t *testing.T) {
	c, err := load(valid(`"backend":[]`).with(files{"plugin.wasm": remove}).zip(t), nil)
	must(t, err)
	expectEqual(t, c.Frontend.Revision, revision)
}

func TestNamingAModuleInPlaceOfItsFolderSaysSo(t *testing.T) {
	_, err := load(filepath.Join(valid().folder(t), "plugin.wasm"), nil)
	expectProblem(t, err, "Invalid plugin declaration", "their folder or zip, not the .wasm")
}

func TestWhatIsNoBundleSaysWhatItIs(t *testing.T) {
	whole := valid().zipped(t, nil)
	for detail, path := range map[string]string{
		"no such file or folder": filepath.Join(t.TempDir(), "gone"),
		"deerflow plugin build":  files{"main.go": ""}.folder(t),
		"at its top":             valid().under("a/").with(valid().under("b/")).zip(t),
		"a bare module":          save(t, []byte(module)),
		"a whole zip":            save(t, whole[:len(whole)/2]),
	} {
		_, err := bundle.Open(path)
		expectProblem(t, err, "Not a plugin bundle", detail)
	}
}

func TestAmbiguousArchivesAreRefused(t *testing.T) {
	for _, c := range []struct {
		header zip.FileHeader
		detail string
	}{
		{zip.FileHeader{Name: "../x"}, "leads outside"},
		{zip.FileHeader{Name: `static\..\..\x`}, "leads outside"},
		{zip.FileHeader{Name: "/x"}, "leads outside"},
		{zip.FileHeader{Name: `C:\x`}, "leads outside"},
		{zip.FileHeader{Name: "plugin.wasm"}, `"plugin.wasm" twice`},
		{zip.FileHeader{Name: `.\static\index.mjs`}, `"static/index.mjs" twice`},
		{zip.FileHeader{Name: "static"}, `"static" twice`},
		{zip.FileHeader{Name: "a.css/x"}, `"a.css" twice`},
		{zip.FileHeader{Name: strings.Repeat("a/", 65) + "x"}, "64 folders"},
		{zip.FileHeader{Name: "x", Flags: 1}, "encrypted"},
	} {
		_, err := bundle.Open(save(t, valid().zipped(t, func(w *zip.Writer) {
			_, err := w.CreateRaw(&c.header)
			must(t, err)
		})))
		expectProblem(t, err, "Invalid bundle archive", c.detail)
	}

	_, err := load(valid().with(files{"PLUGIN.wasm": "other"}).zip(t), nil)
	expectProblem(t, err, "Bundle files must be regular files inside the bundle", "differ only in case")
	_, err = load(valid().with(files{"Static/index.mjs": "other"}).zip(t), nil)
	expectProblem(t, err, "Browser asset must be a regular file inside its package", "differ only in case")
}

func TestArchivesCannotUnpackToMoreThanTheLimits(t *testing.T) {
	claiming := func(size uint64) string {
		return save(t, valid().with(files{"plugin.wasm": remove}).zipped(t, func(w *zip.Writer) {
			file, err := w.CreateRaw(&zip.FileHeader{Name: "plugin.wasm", CompressedSize64: 1 << 20, UncompressedSize64: size})
			must(t, err)
			_, err = file.Write(make([]byte, 1<<20))
			must(t, err)
		}))
	}
	for _, size := range []uint64{64<<20 + 1, 1 << 63} {
		_, err := bundle.Open(claiming(size))
		expectProblem(t, err, "Bundle size limit exceeded", fmt.Sprint(size, " bytes, and the limit is 64 MiB"))
	}
	_, err := bundle.Open(claiming(10))
	expectProblem(t, err, "Bundle files must be regular files inside the bundle", "cannot be read")

	manyFolders := valid()
	for i := range 2000 {
		manyFolders[fmt.Sprint(i, strings.Repeat("/a", 60))] = ""
	}
	_, err = bundle.Open(manyFolders.zip(t))
	expectProblem(t, err, "Bundle size limit exceeded", "100000 files and folders")

	large := save(t, nil)
	must(t, os.Truncate(large, 96<<20+1))
	_, err = bundle.Open(large)
	expectProblem(t, err, "Bundle size limit exceeded", "96 MiB")
}

func FuzzArchive(f *testing.F) {
	f.Add(valid().zipped(f, nil))
	f.Add(files{`n\plugin.json`: "{}", `n\a.wasm`: module, `n\b`: link + "a.wasm", "__MACOSX/": ""}.zipped(f, nil))
	path := save(f, nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		must(t, os.WriteFile(path, data, 0o600))
		_, err := load(path, nil)
		if _, ok := errors.AsType[*bundle.Problem](err); err != nil && !ok {
			t.Fatalf("not a problem: %v", err)
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(valid()["ui_manifest.json"]))
	dir := valid().folder(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		must(t, os.WriteFile(filepath.Join(dir, "ui_manifest.json"), text, 0o600))
		c, err := load(dir, nil)
		if err != nil {
			return
		}
		if _, ok := c.Frontend.Files[c.Frontend.Entry]; !ok {
			t.Error("the entry is not among the files")
		}
		for path, asset := range c.Frontend.Files {
			if !fs.ValidPath(path) || asset.MediaType == "" {
				t.Errorf("accepted %q as %q", path, asset.MediaType)
			}
		}
	})
}

func TestAZipWithAFileBesideThePluginsFolderNamesThatFolder(t *testing.T) {
	_, err := load(files{"README.txt": "Hello", "docs/a.txt": "", "p/plugin.json": "{}"}.zip(t), nil)
	expectProblem(t, err, bundle.RuleNotBundle.Message, `the folder "p" has one`)
}
