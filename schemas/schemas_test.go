package schemas

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/deerflow-wasm/deerflow/internal/author/cases"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const published = "https://raw.githubusercontent.com/deerflow-wasm/deerflow/main/schemas/"

// checkout serves the published schemas from this folder.
type checkout struct{}

func (checkout) Load(url string) (any, error) {
	text, err := os.ReadFile(strings.TrimPrefix(url, published))
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(text))
}

func compile(name, pointer string) *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(checkout{})
	return compiler.MustCompile(published + name + ".schema.json#" + pointer)
}

func validate(t *testing.T, name, file string) error {
	text, err := os.ReadFile(file)
	if err == nil && filepath.Ext(file) == ".yaml" {
		text, err = yaml.YAMLToJSON(text)
	}
	if err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err
	}
	return compile(name, "").Validate(value)
}

func TestOurOwnFilesFitTheirSchemas(t *testing.T) {
	for name, patterns := range map[string][]string{
		"plugin":      {"testdata/bundles/valid/plugin.json"},
		"ui_manifest": {"examples/*/ui_manifest.json", "internal/author/scaffold/template/*/ui_manifest.json"},
		"plugin_test": {"examples/*/tests/*.yaml", "pdk/conformance/tests/*.yaml", "internal/author/scaffold/template/*/tests/*.yaml"},
		"config":      {"examples/demo.yaml", "examples/*/config.yaml", "testdata/embedding/config.yaml"},
	} {
		for _, pattern := range patterns {
			files, _ := filepath.Glob("../" + pattern)
			if len(files) == 0 {
				t.Errorf("nothing matches %s", pattern)
			}
			for _, file := range files {
				if err := validate(t, name, file); err != nil {
					t.Errorf("%s: %v", file, err)
				}
			}
		}
	}
}

// The other rules compare keys with each other or with other files, or are only warnings.
func TestTheSchemasRefuseTheBundlesThatBreakARuleOfForm(t *testing.T) {
	want := []string{
		"asset-type", "contract-version", "data-version", "declaration-format", "empty-plugin", "field-declaration", "field-length-bound", "field-value",
		"frontend-code", "frontend-module", "frontend-transport", "hook-declaration", "manifest-format", "manifest-paths", "namespace", "permissions", "settings",
		"tool-declaration", "webhook-declaration",
	}
	var refused []string
	files, _ := filepath.Glob("../testdata/bundles/*/*.json")
	for _, file := range files {
		if validate(t, strings.TrimSuffix(filepath.Base(file), ".json"), file) != nil {
			refused = append(refused, filepath.Base(filepath.Dir(file)))
		}
	}
	if !slices.Equal(refused, want) {
		t.Errorf("got %q, want %q", refused, want)
	}
}

// load gives text to the product's own reader of a kind of file.
func load(t *testing.T, name, text string) (err error) {
	file := filepath.Join(t.TempDir(), "file.yaml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	switch name {
	case "config":
		_, err = config.Load(file)
	case "plugin_config":
		_, err = config.ReadPlugin(file)
	case "plugin_test":
		_, err = cases.Read(filepath.Dir(file), runtime.Source{}, config.PluginSettings)
	case "plugin":
		b, _ := bundle.Files{"plugin.json": []byte(text)}.Open()
		_, problems := b.Check(nil, nil, nil)
		err = fmt.Errorf("%q", problems)
	}
	return err
}

// Where an unknown key is an error, the error lists the keys that there are.
func TestAClosedObjectHasTheKeysThatTheLoaderHas(t *testing.T) {
	listed := regexp.MustCompile(`the keys (?:here )?are ([\w, ]+)`)
	for _, c := range [][3]string{
		{"plugin", "", `{?}`},
		{"plugin", "/properties/frontend", `{"frontend": {?}}`},
		{"plugin", "/properties/backend/items", `{"backend": [{?}]}`},
		{"plugin", "/properties/tools/items", `{"tools": [{?}]}`},
		{"plugin", "/properties/hooks/items", `{"hooks": [{?}]}`},
		{"plugin", "/properties/jobs/items", `{"jobs": [{?}]}`},
		{"plugin", "/properties/webhooks/items", `{"webhooks": [{?}]}`},
		{"plugin", "/definitions/verify", `{"webhooks": [{"verify": {?}}]}`},
		{"plugin", "/definitions/user_secret", `{"permissions": {"user_secrets": {"a": {?}}}}`},
		{"plugin", "/definitions/user_secret/properties/oauth", `{"permissions": {"user_secrets": {"a": {"oauth": {?}}}}}`},
		{"plugin", "/properties/permissions", `{"permissions": {?}}`},
		{"plugin", "/definitions/field", `{"fields": [{?}]}`},
		{"plugin_config", "", `{?}`},
		{"plugin_config", "/properties/grant", `grant: {?}`},
		{"plugin_config", "/definitions/model_grant", `grant: {model: {?}}`},
		{"plugin_config", "/definitions/user_secret", `grant: {user_secrets: {a: {?}}}`},
		{"plugin_config", "/definitions/user_secret/properties/oauth", `grant: {user_secrets: {a: {oauth: {?}}}}`},
		{"plugin_config", "/properties/limits", `limits: {?}`},
		{"plugin_test", "", `{?}`},
		{"plugin_test", "/definitions/case", `cases: [{?}]`},
		{"plugin_test", "/definitions/step", `cases: [{steps: [{?}]}]`},
		{"plugin_test", "/definitions/user", `users: {a: {?}}`},
		{"plugin_test", "/definitions/thread", `users: {a: {threads: {a: {?}}}}`},
		{"plugin_test", "/definitions/message", `users: {a: {threads: {a: {messages: [{?}]}}}}`},
		{"plugin_test", "/definitions/model_reply", `cases: [{steps: [{model: [{?}]}]}]`},
		{"plugin_test", "/definitions/http/items", `http: [{?}]`},
		{"config", "/definitions/plugin", `plugins: [{use: a.zip, ?}]`},
		{"config", "/properties/guardrails", `guardrails: {?}`},
		{"config", "/properties/sandbox/properties/grant", `sandbox: {grant: {?}}`},
		{"config", "/properties/sandbox/properties/python", `sandbox: {python: {?}}`},
		{"config", "/properties/server", `server: {?}`},
		{"config", "/properties/observability", `observability: {?}`},
		{"config", "/properties/auth/properties/sso", `auth: {sso: {?}}`},
	} {
		err := load(t, c[0], strings.Replace(c[2], "?", `"unheard_of": 1`, 1))
		match := listed.FindStringSubmatch(fmt.Sprint(err))
		if match == nil {
			t.Fatalf("%s: %v", c[2], err)
		}
		properties := compile(c[0], c[1]).Properties
		delete(properties, "$schema")
		if got, want := slices.Sorted(maps.Keys(properties)), slices.Sorted(strings.SplitSeq(match[1], ", ")); !slices.Equal(got, want) {
			t.Errorf("%s.schema.json#%s has %q, and the loader %q", c[0], c[1], got, want)
		}
	}
}
