package schema_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/internal/schema"
)

func TestAdaptKeepsWhatItCan(t *testing.T) {
	for _, c := range [][3]string{
		{"a fit schema", `{"type": "object", "properties": {"a": {"not": {}}}}`, `{"type": "object", "properties": {"a": {"not": {}}}}`},
		{"no schema", ``, `{"properties":{},"type":"object"}`},
		{"a reference", `{"properties": {"a": {"$ref": "#/$defs/A", "description": "Here"}}, "$defs": {"A": {"enum": [1]}}}`,
			`{"properties":{"a":{"description":"Here","enum":[1]}},"type":"object"}`},
		{"a cycle", `{"properties": {"a": {"$ref": "#"}}}`, `{"properties":{"a":{"properties":{"a":{}}}},"type":"object"}`},
		{"a remote reference", `{"properties": {"a": {"$ref": "https://example.com/a"}}}`, `{"properties":{"a":{}},"type":"object"}`},
		{"keywords of old drafts", `{"properties": {"a": {"type": "number", "required": true, "minimum": 0, "exclusiveMinimum": true}}}`,
			`{"properties":{"a":{"minimum":0,"type":"number"}},"type":"object"}`},
		{"an array with no items", `{"type": "object", "properties": {"a": {"type": "array"}}}`, `{"properties":{"a":{"items":{},"type":"array"}},"type":"object"}`},
		{"alternatives at the top", `{"type": "object", "oneOf": [{"properties": {"a": {"type": "string"}}, "required": ["a"]}]}`,
			`{"properties":{"a":{"anyOf":[{"type":"string"},{}]}},"type":"object"}`},
	} {
		if got, _ := schema.Adapt([]byte(c[1]), nil); string(got) != c[2] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[2])
		}
	}
}

func TestAdaptBoundsReferencesThatMultiply(t *testing.T) {
	defs := map[string]any{}
	for level := range 40 {
		next := map[string]any{"$ref": "#/$defs/d" + strings.Repeat("x", level+1)}
		defs["d"+strings.Repeat("x", level)] = map[string]any{"properties": map[string]any{"l": next, "r": next}}
	}
	text, _ := json.Marshal(map[string]any{"$ref": "#/$defs/d", "$defs": defs})
	if got, _ := schema.Adapt(text, nil); len(got) > 64<<10 || !strings.Contains(string(got), `"l":{"properties"`) {
		t.Errorf("got %d bytes: %.200s", len(got), got)
	}
}

func TestWhatFitsASchemaFitsItsAdaptation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root := drawSchema(t, 3, true)
		root["$defs"] = map[string]any{"shared": drawSchema(t, 2, false)}
		text, _ := json.Marshal(root)
		doc, _ := jsonschema.UnmarshalJSON(strings.NewReader(string(text)))
		compiler := jsonschema.NewCompiler()
		_ = compiler.AddResource("urn:original", doc)
		original := compiler.MustCompile("urn:original")

		adapted, _ := schema.Adapt(text, nil)
		ours, err := new(schema.Compiler).Compile(adapted)
		if err != nil || schema.Unportable(adapted) != nil {
			t.Fatal(string(adapted), err, schema.Unportable(adapted))
		}
		values := []string{`1`, `5`, `"s"`, `[]`, `[1,"s"]`, `{}`, `{"a":1}`, `{"b":"s"}`}
		for _, a := range values {
			for _, input := range []string{`{}`, `{"a":` + a + `}`, `{"b":` + a + `}`, `{"a":1,"c":` + a + `}`} {
				value, _ := jsonschema.UnmarshalJSON(strings.NewReader(input))
				if err := ours.Validate(t.Context(), []byte(input)); err != nil && original.Validate(value) == nil {
					t.Fatalf("%s fits %s\nand not %s: %v", input, text, adapted, err)
				}
			}
		}
	})
}

func drawSchema(t *rapid.T, depth int, mayRefer bool) map[string]any {
	s := map[string]any{}
	keywords := []string{"type", "minimum", "required", "$ref", "properties", "additionalProperties", "items", "not", "oneOf", "allOf", "anyOf", "prefixItems", "patternProperties"}
	for _, keyword := range rapid.SliceOfN(rapid.SampledFrom(keywords[:min(len(keywords), 4+9*depth)]), 0, 3).Draw(t, "keywords") {
		inner := func() any { return drawSchema(t, depth-1, mayRefer) }
		switch keyword {
		case "type":
			s[keyword] = rapid.SampledFrom([]string{"object", "array", "string", "integer"}).Draw(t, "type")
		case "minimum":
			s[keyword] = 3
		case "required":
			s[keyword] = []string{"a"}
		case "$ref":
			if mayRefer {
				s[keyword] = "#/$defs/shared"
			}
		case "properties", "patternProperties":
			s[keyword] = map[string]any{rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name"): inner()}
		case "additionalProperties":
			s[keyword] = rapid.SampledFrom([]any{false, inner()}).Draw(t, "more")
		case "items", "not":
			s[keyword] = inner()
		default:
			s[keyword] = []any{inner(), inner()}
		}
	}
	return s
}
