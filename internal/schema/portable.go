package schema

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

var portableName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// Unportable lists what, in a schema that compiles, makes a model provider refuse
// the whole request. Each entry says where, and what to do.
func Unportable(text []byte) []string {
	doc, _ := decode(text)
	root, _ := doc.(map[string]any)
	var found []string
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "not", "enum"} {
		if _, has := root[keyword]; has {
			found = append(found, fmt.Sprintf("OpenAI refuses %q at the top level; move it into a property, or check it in the handler", keyword))
		}
	}
	properties, _ := root["properties"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if !portableName.MatchString(name) {
			found = append(found, fmt.Sprintf("Anthropic refuses the parameter name %.80q; make it match %s", name, portableName))
		}
	}
	eachSubschema(root, "", func(keywords map[string]any, at jsontext.Pointer) {
		if hasType(keywords, "array") && keywords["items"] == nil {
			found = append(found, fmt.Sprintf(`at %s: OpenAI refuses an array with no "items"; add it`, place(string(at))))
		}
	})
	return found
}

func hasType(keywords map[string]any, name any) bool {
	types, isList := keywords["type"].([]any)
	return isList && slices.Contains(types, name) || !isList && keywords["type"] == name
}

// eachSubschema visits a schema, and those in it that describe its values.
func eachSubschema(schema any, at jsontext.Pointer, visit func(map[string]any, jsontext.Pointer)) {
	keywords, ok := schema.(map[string]any)
	if !ok {
		return
	}
	visit(keywords, at)
	properties, _ := keywords["properties"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		eachSubschema(properties[name], at.AppendToken("properties").AppendToken(name), visit)
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		eachSubschema(keywords[keyword], at.AppendToken(keyword), visit)
	}
	for _, keyword := range []string{"prefixItems", "allOf", "anyOf", "oneOf"} {
		list, _ := keywords[keyword].([]any)
		for i, item := range list {
			eachSubschema(item, at.AppendToken(keyword).AppendToken(strconv.Itoa(i)), visit)
		}
	}
}
