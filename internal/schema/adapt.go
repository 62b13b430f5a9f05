package schema

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

var unportableRun = regexp.MustCompile(`[^a-zA-Z0-9_.-]+`)

// Adapt turns a tool's schema, written for any draft and host, into one that
// Compile and model providers accept. Whatever fits the original fits the result:
// a constraint that cannot be kept is dropped, since the tool checks its own input.
//
// A parameter whose name is reserved or unportable gets another. original maps
// each new name to the old.
func Adapt(text []byte, reserved []string) (adapted []byte, original map[string]string) {
	if s, err := new(Compiler).Compile(text); err == nil && s.IsObject() && jsontext.Value(text).IsValid() &&
		!slices.ContainsFunc(reserved, s.HasProperty) && Unportable(text) == nil {
		return text, nil
	}
	doc, _ := decode(text)
	compiles := map[string]bool{}
	for depth := 16; depth > 0; depth /= 2 {
		l := loosener{document: doc, compiles: compiles, budget: maxBytes}
		root := asParameters(l.loosen(doc, depth))
		original = renameParameters(root, reserved)
		adapted, _ = json.Marshal(root) // it was all decoded from JSON
		if _, err := new(Compiler).Compile(adapted); err == nil && l.budget > 0 {
			return adapted, original
		}
	}
	return []byte(`{"type":"object"}`), nil
}

// asParameters makes a schema a plain object. What its alternatives at the top
// describe becomes optional parameters.
func asParameters(root map[string]any) map[string]any {
	properties, _ := root["properties"].(map[string]any)
	choices := map[string][]any{}
	for _, keyword := range []string{"allOf", "anyOf"} {
		branches, _ := root[keyword].([]any)
		for _, branch := range branches {
			members, _ := branch.(map[string]any)["properties"].(map[string]any)
			for name, member := range members {
				choices[name] = append(choices[name], member)
			}
		}
		delete(root, keyword)
	}
	if properties == nil {
		properties = map[string]any{}
	}
	for name, described := range choices {
		// An alternative that does not mention the name allows it any value, so the
		// last choice must too.
		if properties[name] == nil {
			properties[name] = map[string]any{"anyOf": append(described, map[string]any{})}
		}
	}
	delete(root, "enum")
	root["type"], root["properties"] = "object", properties
	return root
}

func renameParameters(root map[string]any, reserved []string) map[string]string {
	properties := root["properties"].(map[string]any)
	required, _ := root["required"].([]any)
	required = slices.Clone(required) // it is the document's own
	original := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if portableName.MatchString(name) && !slices.Contains(reserved, name) {
			continue
		}
		stem := unportableRun.ReplaceAllString(name, "_")
		stem = stem[:min(len(stem), 56)]
		renamed := stem
		for n := 1; renamed == "" || properties[renamed] != nil || slices.Contains(reserved, renamed); n++ {
			renamed = stem + "_" + strconv.Itoa(n)
		}
		properties[renamed], original[renamed] = properties[name], name
		delete(properties, name)
		if i := slices.Index(required, any(name)); i >= 0 {
			required[i] = renamed
			root["required"] = required
		}
	}
	return original
}
