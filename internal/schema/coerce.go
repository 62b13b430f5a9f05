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
	value := gjson.ParseBytes(input)
	if text := coerce(gjson.ParseBytes(schema), value); text != value.Raw {
		return []byte(text)
	}
	return input
}

// alternatives returns the schema for each type that a schema allows. It is empty if any
// type is allowed, or if one has several schemas, between which a slip could not choose.
func alternatives(schema gjson.Result) map[string]gjson.Result {
	byType := map[string]gjson.Result{}
	branches := []gjson.Result{schema}
	if !schema.Get("type").Exists() {
		branches = append(schema.Get("anyOf").Array(), schema.Get("oneOf").Array()...)
	}
	for _, branch := range branches {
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

func coerce(schema, value gjson.Result) string {
	types := alternatives(schema)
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
		return coerceMembers(types["object"], value)
	case value.IsArray() && allows("array"):
		return coerceItems(types["array"].Get("items"), value)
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

func coerceMembers(schema, object gjson.Result) string {
	properties := schema.Get("properties").Map()
	var members []string
	changed := false
	for key, value := range object.ForEach {
		property := properties[key.Str]
		if types := alternatives(property); value.Type == gjson.Null && len(types) > 0 && !types["null"].Exists() {
			changed = true
			continue
		}
		text := coerce(property, value)
		members, changed = append(members, key.Raw, ":", text, ","), changed || text != value.Raw
	}
	if !changed {
		return object.Raw
	}
	return "{" + strings.TrimSuffix(strings.Join(members, ""), ",") + "}"
}

func coerceItems(schema, array gjson.Result) string {
	var items []string
	changed := false
	for _, value := range array.ForEach {
		text := coerce(schema, value)
		items, changed = append(items, text), changed || text != value.Raw
	}
	if !changed {
		return array.Raw
	}
	return "[" + strings.Join(items, ",") + "]"
}
