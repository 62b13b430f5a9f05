package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The validator does exact arithmetic, in which 1e999999 is a million digits.
// These limits admit every float64 and every integer of up to 256 bits.
const (
	maxNumberBytes = 100
	maxExponent    = 400
)

// decode parses a schema or an input into the values that the validator takes.
// It refuses a repeated key, since a plugin's own parser might keep the value
// that was not checked.
func decode(text []byte) (any, error) {
	if err := CheckJSON(text); err != nil {
		return nil, err
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))
	for first := true; first || tokens.StackDepth() > 0; first = false {
		token, err := tokens.ReadToken()
		if err != nil { // all else was checked above
			return nil, fmt.Errorf("a key is repeated near byte %d", tokens.InputOffset())
		}
		if token.Kind() != '0' {
			continue
		}
		if number := token.String(); len(number) > maxNumberBytes || exponent(number) > maxExponent {
			return nil, fmt.Errorf("at %s: a number may have at most %d characters and an exponent within ±%d",
				place(string(tokens.StackPointer())), maxNumberBytes, maxExponent)
		}
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(text))
}

// exponent is the magnitude of a JSON number's exponent, or 0 if it has none.
func exponent(number string) int {
	e := strings.IndexAny(number, "eE")
	if e < 0 {
		return 0
	}
	n, _ := strconv.Atoi(strings.TrimLeft(number[e+1:], "+-")) // out of range gives the largest int
	return n
}

// digits is about how long a number is when written out in full.
func digits(number json.Number) int {
	return len(number) + exponent(string(number))
}
