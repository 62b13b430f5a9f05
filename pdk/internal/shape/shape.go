// Package shape derives a JSON Schema from a handler's input type, and decodes
// input by it, so that an action and a tool with one type accept the same payloads.
package shape

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Shape is the part of JSON Schema that a Go type and its tags can express.
type Shape struct {
	kind        string // the schema's type; empty for any value
	encoded     bool   // a string or a number that the type, or encoding/json, must decode further
	format      string
	description string
	enum        []string // as JSON, except that strings are bare
	min, max    *float64 // of a number, or of the length of a string or an array
	items       *Shape   // of an array, or the values of a map
	isStruct    bool
	fields      []field
	extraKeys   bool // a struct ignores keys that it doesn't have
}

type field struct {
	*Shape
	name     string
	required bool
	quoted   bool  // the value is JSON within a string
	index    []int // the way to it, through embedded structs
}

// Of gives the shape of a handler's input. With extraKeys, its structs allow unknown keys.
func Of(t reflect.Type, extraKeys bool) (*Shape, error) {
	s, err := builder{extraKeys: extraKeys}.of(t)
	if err != nil {
		return nil, err
	}
	if s.kind != "object" && s.kind != "" {
		return nil, fmt.Errorf("%v can't hold a JSON object; use a struct", t)
	}
	s.kind = "object"
	return s, nil
}

type builder struct {
	extraKeys bool
	parents   []reflect.Type
}

func (b builder) of(t reflect.Type) (*Shape, error) {
	if slices.Contains(b.parents, t) {
		return &Shape{}, nil // a schema must be inline, so a type within itself is left open
	}
	b.parents = append(b.parents, t)
	switch pointer := reflect.PointerTo(t); {
	case t == reflect.TypeFor[time.Time]():
		return &Shape{kind: "string", encoded: true, format: "date-time"}, nil
	case t == reflect.TypeFor[json.Number]():
		return &Shape{kind: "number", encoded: true}, nil
	case pointer.Implements(reflect.TypeFor[json.Unmarshaler]()), t.Kind() == reflect.Interface:
		return &Shape{}, nil
	case pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()), t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return &Shape{kind: "string", encoded: true}, nil
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return &Shape{kind: "string"}, nil
	case t.Kind() == reflect.Bool:
		return &Shape{kind: "boolean"}, nil
	case zero.CanInt():
		return &Shape{kind: "integer"}, nil
	case zero.CanUint():
		return &Shape{kind: "integer", min: new(0.0)}, nil
	case zero.CanFloat():
		return &Shape{kind: "number"}, nil
	case t.Kind() == reflect.Pointer:
		return b.of(t.Elem())
	case t.Kind() == reflect.Slice:
		return b.container(&Shape{kind: "array"}, t)
	case t.Kind() == reflect.Array:
		return b.container(&Shape{kind: "array", min: new(float64(t.Len())), max: new(float64(t.Len()))}, t)
	case t.Kind() == reflect.Map:
		return b.container(&Shape{kind: "object"}, t)
	case t.Kind() == reflect.Struct:
		return b.object(t)
	}
	return nil, fmt.Errorf("JSON can't hold %v", t)
}

func (b builder) container(s *Shape, t reflect.Type) (_ *Shape, err error) {
	s.items, err = b.of(t.Elem())
	return s, err
}

func (b builder) object(t reflect.Type) (*Shape, error) {
	s := &Shape{kind: "object", isStruct: true, extraKeys: b.extraKeys}
	for i := range t.NumField() {
		fields, err := b.fieldsOf(t.Field(i))
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", t.Field(i).Name, err)
		}
		for _, f := range fields {
			// As in encoding/json, the least deeply embedded field of a name wins.
			switch i := slices.IndexFunc(s.fields, func(other field) bool { return other.name == f.name }); {
			case i < 0:
				s.fields = append(s.fields, f)
			case len(f.index) < len(s.fields[i].index):
				s.fields[i] = f
			case len(f.index) == len(s.fields[i].index):
				return nil, fmt.Errorf("two fields are named %q", f.name)
			}
		}
	}
	return s, nil
}

// fieldsOf gives the JSON members for a struct's field: none, one, or those of an embedded struct.
func (b builder) fieldsOf(f reflect.StructField) ([]field, error) {
	if f.Tag.Get("json") == "-" || !f.IsExported() && !f.Anonymous {
		return nil, nil
	}
	s, err := b.of(f.Type)
	if err != nil || !f.IsExported() && !s.isStruct {
		return nil, err
	}
	if !f.IsExported() && f.Type.Kind() == reflect.Pointer {
		return nil, errors.New("an embedded pointer to an unexported struct can't be set")
	}
	tag := strings.Split(f.Tag.Get("json"), ",")
	name, options := tag[0], tag[1:]
	if name == "" && f.Anonymous && s.isStruct {
		for i := range s.fields {
			s.fields[i].index = slices.Concat(f.Index, s.fields[i].index)
		}
		return s.fields, nil
	}
	if name == "" {
		name = f.Name
	}
	quoted := slices.Contains(options, "string") && canBeQuoted(f.Type)
	if quoted && s.kind != "" {
		s = &Shape{kind: "string"}
	}
	optional := f.Type.Kind() == reflect.Pointer || slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero")
	return []field{{Shape: s, name: name, required: !optional, quoted: quoted, index: f.Index}}, s.applyTags(f.Tag)
}

// canBeQuoted reports whether encoding/json heeds the option "string" for a field of this type.
func canBeQuoted(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer && t.Name() == "" {
		t = t.Elem()
	}
	zero := reflect.Zero(t)
	return t.Kind() == reflect.Bool || t.Kind() == reflect.String || zero.CanInt() || zero.CanUint() || zero.CanFloat()
}

func (s *Shape) isNumeric() bool { return s.kind == "integer" || s.kind == "number" }

func (s *Shape) applyTags(tag reflect.StructTag) error {
	s.description = tag.Get("description")
	for name, bound := range map[string]**float64{"min": &s.min, "max": &s.max} {
		if text, ok := tag.Lookup(name); ok {
			value, isNumber := parseNumber(text)
			isLength := isNumber && value >= 0 && value == float64(int64(value))
			if boundKeywords[s.kind] == [2]string{} || !isNumber || !s.isNumeric() && !isLength {
				return fmt.Errorf("%s:%q must bound a number, or the length of a string or a slice", name, text)
			}
			*bound = &value
		}
	}
	text, ok := tag.Lookup("enum")
	if !ok {
		return nil
	}
	if s.kind == "array" {
		s = s.items
	}
	for value := range strings.SplitSeq(text, ",") {
		value = strings.TrimSpace(value)
		if _, isNumber := parseNumber(value); s.kind != "string" && (!s.isNumeric() || !isNumber) {
			return fmt.Errorf("enum:%q must list values of a string or a number", text)
		}
		s.enum = append(s.enum, value)
	}
	return nil
}

func parseNumber(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && json.Valid([]byte(text))
}
