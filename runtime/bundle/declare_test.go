package bundle_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const whole = `"$schema":"for editors","api_version":1,"description":"D","version":"1.2.0","enabled":true,"reseeds":true,
	"fields":[{"key":"max","title":"Max","kind":"integer","default":50,"minimum":1,"maximum":500},
		{"key":"label","title":"Label","kind":"string","default":"鹿流","max_length":2},
		{"key":"loud","title":"Loud","kind":"boolean","default":false,"minimum":null}],
	"frontend":{"module":"notes.v1","code":"export default {};","public_fields":["max"]},
	"backend":[{"name":"add"},{"name":"list-all","export":"other"}],
	"tools":[{"name":"count_notes","description":"Count.","input_schema":{"type": "object", "additionalProperties": false}},
		{"name":"add","description":"Add.","input_schema":{"type":"object"},"group":"notes","export":"other"}],
	"permissions":{"http":["api.example.com"],"secrets":["token"],"files":"read","shared_storage":true}`

func expectEqual(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func TestEveryKeyOfADeclarationIsRead(t *testing.T) {
	c, err := load(valid(whole).folder(t), nil)
	must(t, err)
	expectEqual(t, []any{c.Namespace, c.Title, c.Description, c.Version, c.Enabled, c.Reseeds}, []any{"acme.notes", "Notes", "D", "1.2.0", true, true})
	expectEqual(t, c.Settings(), map[string]any{"enabled": true, "max": int64(50), "label": "鹿流", "loud": false})
	expectEqual(t, c.PublicSettings(), map[string]any{"enabled": true, "max": int64(50)})
	expectEqual(t, c.HandlersOf(bundle.Action), []bundle.Handler{{Kind: bundle.Action, Name: "add", Export: "invoke"}, {Kind: bundle.Action, Name: "list-all", Export: "other"}})
	expectEqual(t, c.Permissions, hostfuncs.Permissions{HTTP: []string{"api.example.com"}, Secrets: []string{"token"}, Files: "read", SharedStorage: true})
	expectEqual(t, c.Frontend, &bundle.Frontend{
		Module: "notes.v1", Transport: "inline-v1", Code: []byte("export default {};"), PublicFields: []string{"max"},
		Revision: "9f085b1079ab38f776bbb3930dfd067a838ca3e0483aff8625f88837e8ed964c",
	})

	count, add := c.HandlersOf(bundle.Tool)[0], c.HandlersOf(bundle.Tool)[1]
	expectEqual(t, []string{count.ModelName, count.Description, count.Group, count.Export, string(count.InputSchema), add.Group, add.Export},
		[]string{"ext_acme_notes_count_notes_d8aad91f72da", "Count.", "extensions", "invoke", `{"type":"object","additionalProperties":false}`, "notes", "other"})
	must(t, count.CheckInput(t.Context(), []byte(`{}`)))
	if count.CheckInput(t.Context(), []byte(`{"user":"other"}`)) == nil {
		t.Error("the schema was not applied")
	}
}

func TestAPluginIsOffAndAsksForNothingByDefault(t *testing.T) {
	c, err := load(valid(`"frontend":null,"tools":null,"fields":null,"permissions":null`).folder(t), nil)
	must(t, err)
	expectEqual(t, *c, bundle.Contribution{Namespace: "acme.notes", Title: "Notes", DataVersion: 1, Handlers: []bundle.Handler{{Kind: bundle.Action, Name: "add", Export: "invoke"}},
		Paths: []string{"plugin.json", "plugin.wasm"}})
	expectEqual(t, c.PublicSettings(), map[string]any{"enabled": false})
}

func TestTheLargestOfEverythingIsAllowed(t *testing.T) {
	_, err := load(valid(
		`"namespace":"`+letters(96)+`","backend":[{"name":"`+letters(64)+`"}]`,
		`"tools":[{"name":"`+letters(64)+`","description":"D","input_schema":{"type":"object"}}]`,
		`"frontend":{"module":"`+letters(96)+`","code":"`+strings.Repeat(`\u0001`, 512<<10)+`"}`,
		`"fields":[`+repeat(31, `{"key":"k#","title":"T","kind":"string","max_length":4096,"default":"`+letters(4096)+`"}`)+`]`,
	).folder(t), nil)
	must(t, err)
}

func TestToolNames(t *testing.T) {
	expectEqual(t, bundle.ToolName("acme.notes", "count_notes"), "ext_acme_notes_count_notes_d8aad91f72da")
	expectEqual(t, bundle.ToolName("community.bookmarks", "search_bookmarks"), "ext_community_bookmarks_search_bookmarks_336489231253")
	first, second := bundle.ToolName("a-"+letters(94), letters(64)), bundle.ToolName("a."+letters(94), letters(64))
	prefix := "ext_a_" + letters(18) + "_" + letters(25) + "_"
	if first == second || len(first) != len(prefix)+12 || !strings.HasPrefix(first, prefix) || !strings.HasPrefix(second, prefix) {
		t.Errorf("long names became %s and %s", first, second)
	}
}

func TestTheContractIsVersion1(t *testing.T) {
	expectRule(t, "Unsupported plugin contract",
		broken{"later, with new keys", valid(`"api_version":2,"routes":[]`), "(plugin.json: api_version): this deerflow speaks version 1, not 2"},
		broken{"text", valid(`"api_version":"1"`), `not "1"`},
		broken{"true", valid(`"api_version":true`), "not true"})
}

func TestAPluginContributesSomething(t *testing.T) {
	expectRule(t, "A plugin must contribute a browser module, backend action or tool",
		broken{"nothing", valid(`"frontend":null,"backend":[]`), "at least one of"})
}

func tools(members ...string) files {
	return valid(`"tools":[{` + strings.Join(members, "},{") + `}]`)
}

func TestToolsHaveNamesDescriptionsAndHandlers(t *testing.T) {
	const rest = `,"description":"D","input_schema":{"type":"object"}`
	expectRule(t, "Model tools require unique names, descriptions and async handlers",
		broken{"hyphen", tools(`"name":"a-b"` + rest), `tools[0].name): "a-b" must match [a-z][a-z0-9_]{0,63}`},
		broken{"long", tools(`"name":"` + letters(65) + `"` + rest), "must match"},
		broken{"line break", tools(`"name":"a\n"` + rest), "must match"},
		broken{"twice", tools(`"name":"a"`+rest, `"name":"a"`+rest), "tools[1].name): an earlier tool"},
		broken{"blank description", tools(`"name":"a","description":" "`), "tools[0].description"},
		broken{"no export", tools(`"name":"a","export":"gone"` + rest), `tools[0].export): the module exports no function "gone"`},
		broken{"no module", tools(`"name":"a"` + rest).with(files{"plugin.wasm": remove}), "add plugin.wasm"},
		broken{"misspelt key", tools(`"name":"a","inputSchema":{}`), `unknown key "inputSchema"; the keys are name, description, input_schema`},
		broken{"wrong type", tools(`"name":7`), "tools[0].name): it must be a string"})
}

func TestToolSchemasAreValidInlineObjects(t *testing.T) {
	with := func(schema string) files { return tools(`"name":"a","description":"D","input_schema":` + schema) }
	expectRule(t, "Invalid plugin object schema",
		broken{"missing", with(`null`), "tools[0].input_schema): it is missing"},
		broken{"boolean", with(`true`), `"type": "object"`},
		broken{"array", with(`{"type":"array"}`), `"type": "object"`},
		broken{"nullable", with(`{"type":["object","null"]}`), `"type": "object"`},
		broken{"malformed", with(`{"type":"object","required":"a"}`), `at "/required"`},
		broken{"$ref", with(`{"type":"object","properties":{"a":{"$ref":"#"}}}`), `"/properties/a/$ref": references are not allowed`},
		broken{"$dynamicRef", with(`{"type":"object","$dynamicRef":"#a"}`), "references"},
		broken{"$recursiveRef", with(`{"type":"object","$recursiveRef":"#"}`), "references"},
		broken{"escape codes", with(`{"type":"object","pattern":"\u001b[2J\n"}`), "`[2J `"},
		broken{"runtime", with(`{"type":"object","properties":{"runtime":{}}}`), `"runtime" is reserved`},
		broken{"config", with(`{"type":"object","properties":{"config":true}}`), `"config" is reserved`})

	_, err := load(with(`{"type":"object","properties":{"$ref":{"properties":{"config":{}}}}}`).folder(t), nil)
	must(t, err)
}

func TestActionsHaveNamesAndHandlers(t *testing.T) {
	expectRule(t, "Backend actions require unique names and async handlers",
		broken{"capital", valid(`"backend":[{"name":"Add"}]`), `backend[0].name): "Add" must match`},
		broken{"long", valid(`"backend":[{"name":"` + letters(65) + `"}]`), "must match"},
		broken{"twice", valid(`"backend":[{"name":"a"},{"name":"a"}]`), "backend[1].name"},
		broken{"bare name", valid(`"backend":["add"]`), "backend[0]): it must be an object"},
		broken{"no export", valid(`"backend":[{"name":"a","export":"gone"}]`), "backend[0].export"},
		broken{"no module", valid().with(files{"plugin.wasm": remove}), "add plugin.wasm"})
}

func TestTheFrontendIsCodeOrAManifest(t *testing.T) {
	expectRule(t, "Unsupported browser transport",
		broken{"text", valid(`"frontend":"client.mjs"`), "frontend): it must be an object"},
		broken{"url", valid(`"frontend":{"module":"m","url":"https://example.com/m.js"}`), `unknown key "url"`},
		broken{"both", valid(`"frontend":{"module":"m","code":"x","manifest":"ui_manifest.json"}`), "keep one"})
}

func TestInlineCodeIsBounded(t *testing.T) {
	expectRule(t, "Browser code must be nonempty and at most 512 KiB",
		broken{"empty", valid(`"frontend":{"module":"m","code":""}`), "frontend.code"},
		broken{"counted in bytes", valid(`"frontend":{"module":"m","code":"é` + letters(512<<10-1) + `"}`), "524289 bytes"})
}

func TestNamespacesAndModulesAreUnique(t *testing.T) {
	declare := func(keys string) *bundle.Contribution {
		c, err := load(valid(keys).folder(t), nil)
		must(t, err)
		return c
	}
	first := declare(``)
	expectProblem(t, bundle.Conflict(first, declare(``)), "Duplicate plugin namespace", `"acme.notes"`)
	expectProblem(t, bundle.Conflict(first, declare(`"namespace":"b"`)), "Duplicate browser module", `acme.notes has "notes.v1"`)
	must(t, bundle.Conflict(first, declare(`"namespace":"b","frontend":{"module":"b"}`)))
	must(t, bundle.Conflict(declare(`"frontend":null`), declare(`"namespace":"b","frontend":null`)))
}

func TestMalformedDeclarationsNameTheCause(t *testing.T) {
	text := func(text string) files { return valid().with(files{"plugin.json": text}) }
	expectRule(t, "Invalid plugin declaration",
		broken{"misspelt key", valid(`"permission":{}`), `unknown key "permission"; the keys are api_version, namespace`},
		broken{"key in another case", valid(`"Enabled":true`), `unknown key "Enabled"`},
		broken{"wrong type", valid(`"version":1`), "plugin.json: version): it must be a string"},
		broken{"trailing comma", text("{\n\"title\": \"T\",\n}"), "no comments or trailing commas"},
		broken{"comment", text("{\r\n\r\n// T\r\n}"), "(plugin.json:3)"},
		broken{"key twice", text("{\"title\":\"a\",\n\"title\":\"b\"}"), `(plugin.json:2): the key "title" appears twice`},
		broken{"not UTF-8", text("{\"title\":\"\xb1\xca\xbc\xc7\"}"), "invalid UTF-8"},
		broken{"empty", text(""), "plugin.json:1"},
		broken{"list", text("[]"), "must be a JSON object"},
		broken{"deep", text(strings.Repeat("[", 100_000)), "more than 64 levels"},
		broken{"missing", text(remove), "exports no install"})
	expectRule(t, "Invalid plugin permissions",
		broken{"misspelt key", valid(`"permissions":{"https":[]}`), `unknown key "https"`},
		broken{"wrong type", valid(`"permissions":{"http":[1]}`), "permissions.http[0]): it must be a string"},
		broken{"unknown level", valid(`"permissions":{"files":"all"}`), "not read or write"})
	expectRule(t, "Bundle size limit exceeded",
		broken{"bytes", text(letters(4<<20 + 1)), "the limit is 4 MiB"},
		broken{"tools", valid(`"tools":[` + repeat(257, "{}") + `]`), "at most 256 tools"},
		broken{"actions", valid(`"backend":[` + repeat(257, "{}") + `]`), "at most 256 actions"})
}

func TestWhatInstallReturnsIsTheOnlyDeclaration(t *testing.T) {
	installed := []byte(valid(whole)["plugin.json"])
	b, err := bundle.Open(files{"plugin.wasm": module}.folder(t))
	must(t, err)
	c, err := declare(b, installed, map[string]any{"enabled": false, "max": 7})
	must(t, err)
	expectEqual(t, c.PublicSettings(), map[string]any{"enabled": true, "max": int64(50)})

	_, err = declare(b, []byte{}, nil)
	expectProblem(t, err, "Invalid plugin declaration", "(install:1)")

	b, err = bundle.Open(valid().folder(t))
	must(t, err)
	_, err = declare(b, installed, nil)
	expectProblem(t, err, "Invalid plugin declaration", "remove this file")
}

// Each step breaks a rule that is checked before all those broken so far.
func TestRulesAreCheckedInOrder(t *testing.T) {
	var keys []string
	for _, step := range slices.Backward([][2]string{
		{`"api_version":0`, "Unsupported plugin contract"},
		{`"tools":[{"name":"a","description":"D"},{"name":"A"}]`, "Model tools require unique names, descriptions and async handlers"},
		{`"tools":[{"name":"a","description":"D"}]`, "Invalid plugin object schema"},
		{`"backend":[{"name":"A"}]`, "Backend actions require unique names and async handlers"},
		{`"frontend":7`, "Unsupported browser transport"},
		{`"frontend":{"module":"M","code":""}`, "Browser code must be nonempty and at most 512 KiB"},
		{`"frontend":{"module":"M","manifest":"plugin.json"}`, "Unsupported browser asset manifest; expected schema_version 1"},
		{`"namespace":"A"`, "Invalid settings contribution or namespace"},
		{`"title":""`, "Settings require a title and between 1 and 32 fields"},
		{`"fields":[{"key":"K","title":"T","kind":"integer","max_length":0,"minimum":2,"maximum":1}]`, "Invalid or duplicate settings field"},
		{`"fields":[{"key":"k","title":"T","kind":"integer","max_length":0,"minimum":2,"maximum":1}]`, "Invalid string length bound"},
		{`"fields":[{"key":"k","title":"T","kind":"integer","minimum":2,"maximum":1}]`, "Invalid numeric bounds"},
		{`"fields":[{"key":"k","title":"T","kind":"integer","minimum":2,"default":1.5}]`, "k: expected integer"},
		{`"fields":[{"key":"k","title":"T","kind":"integer","minimum":2,"default":1}]`, "k: outside allowed range"},
		{`"frontend":{"module":"M","public_fields":["gone"]}`, "Invalid frontend module identifier"},
		{`"frontend":{"module":"m","public_fields":["gone"]}`, "Frontend fields must reference unique declared settings"},
	}) {
		keys = append(keys, step[0])
		_, err := load(valid(keys...).zip(t), nil)
		expectProblem(t, err, step[1], "")
	}
}

func FuzzDeclare(f *testing.F) {
	f.Add([]byte(valid(whole)["plugin.json"]))
	f.Add([]byte(valid()["plugin.json"]))
	f.Add([]byte(valid(powerful)["plugin.json"]))
	b, err := bundle.Open(valid().with(files{"plugin.json": remove}).zip(f))
	must(f, err)
	f.Fuzz(func(t *testing.T, text []byte) {
		_, err := declare(b, text, nil)
		if _, ok := errors.AsType[*bundle.Problem](err); err != nil && !ok {
			t.Fatalf("not a problem: %v", err)
		}
	})
}
