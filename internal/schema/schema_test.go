package schema

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func compile(t testing.TB, text string) *Schema {
	t.Helper()
	s, err := new(Compiler).Compile([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// expect requires an error that contains want, or none if want is empty.
func expect(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got error %.300v, want %q", err, want)
	}
}

// list joins n copies of item with commas, with each copy's number in place of #.
func list(n int, item string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

func TestReferencesAreRefusedWhereverASchemaStands(t *testing.T) {
	places := []string{`@`}
	for _, keyword := range strings.Fields(`not if then else items contains unevaluatedItems additionalProperties
		propertyNames unevaluatedProperties contentSchema additionalItems`) {
		places = append(places, `{"`+keyword+`":@}`)
	}
	for _, keyword := range strings.Fields("allOf anyOf oneOf prefixItems") {
		places = append(places, `{"`+keyword+`":[true,@]}`)
	}
	for _, keyword := range strings.Fields("properties patternProperties dependentSchemas dependencies $defs definitions") {
		places = append(places, `{"`+keyword+`":{"const":@}}`)
	}
	for _, place := range places {
		for _, keyword := range []string{"$ref", "$dynamicRef", "$recursiveRef"} {
			_, err := new(Compiler).Compile([]byte(strings.Replace(place, "@", `{"`+keyword+`":"#"}`, 1)))
			expect(t, err, keyword+`": references are not allowed`)
		}
	}
}

func TestDataThatIsNamedRefIsNoReference(t *testing.T) {
	s := compile(t, `{"required":["$ref"], "default":{"$ref":"#"}, "examples":[{"$ref":"#"}], "properties":{
		"$ref":{"const":{"$ref":"#","$id":"kept"}}, "$id":{"enum":[{"$dynamicRef":"#"}]}}}`)
	expect(t, s.Validate(t.Context(), []byte(`{"$ref":{"$ref":"#","$id":"kept"},"$id":{"$dynamicRef":"#"}}`)), "")
	expect(t, s.Validate(t.Context(), []byte(`{"$ref":{"$ref":"#"}}`)), `at "/$ref"`)
}

func TestNothingIsFetchedAndTheDraftNeverChanges(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a schema was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "meta.json")
	if err := os.WriteFile(file, []byte("reading this would be an error"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, url := range []string{server.URL, "file://" + filepath.ToSlash(file), "http://json-schema.org/draft-07/schema#"} {
		s := compile(t, strings.ReplaceAll(`{"$schema":"@","$id":"@","prefixItems":[{"$schema":"@","$id":"@","type":"string"}]}`, "@", url))
		expect(t, s.Validate(t.Context(), []byte(`[1]`)), "want string")
	}
}

func TestCompileNamesWhatItRefuses(t *testing.T) {
	for _, c := range []struct{ schema, want string }{
		{`{"type":"text"}`, `not valid in draft 2020-12: at "/type"`},
		{`{"items":[{}]}`, `not valid in draft 2020-12: at "/items"`},
		{`{"type":"object","type":"string"}`, "a key is repeated"},
		{`{"title":"` + strings.Repeat("x", maxBytes) + `"}`, "the limit is 64 KiB"},
		{strings.Repeat(`{"not":`, MaxDepth) + "{}" + strings.Repeat("}", MaxDepth), "more than 64 levels"},
		{`{"anyOf":[` + list(maxSubschemas-1, "{}") + `]}`, ""},
		{`{"anyOf":[` + list(maxSubschemas, "{}") + `]}`, "more than 1024 subschemas"},
		{`{"properties":{"` + strings.Repeat("x", 600) + `":{}}}`, "at most 512 bytes"},
		{`{"maximum":1e999999999}`, `at "/maximum": a number may have`},
		{`{"multipleOf":1e-99999999999999999999999}`, "a number may have"},
		{`{"maximum":1.7976931348623157e308,"minimum":5e-324}`, ""},
		{`{"required":[[1,1],[1,-1]]}`, "only strings"},
		{`{"dependentRequired":{"a":[1]}}`, "only strings"},
		{`{"pattern":"^(?!x)"}`, "no lookaround"},
		{`{"patternProperties":{"(":{}}}`, "missing closing )"},
		{`{"pattern":"` + strings.Repeat("x", maxPatternBytes+1) + `"}`, "at most 2048 bytes"},
		{`{"pattern":"` + strings.Repeat("x{1000}", 70) + `"}`, "patterns are too large"},
		{`{"pattern":"(?i)` + strings.Repeat(`[B-\\x{1E942}]`, 100) + `"}`, "patterns are too large"},
		{`{"pattern":"(?i)^[\\p{L} a-z]{1,100}$"}`, ""},
	} {
		_, err := new(Compiler).Compile([]byte(c.schema))
		expect(t, err, c.want)
	}
}

func TestOnePluginsSchemasShareALimit(t *testing.T) {
	var c Compiler
	text := []byte(`{"$defs":{` + list(maxSubschemas-1, `"#":true`) + `}}`)
	for range maxTotalSubschemas / maxSubschemas {
		_, err := c.Compile(text)
		expect(t, err, "")
	}
	_, err := c.Compile([]byte(`{}`))
	expect(t, err, "8192 subschemas together")
}

func TestValidateNamesWhatFails(t *testing.T) {
	s := compile(t, `{"type":"object","required":["query"],"additionalProperties":false,"properties":{
		"query":{"type":"string","maxLength":3,"format":"email"}, "n":{"type":"integer","maximum":9007199254740992},
		"han":{"pattern":"^[\\u4e00-\\u9fa5]+\\\\u0041$"}, "tags":{"items":{"type":"string"}}}}`)
	for input, want := range map[string]string{
		`{"query":"鹿流啊","n":1.0,"han":"鹿\\u0041"}`: "",
		`{}`:                                   "at the top: missing property 'query'",
		`{"query":"long"}`:                     `at "/query": maxLength`,
		`{"query":"","extra":1}`:               "'extra' not allowed",
		`{"query":"","n":9007199254740993}`:    `at "/n": maximum`,
		`{"query":"","n":1e999999999}`:         `at "/n": a number may have`,
		`{"query":"","han":"deer\\u0041"}`:     "does not match",
		`{"query":"much too long","query":""}`: "a key is repeated",
		`{"query":"","tags":[1,2,3,4,5]}`:      `at "/tags/2": got number, want string; and more`,
		nested(MaxDepth + 1):                   "levels deep",
	} {
		expect(t, s.Validate(t.Context(), []byte(input)), want)
	}
}

func FuzzCompileAndValidate(f *testing.F) {
	f.Add(`{"type":"object","properties":{"a":{"pattern":"^\\u0041+$","minLength":1}},"unevaluatedProperties":false}`, `{"a":"A"}`)
	f.Add(`{"uniqueItems":true,"contains":{"multipleOf":0.1},"items":{"enum":[1,[2],{"a":null}]}}`, `[1,1.0,1e3]`)
	f.Add(`{"$id":"a","$dynamicAnchor":"m","dependencies":{"a":["b"],"b":{"propertyNames":{"const":"b"}}}}`, `{"a":1,"b":2}`)
	f.Fuzz(func(t *testing.T, text, input string) {
		s, err := new(Compiler).Compile([]byte(text))
		if err == nil {
			err = s.Validate(context.Background(), []byte(input))
		}
		if err != nil && len(err.Error()) > 16<<10 {
			t.Fatalf("an error of %d bytes", len(err.Error()))
		}
	})
}
