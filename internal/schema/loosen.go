package schema

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// plainKeywords hold no subschema, and mean the same in every draft in which they compile.
var plainKeywords = []string{
	"type", "title", "description", "default", "examples", "enum", "const", "format", "pattern", "required",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	"minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties",
}

// loosener copies a schema with its references written out. Any part may come out
// looser, so what would then turn stricter is left out (not, if) or relaxed (oneOf).
type loosener struct {
	document  any
	following []string        // the references being written out
	compiles  map[string]bool // by the text of a schema of one keyword
	budget    int             // about how many more bytes may be written
}

func (l *loosener) loosen(schema any, depth int) map[string]any {
	in, _ := schema.(map[string]any)
	out := map[string]any{}
	l.budget -= len(`{},`)
	if l.budget <= 0 {
		return out
	}
	if ref, ok := in["$ref"].(string); ok && !slices.Contains(l.following, ref) && len(l.following) < MaxDepth {
		l.following = append(l.following, ref)
		out = l.loosen(l.resolve(ref), depth)
		l.following = l.following[:len(l.following)-1]
		in = map[string]any{"description": in["description"], "default": in["default"]} // older drafts ignore the rest
	}
	for _, keyword := range plainKeywords {
		if value := in[keyword]; value != nil && l.accepts(keyword, value) {
			out[keyword] = value
		}
	}
	if depth > 0 {
		l.subschemas(in, out, depth-1)
	}
	if hasType(out, "array") && out["items"] == nil {
		out["items"] = map[string]any{}
	}
	return out
}

func (l *loosener) subschemas(in, out map[string]any, depth int) {
	if members, ok := in["properties"].(map[string]any); ok {
		properties := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			l.budget -= len(name)
			properties[name] = l.loosen(members[name], depth)
		}
		out["properties"] = properties
	}
	if more := in["additionalProperties"]; more != nil && in["patternProperties"] == nil {
		out["additionalProperties"] = more
		if more != false {
			out["additionalProperties"] = l.loosen(more, depth)
		}
	}
	if in["items"] != nil && in["prefixItems"] == nil {
		out["items"] = l.loosen(in["items"], depth)
	}
	for _, keyword := range [][2]string{{"allOf", "allOf"}, {"oneOf", "anyOf"}, {"anyOf", "anyOf"}} {
		list, _ := in[keyword[0]].([]any)
		var branches []any
		for _, branch := range list {
			branches = append(branches, l.loosen(branch, depth))
		}
		if branches != nil {
			out[keyword[1]] = branches
		}
	}
}

func (l *loosener) accepts(keyword string, value any) bool {
	text, _ := json.Marshal(map[string]any{keyword: value}) // it was decoded from JSON
	l.budget -= len(text)
	ok, known := l.compiles[string(text)]
	if !known {
		_, err := new(Compiler).Compile(text)
		ok = err == nil
		l.compiles[string(text)] = ok
	}
	return ok
}

// resolve follows a pointer through the document's objects. Nothing is fetched.
func (l *loosener) resolve(ref string) any {
	fragment, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(fragment)
	l.budget -= len(ref)
	if !local || err != nil || !jsontext.Pointer(pointer).IsValid() {
		return nil
	}
	found := l.document
	for token := range jsontext.Pointer(pointer).Tokens() {
		members, _ := found.(map[string]any)
		found = members[token]
	}
	return found
}
