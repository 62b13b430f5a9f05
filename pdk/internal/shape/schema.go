package shape

import (
	"bytes"
	"encoding/json"
)

// boundKeywords are the schema's words for min and max, by type.
var boundKeywords = map[string][2]string{
	"integer": {"minimum", "maximum"},
	"number":  {"minimum", "maximum"},
	"string":  {"minLength", "maxLength"},
	"array":   {"minItems", "maxItems"},
}

// MarshalJSON gives the shape as a schema of draft 2020-12.
func (s *Shape) MarshalJSON() ([]byte, error) {
	var schema object
	for _, text := range [][2]string{{"type", s.kind}, {"format", s.format}, {"description", s.description}} {
		if text[1] != "" {
			schema.add(text[0], text[1])
		}
	}
	for i, bound := range []*float64{s.min, s.max} {
		if bound != nil {
			schema.add(boundKeywords[s.kind][i], *bound)
		}
	}
	if s.enum != nil {
		schema.add("enum", s.enumValues())
	}
	switch {
	case s.kind == "array":
		schema.add("items", s.items)
	case s.items != nil && s.items.kind != "":
		schema.add("additionalProperties", s.items)
	case s.isStruct:
		s.addFields(&schema)
	}
	return schema.MarshalJSON()
}

func (s *Shape) enumValues() []any {
	values := make([]any, len(s.enum))
	for i, value := range s.enum {
		values[i] = value
		if s.isNumeric() {
			values[i] = json.Number(value)
		}
	}
	return values
}

func (s *Shape) addFields(schema *object) {
	var properties object
	var required []string
	for _, f := range s.fields {
		properties.add(f.name, f.Shape)
		if f.required {
			required = append(required, f.name)
		}
	}
	schema.add("properties", properties)
	if required != nil {
		schema.add("required", required)
	}
	if !s.extraKeys {
		schema.add("additionalProperties", false)
	}
}

// object keeps its members in order: a model tends to fill in arguments in the
// order of the schema, which should be the order that the author chose.
type object []member

type member struct {
	key   string
	value any
}

func (o *object) add(key string, value any) { *o = append(*o, member{key, value}) }

func (o object) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o))
	for i, m := range o {
		key, _ := json.Marshal(m.key) // a string always encodes
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		members[i] = append(append(key, ':'), value...)
	}
	return []byte("{" + string(bytes.Join(members, []byte(","))) + "}"), nil
}
