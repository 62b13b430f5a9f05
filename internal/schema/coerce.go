package schema

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Coerce returns input with each value that has the wrong type for its schema written in the right
// one, where that loses nothing: "2" or 2.0 for an integer, "true" for a boolean, 2024 for a
// string, and JSON in a string for an array or an object. A null that the schema does not allow
// is left out. Models make all these slips. What can't be mended is left for validation to name.
//
// Both texts must be JSON. Input that needs no change is returned as it is.
func Coerce(schema, input []byte) []byte {
	if tooDeep(input) {
		return input
	}
	root, value := document{gjson.ParseBytes(schema)}, gjson.ParseBytes(input)
	if text := root.coerce(root.Result, value); text != value.Raw {
		return []byte(text)
	}
	return input
}

// document is a whole schema, in which its parts' references are looked up.
type document struct{ gjson.Result }

// resolve follows a schema's reference within the document, which is how pydantic writes every
// nested object. It follows only one, so a cycle ends.
func (d document) resolve(schema gjson.Result) gjson.Result {
	pointer, local := strings.CutPrefix(schema.Get("$ref").Str, "#/")
	if !local {
		return schema
	}
	target := d.Result
	for name := range strings.SplitSeq(pointer, "/") {
		target = target.Get(gjson.Escape(name))
	}
	return target
}

// alternatives returns the schema for each type that a schema allows. It is empty if any
// type is allowed, or if one has several schemas, between which a slip could not choose.
func (d document) alternatives(schema gjson.Result) map[string]gjson.Result {
	byType := map[string]gjson.Result{}
	schema = d.resolve(schema)
	branches := []gjson.Result{schema}
	if !schema.Get("type").Exists() {
		branches = append(schema.Get("anyOf").Array(), schema.Get("oneOf").Array()...)
	}
	for _, branch := range branches {
		branch = d.resolve(branch)
		types := branch.Get("type").Array()
		if len(types) == 0 {
			return nil
		}
		for _, name := range types {
			if byType[name.Str].Exists() {
				return nil
			}
			byType[name.Str] = branch
		}
	}
	return byType
}

func (d document) coerce(schema, value gjson.Result) string {
	types := d.alternatives(schema)
	allows := func(name string) bool { return types[name].Exists() }
	if value.Type == gjson.String && len(types) > 0 && !allows("string") {
		text := strings.TrimSpace(value.Str)
		if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
			text = strings.ToLower(text)
		}
		if CheckJSON([]byte(text)) != nil {
			return value.Raw
		}
		if inner := gjson.Parse(text); inner.IsArray() && allows("array") || inner.IsObject() && allows("object") ||
			inner.IsBool() && allows("boolean") || inner.Type == gjson.Number && (allows("number") || allows("integer")) {
			value = inner
		}
	}
	switch {
	case value.IsObject() && allows("object"):
		return d.coerceMembers(types["object"], value)
	case value.IsArray() && allows("array"):
		return d.coerceItems(types["array"].Get("items"), value)
	case value.Type != gjson.Number || allows("number"):
	case allows("integer"):
		// Past 2^53 the float is no longer the number that was written.
		if value.Num == math.Trunc(value.Num) && math.Abs(value.Num) < 1<<53 {
			return strconv.FormatInt(int64(value.Num), 10)
		}
	case allows("string"):
		quoted, _ := json.Marshal(value.Raw) // a string always encodes
		return string(quoted)
	}
	return value.Raw
}

func (d document) coerceMembers(schema, object gjson.Result) string {
	properties := schema.Get("properties").Map()
	var members []string
	changed := false
	for key, value := range object.ForEach {
		property := properties[key.Str]
		if types := d.alternatives(property); value.Type == gjson.Null && len(types) > 0 && !types["null"].Exists() {
			changed = true
			continue
		}
		text := d.coerce(property, value)
		members, changed = append(members, key.Raw, ":", text, ","), changed || text != value.Raw
	}
	if !changed {
		return object.Raw
	}
	return "{" + strings.TrimSuffix(strings.Join(members, ""), ",") + "}"
}

func (d document) coerceItems(schema, array gjson.Result) string {
	var items []string
	changed := false
	for _, value := range array.ForEach {
		text := d.coerce(schema, value)
		items, changed = append(items, text), changed || text != value.Raw
	}
	if !changed {
		return array.Raw
	}
	return "[" + strings.Join(items, ",") + "]"
}
