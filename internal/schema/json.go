package schema

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how many arrays and objects a JSON text may nest.
const MaxDepth = 64

// The errors of CheckJSON and CheckObject.
var (
	ErrNotJSON   = errors.New("not valid JSON")
	ErrNotObject = errors.New("not a JSON object")
	ErrTooDeep   = fmt.Errorf("JSON is nested more than %d levels deep", MaxDepth)
)

// lenient accepts what a browser's JSON.parse accepts. That includes an escaped
// half of a surrogate pair, which JavaScript makes by slicing a string.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// CheckJSON reports whether data is one JSON value, in UTF-8, within MaxDepth.
// It builds no value and allocates nothing.
func CheckJSON(data []byte) error {
	if !utf8.Valid(data) {
		return ErrNotJSON
	}
	if tooDeep(data) {
		return ErrTooDeep
	}
	if !jsontext.Value(data).IsValid(lenient...) {
		return ErrNotJSON
	}
	return nil
}

// CheckObject is CheckJSON for a value that must be an object. Malformed text is
// ErrNotObject too, so the only other error is ErrTooDeep.
func CheckObject(data []byte) error {
	if jsontext.Value(data).Kind() != '{' {
		return ErrNotObject
	}
	err := CheckJSON(data)
	if errors.Is(err, ErrNotJSON) {
		return ErrNotObject
	}
	return err
}

func tooDeep(data []byte) bool {
	// Counting runs at the speed of memory, and settles most payloads.
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= MaxDepth {
		return false
	}
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
			if depth > MaxDepth {
				return true
			}
		case '}', ']':
			depth--
		}
	}
	return false
}
