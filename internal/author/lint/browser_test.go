package lint

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const goodExport = "\nexport default {apiVersion: 1, module: 'page.v1'};"

type files = map[string]string

func TestMain(m *testing.M) {
	Serve()
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folder(t testing.TB, content files) string {
	dir := t.TempDir()
	for name, text := range content {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

// page gives a bundle that lists all the assets. Its entry is ui/index.mjs.
func page(t testing.TB, assets files) string {
	manifest, _ := json.Marshal(map[string]any{"schema_version": 1, "entry": "ui/index.mjs", "files": slices.Sorted(maps.Keys(assets))})
	content := files{"ui_manifest.json": string(manifest), "plugin.json": `{"namespace": "page", "title": "Page", "frontend": {"module": "page.v1"}}`}
	maps.Copy(content, assets)
	return folder(t, content)
}

func check(t testing.TB, o Options, paths ...string) []*Report {
	registry, err := runtime.New(runtime.Options{Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	defer registry.Close()
	var sources []runtime.Source
	for _, path := range paths {
		sources = append(sources, runtime.Source{Path: path})
	}
	reports, err := Check(t.Context(), registry, sources, o)
	must(t, err)
	return reports
}

// expect compares a bundle's problems with a list such as "inner-html index.mjs:2".
func expect(t *testing.T, path, about, want string) {
	t.Helper()
	var got []string
	for _, p := range check(t, Options{}, path)[0].findings() {
		got = append(got, fmt.Sprintf("%s %s:%d", p.Rule, filepath.Base(p.File), p.Line))
	}
	if text := strings.Join(got, ", "); text != want {
		t.Errorf("%.300s\ngot %q, want %q", about, text, want)
	}
}

func TestWhatAScriptDoes(t *testing.T) {
	for id, scripts := range map[string][]string{
		"import-bare":     {`import "react"`, `export * from "@scope/pkg"`, `import("lit")`, `import x from "util.mjs"`},
		"import-absolute": {`import "/static/a.mjs"`, `import "//cdn.example.com/a.js"`, `import("data:text/javascript,1")`, `fetch("https://example.com/a")`, `new WebSocket("wss://example.com")`},
		"import-unlisted": {
			`import "./util"`, `import "./Util.mjs"`, `import "../../ui/util.mjs"`, `export {a} from "./gone.mjs"`, "import(`./gone.mjs`)",
			`img.src = new URL("logo.png", import.meta.url)`, `fetch(new URL('./gone.json', import.meta.url))`,
		},
		"inner-html": {
			`a.innerHTML = b`, `a["innerHTML"]+=b`, `a.b().outerHTML = "<b>" + c`, `a.insertAdjacentHTML('beforeend', b)`, `document.write(a)`,
			`log("名前😀"), a.innerHTML = b`, `/名前😀/.test(a) && (a.innerHTML = b)`, `a.innerHTML = "" + b`, "a.innerHTML = `<p>${b}</p>`", `Object.assign(a, {innerHTML: b})`,
		},
		"gateway-fetch": {
			`fetch('/api/models')`, "fetch(`/api/threads/${id}`)", `window.fetch(location.origin + "/api/memory")`, "fetch(`${base}/api/x`)",
			`const url = "/api/skills"; fetch(url)`, `new EventSource("/api/runs")`, `xhr.open('GET', '/api/models')`, `xhr.open('get', '/api/models')`,
			`fetch(new URL("/api/x", location.href))`, `fetch("/api/threads/" + id)`,
		},
		"asset-secret": {
			`use("sk-` + strings.Repeat("a1", 12) + `")`, `use("ghp_` + strings.Repeat("B2", 18) + `")`, `use("AKIA` + strings.Repeat("C3", 8) + `")`,
			`h = {Authorization: "Bearer ` + strings.Repeat("d4", 12) + `"}`, "// -----BEGIN " + "PRIVATE KEY-----",
		},
		"source-map":    {`//# sourceMappingURL=data:application/json;base64,eyJ2ZXJzaW9uIjozfQ==`},
		"script-syntax": {`let a: number = 1`, `const = 1`},
		"": {
			`import "./util.mjs"`, `import "../ui/util.mjs?v=2#x"`, `import(name)`, `new URL(".", import.meta.url)`, `fetch(new URL("util.mjs", import.meta.url))`,
			`// a.innerHTML = b; import "react"; fetch("/api/x")`, `log('a.innerHTML = b', 'fetch("/api/x")')`, "log(`import 'react'`)",
			`a.innerHTML = ""`, `if (a.innerHTML === b) log(a.outerHTML)`, `a.innerHTML = "<hr>"`, "a.innerHTML = `<p class=\"a\">\n</p>`", `a.innerHTML = '<p class="a">'`,
			`fetch(url)`, `prefetch("/api/x")`, `let url = "/api/x"; url = other; fetch(url)`, `link.href = "https://example.com"`,
			`a.className = "sk-spinner-double-bounce-large"`, `const token = "text-shown-to-the-reader"`,
		},
	} {
		want := ""
		if id != "" {
			want = id + " index.mjs:2"
		}
		for _, script := range scripts {
			expect(t, page(t, files{"ui/index.mjs": "\ufeff/* One line. */\r\n" + script + goodExport, "ui/util.mjs": ""}), script, want)
		}
	}
}

func TestTheDefaultExportIsComparedWithTheDeclaration(t *testing.T) {
	for script, want := range map[string]string{
		"export const a = 1":                                                       "index.mjs:1",
		"export default {module: 'page.v1'}":                                       "index.mjs:1",
		"export default {\napiVersion: 2, module: 'page.v1'}":                      "index.mjs:2",
		"const module = 'x';\nexport default {apiVersion: 1, module}":              "index.mjs:2",
		"const a = {apiVersion: 1,\n'module': `x`}; const b = a; export default b": "index.mjs:2",
		"export default define({apiVersion: 1,\nmodule: 'x'})":                     "index.mjs:2",
		"export {default} from './util.mjs'":                                       "util.mjs:3",
		"var e={apiVersion:1,module:'x'},t=2;export{e as default,t}":               "index.mjs:1",

		"const module = 'page.v1'; export default {apiVersion: 1, module}":           "",
		"import {id} from './util.mjs'; export default {apiVersion: 1, module: id}":  "",
		"export default {apiVersion: 1, module: 'page' + version}":                   "",
		"export default {apiVersion: 1, help: {module: 'x'}, module: 'page.v1'}":     "",
		"import base from './util.mjs'; export default {...base, module: 'page.v1'}": "",
		"const a = {apiVersion: 1}; a.module = 'page.v1'; export default a":          "",
		"export default make()": "",
	} {
		if want != "" {
			want = "module-mismatch " + want
		}
		expect(t, page(t, files{"ui/index.mjs": script, "ui/util.mjs": "export const id = 'page.v1';\n\nexport default {apiVersion: 1, module: 'util'}"}), script, want)
	}
}

func TestAStyleSheetsURLsAreResolved(t *testing.T) {
	const sheet = `@import "theme.css";
@import url(https://fonts.example.com/a.css);
a { background: url(data:image/gif;base64,R0lG), url("#shape"), url(../logo.svg) }
b { background: url(gone.png) }`
	expect(t, page(t, files{"ui/index.mjs": goodExport, "ui/a.css": sheet, "ui/theme.css": "", "logo.svg": "<svg/>"}), sheet,
		"import-absolute a.css:2, import-unlisted a.css:4")
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	expect(t, folder(t, files{
		"plugin.wasm": "not a module",
		"plugin.json": `{"namespace": "Bad",
"tools": [{"name": "a", "input_schema": {"type": "object", "anyOf": [{}]}}],
"frontend": {"module": "page.v1"}, "colour": 1,
"fields": [{"key": "n", "title": "N", "kind": "integer", "default": 1.5}]}`,
		"ui_manifest.json": `{"schema_version": 1, "entry": "a.mjs",
"files": ["a.mjs", "gone.mjs"]}`,
		"a.mjs": "import './gone.mjs';\nimport 'lit';" + goodExport,
	}), "", "wasm-invalid plugin.wasm:0, declaration-format plugin.json:3, tool-declaration plugin.json:2, asset-file ui_manifest.json:2, "+
		"namespace plugin.json:1, settings plugin.json:1, field-value plugin.json:4, import-bare a.mjs:2, schema-portability plugin.json:2")
}

func TestCodeThatNestsWithoutEndIsRefused(t *testing.T) {
	long := goodExport + "//" + strings.Repeat(" ", shallowBytes)
	for _, level := range []string{"[", `["]",`, "!", "a."} {
		script := strings.Repeat(level, 50_000) + "a"
		expect(t, page(t, files{"ui/a.mjs": long, "ui/deep.mjs": script, "ui/index.mjs": long}), level, "script-syntax deep.mjs:1")
	}
	expect(t, page(t, files{"ui/a.css": strings.Repeat("a{", 50_000), "ui/index.mjs": goodExport}), "a{", "script-syntax a.css:1")
	expect(t, page(t, files{"ui/index.mjs": strings.Repeat("if (a) b(); else ", 500) + "a.innerHTML = b" + goodExport}), "a long chain", "inner-html index.mjs:1")
}

func TestRepeatsAreBounded(t *testing.T) {
	if got := check(t, Options{}, page(t, files{"ui/index.mjs": strings.Repeat("a.innerHTML = b;\n", 500) + goodExport}))[0].Warnings; len(got) != maxPerRule {
		t.Errorf("got %d warnings", len(got))
	}
}

func FuzzScript(f *testing.F) {
	f.Add("import './a.mjs'; const u = `/api/${a}`; fetch(u); a.innerHTML = /名/ + b" + goodExport)
	f.Add("module.exports = {apiVersion: 1}\u2028`\u2029`")
	f.Add("const a = {id: `a`, mount() { /[}]/.test(1 / 2) }}; export default f({surfaces: [a, {...a, slot: 1}]})")
	f.Fuzz(func(t *testing.T, code string) {
		r := &Report{counts: map[string]int{}, found: &runtime.Examination{Contribution: &bundle.Contribution{Frontend: &bundle.Frontend{
			Module: "page.v1", Entry: "a.mjs", Files: map[string]bundle.Asset{"a.mjs": {MediaType: javaScript, Data: []byte(code)}},
		}}}}
		must(t, r.browserCode(t.Context()))
		for _, p := range r.Warnings {
			if p.File != "a.mjs" || p.Line < 0 || p.Line > 1+len(code) {
				t.Errorf("%v is at %s:%d", p, p.File, p.Line)
			}
		}
	})
}

func TestSurfacesAreHeldToTheWorkspacesRules(t *testing.T) {
	const good = `id: "a", slot: "page", title: "A", mount() {}`
	for want, lists := range map[string][]string{
		"surface-refused index.mjs:3": {
			`[{id: "a", slot: "thread-toolbar", title: "A", mount() {}}]`, `[{...base, slot: toolbar}]`, "[{...base, 'slot': `x`}]",
			`[{id: "My page", slot: "page", title: "A", mount}]`, `[{id: "a", slot: "page", title: " ", mount}]`,
			`[{id: "a", title: "A", mount}]`, `[{id: "a", slot: "page", title: "A"}]`, `[{` + good + `}, {` + good + `}]`,
			`[{...base, async mount() {}}]`, `[{...base, mount: async () => {}}]`, `[{...base, mount: later}]`,
			`[{` + good + `, navigation: {title: "A"}}]`, `[` + strings.Repeat("base(), ", 17) + `]`,
			"[{mount(a) { a(/[}\"]/, `}${a({b: '}'})}`, a / 2, {slot: 1}) /* } */ }, /* one, */ id: 'a', title: 'A', slot: 'x'}]",
		},
		"surface-refused index.mjs:1": {`[wrong]`},
		"": {
			`[]`, `[{` + good + `}]`, `[{` + good + `, navigation: {label: "A"}}]`, `[{slot: "x", ...base}]`, `[{...base, slot: toolbar + ""}]`,
			`[{id: "a"}].map(base)`, `[base({slot: "x"})]`, `[{...base, id: "a" + b, title: ` + "`${b}`" + `}]`,
			`[{id: "a", slot: "page", title: "A", mount(root) { root.append(make({slot: "header", id: "A B"})) }}]`,
		},
	} {
		for _, list := range lists {
			script := "const toolbar = 'thread-toolbar', wrong = {...base, slot: 'x'}; function mount() {} async function later() {}\n" +
				"export default {apiVersion: 1, module: 'page.v1', surfaces:\n" + list + "};"
			expect(t, page(t, files{"ui/index.mjs": script}), list, want)
		}
	}
}

func TestToolViewsAreHeldToTheDeclaration(t *testing.T) {
	// The bundle has no module for the tool, which does not keep its view from being checked.
	const declaration = `{"namespace": "page", "title": "Page", "frontend": {"module": "page.v1"},
		"tools": [{"name": "find", "description": "Finds.", "input_schema": {"type": "object"}}]}`
	for want, lists := range map[string][]string{
		", tool-view-refused index.mjs:3": {
			`[{tool: "fnid", mount}]`, `[{tool: "find"}]`, `[{mount}]`, `[{tool: "find", async mount() {}}]`, `[{tool: "find", mount}, {tool: name, mount}]`,
		},
		"": {`[]`, `[{tool: "find", mount}]`, `[{tool: name, mount() {}}]`, `[{tool: name + "s", mount}]`, `[{...base}]`},
	} {
		for _, list := range lists {
			script := "const name = 'find'; function mount() {}\nexport default {apiVersion: 1, module: 'page.v1', toolViews:\n" + list + "};"
			dir := page(t, files{"ui/index.mjs": script})
			must(t, os.WriteFile(filepath.Join(dir, "plugin.json"), []byte(declaration), 0o600))
			expect(t, dir, list, "tool-declaration plugin.json:2"+want)
		}
	}
}
