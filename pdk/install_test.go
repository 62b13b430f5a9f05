package pdk_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/pdktest"
)

type none = struct{}

func nothing(*pdk.Call, none) (none, error) { return none{}, nil }

func pluginOf(handlers ...pdk.Handler) pdk.Plugin {
	return pdk.Plugin{Namespace: "test.pdk", Title: "Test", Handlers: handlers}
}

var fields = []pdk.Field{
	{Key: "size", Title: "Size", Default: 5, Min: new(0)},
	{Key: "name", Title: "Name", Default: "", MaxLength: 9},
	{Key: "loud", Title: "Loud", Default: false},
}

func TestDeclarationIsTheHostsFormat(t *testing.T) {
	p := pluginOf(pdk.Action("a", nothing), pdk.Tool("t", "Does <it>.", nothing),
		pdk.Tool("u", "Given.", nothing).WithSchema(`{"type": "object"}`).WithGroup("web"))
	p.Fields, p.Frontend.Module, p.Permissions.Files = fields[:2], "m.v1", "read"
	want := `{"api_version":1,"namespace":"test.pdk","title":"Test","enabled":false,"fields":[` +
		`{"key":"size","title":"Size","default":5,"minimum":0,"kind":"integer"},` +
		`{"key":"name","title":"Name","default":"","max_length":9,"kind":"string"}],` +
		`"frontend":{"module":"m.v1"},"backend":[{"name":"a"}],"tools":[` +
		`{"name":"t","description":"Does <it>.","input_schema":{"type":"object","properties":{},"additionalProperties":false}},` +
		`{"name":"u","description":"Given.","group":"web","input_schema":{"type":"object"}}],"permissions":{"files":"read"}}`
	if got := pdktest.New(t, p, pdktest.Options{}).Declaration(); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestConfigSetsFieldsAndInstallHasTheLastWord(t *testing.T) {
	var private struct{ Greeting string }
	p := pluginOf(pdk.Action("show", func(c *pdk.Call, _ none) ([]any, error) {
		s := c.Settings()
		return []any{s.Bool("enabled"), s.Int("size"), s.String("name"), s.Bool("loud"), private.Greeting}, nil
	}))
	p.Fields = fields
	p.Install = func(p *pdk.Plugin, config json.RawMessage) error {
		p.Fields[0].Default = p.Fields[0].Default.(int) + 1
		return json.Unmarshal(config, &private)
	}
	h := pdktest.New(t, p, pdktest.Options{Config: map[string]any{"enabled": true, "size": 7, "name": "名\"", "greeting": "hi"}})
	var got json.RawMessage
	if err := h.As("owner").Action("show", nil, &got); string(got) != `[true,8,"名\"",false,"hi"]` {
		t.Errorf("got %s, %v", got, err)
	}
	if fields[0].Default != 5 {
		t.Error("installing changed the author's variable")
	}
}

func TestInstallSaysWhatIsWrong(t *testing.T) {
	type config = map[string]any
	migration := pdk.Migrate(func(*pdk.Call, int, int) error { return nil })
	install := func(f func() error) pdk.Plugin {
		return pdk.Plugin{Install: func(*pdk.Plugin, json.RawMessage) error { return f() }}
	}
	for want, c := range map[string]struct {
		plugin pdk.Plugin
		config config
	}{
		"enabled: expected boolean":                 {pdk.Plugin{}, config{"enabled": "yes"}},
		"size: expected integer":                    {pdk.Plugin{Fields: fields}, config{"size": json.Number("1.0")}},
		"name: expected string":                     {pdk.Plugin{Fields: fields}, config{"name": nil}},
		`field "f": Default must be`:                {plugin: pdk.Plugin{Fields: []pdk.Field{{Key: "f", Default: 0.5}}}},
		"must come from pdk.Action":                 {plugin: pluginOf(pdk.Handler{})},
		`action "a": only a tool`:                   {plugin: pluginOf(pdk.Action("a", nothing).WithGroup("g"))},
		`tool "t": the schema is not JSON`:          {plugin: pluginOf(pdk.Tool("t", "", nothing).WithSchema("{"))},
		`action "a": input: int can't hold a JSON `: {plugin: pluginOf(pdk.Action("a", func(*pdk.Call, int) (int, error) { return 0, nil }))},
		"each need the other":                       {plugin: pdk.Plugin{DataVersion: 2}},
		"a DataVersion over 1":                      {plugin: pluginOf(migration)},
		"a plugin has only one":                     {plugin: pluginOf(migration, migration)},
		"only a webhook verifies":                   {plugin: pluginOf(pdk.Action("a", nothing).WithVerify(pdk.Verify{}))},
		"no licence":                                {plugin: install(func() error { return errors.New("no licence") })},
		"panic: early\n\t":                          {plugin: install(func() error { panic("early") })},
	} {
		if _, err := pdktest.Install(t, c.plugin, pdktest.Options{Config: c.config}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
