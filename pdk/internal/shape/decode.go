package shape

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/pdk/internal/rawjson"
)

// Decode stores valid JSON in the zero value, of the shape's type, that into points to. What it
// stores is what encoding/json would, but it refuses what that lets through: a missing, unknown,
// repeated or null member, and a value out of bounds. As in JSON Schema, 5.0 and 1e2 are integers.
// Storing each value where it is checked saves the two passes that json.Unmarshal would add,
// which in a guest are a third of a small call.
func (s *Shape) Decode(value []byte, into any) error {
	var texts strings.Builder
	texts.Grow(min(len(value), sharedText))
	return s.decode(rawjson.Trim(value), reflect.ValueOf(into).Elem(), &texts)
}

func (s *Shape) decode(value []byte, v reflect.Value, texts *strings.Builder) error {
	if s.kind == "" {
		return unmarshal(value, v)
	}
	if err := s.checkKind(value[0]); err != nil {
		return err
	}
	v = pointedTo(v)
	switch {
	case s.isStruct:
		return s.decodeStruct(value, v, texts)
	case s.kind == "object":
		return s.decodeMap(value, v, texts)
	case s.kind == "array":
		return s.decodeArray(value, v, texts)
	}
	if err := s.checkScalar(value); err != nil {
		return err
	}
	return s.decodeScalar(value, v, texts)
}

// sharedText is how many bytes of a value's strings share an allocation. One for each is a twentieth of a small call.
const sharedText = 1024

// stringIn makes a string in the room that texts has left, or else by itself.
func stringIn(texts *strings.Builder, text []byte) string {
	start := texts.Len()
	if start+len(text) > texts.Cap() {
		return string(text)
	}
	texts.Write(text)
	return texts.String()[start:]
}

// unmarshal leaves a value to encoding/json. Its numbers are rewritten only after one has been
// refused, so that a json.RawMessage or a json.Number usually keeps them as they were written.
func unmarshal(value []byte, v reflect.Value) error {
	err := json.Unmarshal(value, v.Addr().Interface())
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &mismatch) {
		return json.Unmarshal(rawjson.Integers(value), v.Addr().Interface())
	}
	return err
}

// pointedTo follows pointers, and gives a nil one something to point to.
func pointedTo(v reflect.Value) reflect.Value {
	for ; v.Kind() == reflect.Pointer; v = v.Elem() {
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
	}
	return v
}

func (s *Shape) decodeStruct(object []byte, v reflect.Value, texts *strings.Builder) error {
	seen := make([]bool, len(s.fields))
	for key, value := range rawjson.Members(object) {
		i := slices.IndexFunc(s.fields, func(f field) bool { return f.name == string(key) })
		if i < 0 {
			// encoding/json ignores case, so in a map's value such a key would set a field unchecked.
			if s.extraKeys && !slices.ContainsFunc(s.fields, func(f field) bool { return strings.EqualFold(f.name, string(key)) }) {
				continue
			}
			return fmt.Errorf("unknown key %.80q", key)
		}
		f := &s.fields[i]
		if seen[i] {
			return fmt.Errorf("%s: is given twice", f.name)
		}
		seen[i] = true
		if err := f.decodeMember(value, v, texts); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	for i := range s.fields {
		if s.fields[i].required && !seen[i] {
			return fmt.Errorf("%s: is required", s.fields[i].name)
		}
	}
	return nil
}

// decodeMember stores a value in this field of the struct v.
func (f *field) decodeMember(value []byte, v reflect.Value, texts *strings.Builder) error {
	for _, i := range f.index {
		v = pointedTo(v).Field(i)
	}
	switch {
	case value[0] == 'n' && f.kind != "" && !f.required:
		return nil
	case value[0] == 'n' || !f.quoted:
		return f.decode(value, v, texts)
	case value[0] != '"':
		return errors.New("must be a string")
	}
	if err := f.checkScalar(value); err != nil {
		return err
	}
	text := rawjson.Text(value)
	if len(bytes.TrimSpace(text)) < len(text) {
		return errors.New("must have no space around it")
	}
	return json.Unmarshal(text, v.Addr().Interface())
}

// decodeMap checks the values, and leaves the storing to encoding/json, which knows every type of key.
func (s *Shape) decodeMap(object []byte, v reflect.Value, texts *strings.Builder) error {
	if s.items != nil && s.items.kind != "" {
		for key, value := range rawjson.Members(object) {
			if err := s.items.decode(value, reflect.New(v.Type().Elem()).Elem(), texts); err != nil {
				return fmt.Errorf("%.80q: %w", key, err)
			}
		}
	}
	return unmarshal(object, v)
}

func (s *Shape) decodeArray(array []byte, v reflect.Value, texts *strings.Builder) error {
	count := 0
	for element := range rawjson.Elements(array) {
		if v.Kind() == reflect.Slice {
			if count == v.Cap() {
				v.Grow(4)
			}
			v.SetLen(count + 1)
		}
		if count < v.Len() { // the bounds refuse what an array has no room for
			if err := s.items.decode(element, v.Index(count), texts); err != nil {
				return fmt.Errorf("item %d: %w", count, err)
			}
		}
		count++
	}
	if count == 0 && v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	}
	return s.checkBounds(float64(count), " items")
}

func (s *Shape) decodeScalar(value []byte, v reflect.Value, texts *strings.Builder) (err error) {
	switch {
	case s.encoded:
		return json.Unmarshal(value, v.Addr().Interface())
	case s.kind == "string":
		v.SetString(stringIn(texts, rawjson.Text(value)))
	case s.kind == "boolean":
		v.SetBool(value[0] == 't')
	case v.CanInt():
		var n int64
		n, err = strconv.ParseInt(string(rawjson.Integer(value)), 10, v.Type().Bits())
		v.SetInt(n)
	case v.CanUint():
		var n uint64
		n, err = strconv.ParseUint(string(rawjson.Integer(value)), 10, v.Type().Bits())
		v.SetUint(n)
	default:
		var n float64
		n, err = strconv.ParseFloat(string(value), v.Type().Bits())
		v.SetFloat(n)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return errors.New("is out of range")
	}
	return s.wrongKind()
}
