package shape

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/pdk/internal/rawjson"
)

// checkKind holds a value's first byte to the shape's type.
func (s *Shape) checkKind(first byte) error {
	var fits bool
	switch first {
	case 'n':
		return errors.New("must not be null")
	case '{':
		fits = s.kind == "object"
	case '[':
		fits = s.kind == "array"
	case '"':
		fits = s.kind == "string"
	case 't', 'f':
		fits = s.kind == "boolean"
	default:
		fits = s.isNumeric()
	}
	if fits {
		return nil
	}
	return s.wrongKind()
}

func (s *Shape) wrongKind() error {
	if strings.ContainsAny(s.kind[:1], "aio") {
		return errors.New("must be an " + s.kind)
	}
	return errors.New("must be a " + s.kind)
}

// checkScalar holds a string or a number to the shape's list and bounds.
func (s *Shape) checkScalar(value []byte) error {
	switch {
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
