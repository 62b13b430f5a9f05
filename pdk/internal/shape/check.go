package shape

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/pdk/internal/rawjson"
)

// Check finds what encoding/json lets through: a missing, unknown, repeated or
// null member, and a value out of bounds. The value must be one that has just
// been decoded, with no error, into the shape's type.
func (s *Shape) Check(value []byte) error {
	value = bytes.TrimSpace(value)
	switch {
	case s.kind == "":
		return nil
	case value[0] == 'n':
		return errors.New("must not be null")
	case value[0] == '{':
		return s.checkObject(value)
	case value[0] == '[' && s.items != nil:
		return s.checkArray(value)
	case s.enum == nil && s.min == nil && s.max == nil:
		return nil
	case value[0] == '"':
		text := rawjson.Text(value)
		if s.enum != nil && !slices.Contains(s.enum, string(text)) {
			return s.notListed()
		}
		return s.checkBounds(float64(utf8.RuneCount(text)), " characters")
	}
	number, _ := strconv.ParseFloat(string(value), 64)
	if s.enum != nil && !slices.ContainsFunc(s.enum, func(text string) bool { listed, _ := parseNumber(text); return listed == number }) {
		return s.notListed()
	}
	return s.checkBounds(number, "")
}

func (s *Shape) notListed() error { return errors.New("must be one of " + strings.Join(s.enum, ", ")) }

func (s *Shape) checkBounds(size float64, unit string) error {
	switch {
	case s.min != nil && size < *s.min:
		return fmt.Errorf("must be at least %s%s", strconv.FormatFloat(*s.min, 'f', -1, 64), unit)
	case s.max != nil && size > *s.max:
		return fmt.Errorf("must be at most %s%s", strconv.FormatFloat(*s.max, 'f', -1, 64), unit)
	}
	return nil
}

func (s *Shape) checkArray(array []byte) error {
	count := 0
	for element := range rawjson.Elements(array) {
		if err := s.items.Check(element); err != nil {
			return fmt.Errorf("item %d: %w", count, err)
		}
		count++
	}
	return s.checkBounds(float64(count), " items")
}

func (s *Shape) checkObject(object []byte) error {
	if s.isStruct {
		return s.checkStruct(object)
	}
	if s.items == nil || s.items.kind == "" {
		return nil
	}
	for key, value := range rawjson.Members(object) {
		if err := s.items.Check(value); err != nil {
			return fmt.Errorf("%.80q: %w", key, err)
		}
	}
	return nil
}

func (s *Shape) checkStruct(object []byte) error {
	seen := make([]bool, len(s.fields))
	for key, value := range rawjson.Members(object) {
		i := slices.IndexFunc(s.fields, func(f field) bool { return f.name == string(key) })
		if i < 0 {
			// encoding/json ignores case, so such a key has set a field unchecked.
			if s.extraKeys && !slices.ContainsFunc(s.fields, func(f field) bool { return strings.EqualFold(f.name, string(key)) }) {
				continue
			}
			return fmt.Errorf("unknown key %.80q", key)
		}
		f := s.fields[i]
		if seen[i] {
			return fmt.Errorf("%s: is given twice", f.name)
		}
		seen[i] = true
		if value[0] == 'n' && !f.required {
			continue
		}
		if err := f.Check(value); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	for i, f := range s.fields {
		if f.required && !seen[i] {
			return fmt.Errorf("%s: is required", f.name)
		}
	}
	return nil
}
