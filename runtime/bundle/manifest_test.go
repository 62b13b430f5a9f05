package bundle_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// revision is that of valid(), computed apart from this package with Python's json and hashlib.
const revision = "0ff5939af1298fe01c970070f140a7c6e47d281f3f4d598d64872050dc6b44a5"

func manifest(text string) files { return valid().with(files{"ui_manifest.json": text}) }

func TestOnlyListedFilesAreKept(t *testing.T) {
	dir := valid().with(files{"secret.json": "{}"}).folder(t)
	c, err := load(dir, nil)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "a.css"), []byte("b{}"), 0o600))
	expectEqual(t, c.Frontend, &bundle.Frontend{
		Module: "notes.v1", Transport: "assets-v1", Entry: "static/index.mjs", Revision: revision,
		Files: map[string]bundle.Asset{
			"static/index.mjs": {MediaType: "text/javascript", Data: []byte("export default {};\n")},
			"a.css":            {MediaType: "text/css", Data: []byte("p{}")},
		},
	})

	changed, err := load(dir, nil)
	must(t, err)
	if changed.Frontend.Revision == revision {
		t.Error("a changed file kept the revision")
	}
}

func TestEachFileTypeHasItsMediaType(t *testing.T) {
	types := map[string]string{
		"js": "text/javascript", "mjs": "text/javascript", "css": "text/css", "json": "application/json", "js.map": "application/json",
		"wasm": "application/wasm", "png": "image/png", "jpg": "image/jpeg", "jpeg": "image/jpeg", "gif": "image/gif", "webp": "image/webp",
		"svg": "image/svg+xml", "ico": "image/x-icon", "woff": "font/woff", "woff2": "font/woff2", "ttf": "font/ttf", "otf": "font/otf",
	}
	content := valid()
	var paths []string
	for extension := range types {
		content["_/-."+extension], paths = "", append(paths, "_/-."+extension)
	}
	c, err := load(content.listing(paths...).zip(t), nil)
	must(t, err)
	for extension, want := range types {
		expectEqual(t, c.Frontend.Files["_/-."+extension].MediaType, want)
	}
}

func TestTheManifestHasExactlyThreeKeys(t *testing.T) {
	const rest = `"entry":"static/index.mjs","files":["static/index.mjs"]`
	expectRule(t, "Unsupported browser asset manifest; expected schema_version 1",
		broken{"version 2", manifest(`{"schema_version":2,` + rest + `}`), "(ui_manifest.json: schema_version): write 1, not 2"},
		broken{"1.0", manifest(`{"schema_version":1.0,` + rest + `}`), "not 1.0"},
		broken{"true", manifest(`{"schema_version":true,` + rest + `}`), "not true"},
		broken{"missing key", manifest(`{` + rest + `}`), `add the key "schema_version"`},
		broken{"extra key", manifest(`{"schema_version":1,"name":"",` + rest + `}`), `unknown key "name"`},
		broken{"list", manifest(`[]`), "JSON object"},
		broken{"malformed", manifest("{\n'entry'"), "ui_manifest.json:2"})
	expectRule(t, "Duplicate browser manifest key",
		broken{"entry", manifest(`{"schema_version":1,` + rest + `,"\u0065ntry":"static/index.mjs"}`), `"entry" appears twice`})
}

func TestTheManifestListsUniquePlainPaths(t *testing.T) {
	cases := []broken{
		{"none", manifest(`{"schema_version":1,"entry":"a.js","files":[]}`), "from 1 to 256"},
		{"257", manifest(`{"schema_version":1,"entry":"0.js","files":[` + repeat(257, `"#.js"`) + `]}`), "it lists 257"},
		{"text", manifest(`{"schema_version":1,"entry":"a.js","files":"a.js"}`), "must be a list"},
		{"number", manifest(`{"schema_version":1,"entry":"a.js","files":[1]}`), "files[0]): it must be a string"},
		{"twice", valid().listing("a.css", "a.css"), `files[2]): "a.css" is listed twice`},
	}
	for _, path := range []string{
		"", "../a.css", "./a.css", "/a.css", "static/../a.css", "static//a.css", "static/", ".env.json", `static\a.css`,
		"a%2e.css", "a.css?v=1", "a b.css", "é.css", "a.css\n", "C:/a.css", letters(509) + ".css",
	} {
		cases = append(cases, broken{"malformed", valid().listing(path), "files[1]"})
	}
	expectRule(t, "Browser manifest must list unique asset paths", cases...)
}

func TestTheEntryIsAListedModule(t *testing.T) {
	entry := func(value string) files {
		return manifest(`{"schema_version":1,"files":["a.css"],"entry":` + value + `}`)
	}
	expectRule(t, "Browser manifest entry must be a listed JavaScript module",
		broken{"unlisted", entry(`"static/index.mjs"`), "ui_manifest.json: entry"},
		broken{"stylesheet", entry(`"a.css"`), ".js or .mjs"},
		broken{"list", entry(`[]`), "must be a string"})
}

func TestPagesAndServerFilesAreNeverAssets(t *testing.T) {
	expectRule(t, "Unsupported browser asset file type",
		broken{"HTML", valid().listing("index.html"), `"index.html" must end in one of .css`},
		broken{"source", valid().listing("main.go"), "files[1]"},
		broken{"no extension", valid().listing("js"), "files[1]"})
}

func TestAssetsAreNotReachedThroughSymlinks(t *testing.T) {
	outside := valid().folder(t)
	expectRule(t, "Browser assets must not contain symlinks",
		broken{"out", valid().with(files{"a.css": link + filepath.Join(outside, "a.css")}), "a.css is a symlink"},
		broken{"within", valid().with(files{"b.css": link + "a.css"}).listing("b.css"), "b.css is a symlink"},
		broken{"folder", valid().with(files{"alias": link + "static"}).listing("alias/index.mjs"), "alias is a symlink"},
		broken{"manifest", manifest(link + filepath.Join(outside, "ui_manifest.json")), "ui_manifest.json is a symlink"})

	root := filepath.Join(files{"root": link + outside}.folder(t), "root")
	for _, path := range []string{root, root + "/", root + "/."} {
		_, err := load(path, nil)
		expectProblem(t, err, "Browser asset root must not be a symlink", root)
	}
}

func TestAssetsAreRegularFiles(t *testing.T) {
	expectRule(t, "Browser asset must be a regular file inside its package",
		broken{"missing", valid().listing("gone.js"), "(gone.js): file does not exist"},
		broken{"missing manifest", manifest(remove), "(ui_manifest.json): file does not exist"},
		broken{"manifest outside", valid(`"frontend":{"module":"m","manifest":"../m.json"}`), "frontend.manifest"},
		broken{"folder", valid().with(files{"lib.js/a": ""}).listing("lib.js"), "it is a folder"},
		broken{"under a file", valid().listing("a.css/b.js"), "a.css is not a folder"},
		broken{"another case", valid().listing("A.css"), `rename "a.css" to "A.css"`})

	if _, err := load(valid().listing("gone.js").folder(t), nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestAssetsAreBoundedInSize(t *testing.T) {
	const mebibyte = 1 << 20
	four := letters(4 * mebibyte)
	full := valid().with(files{"static/index.mjs": four, "a.css": four, "b.css": four, "c.css": four, "d.css": "x"})
	padded := func(size int) files {
		text := valid()["ui_manifest.json"]
		return manifest(text + strings.Repeat(" ", size-len(text)))
	}
	expectRule(t, "Browser asset size limit exceeded",
		broken{"manifest", padded(64<<10 + 1), "the limit is 64 KiB"},
		broken{"one file", valid().with(files{"a.css": four + "x"}), "(a.css): it has 4194305 bytes, and the limit is 4 MiB"},
		broken{"together", full.listing("a.css", "b.css", "c.css", "d.css"), "(d.css): with it the files pass 16 MiB"})

	for _, largest := range []files{padded(64 << 10), full.listing("a.css", "b.css", "c.css")} {
		_, err := load(largest.folder(t), nil)
		must(t, err)
	}
}
