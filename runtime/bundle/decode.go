package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/deerflow-wasm/deerflow/internal/schema"
)

// checkSyntax requires a JSON object, and names the line of a syntax error.
// Repeated keys are left to decode.
func checkSyntax(text []byte, message, file string) error {
	if err := schema.CheckJSON(text); errors.Is(err, schema.ErrTooDeep) {
		return problem(message, file, "%v", err)
	}
	var value jsontext.Value
	if err := json.Unmarshal(text, &value, jsontext.AllowDuplicateNames(true)); err != nil {
		return syntaxProblem(err, text, message, file)
	}
	if value.Kind() != '{' {
		return problem(message, file, "it must be a JSON object")
	}
	return nil
}

func syntaxProblem(err error, text []byte, message, file string) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return problem(message, file, "it is not valid JSON: %v", err)
	}
	line := 1 + bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], []byte("\n"))
	place := fmt.Sprintf("%s:%d", file, line)
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return problem(message, place, "the key %.80q appears twice; keep one", syntax.JSONPointer.LastToken())
	}
	return problem(message, place, "%v; write plain JSON in UTF-8, with no comments or trailing commas", syntax.Err)
}

// decode fills into from the value at key, which may be absent or null. Keys are
// exact: a misspelt one would otherwise be a setting silently lost.
func decode(value jsontext.Value, into any, message, file, key string) error {
	if absent(value) {
		return nil
	}
	err := json.Unmarshal(value, into, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semantic.GoType == nil {
		return syntaxProblem(err, value, message, file)
	}
	if errors.Is(err, json.ErrUnknownName) {
		return problem(message, placeIn(file, key), "unknown key %.80q; the keys are %s",
			semantic.JSONPointer.LastToken(), keysOf(semantic.GoType))
	}
	for token := range semantic.JSONPointer.Tokens() {
		if token[0] >= '0' && token[0] <= '9' {
			key += "[" + token + "]"
		} else {
			key = strings.TrimPrefix(key+"."+token, ".")
		}
	}
	return problem(message, placeIn(file, key), "it must be %s", kindNames[semantic.GoType.Kind()])
}

var kindNames = map[reflect.Kind]string{
	reflect.Bool: "true or false", reflect.Int64: "a whole number", reflect.String: "a string",
	reflect.Slice: "a list", reflect.Struct: "an object",
}

func keysOf(object reflect.Type) string {
	var keys []string
	for field := range object.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); !strings.HasPrefix(key, "$") {
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, ", ")
}

// peek takes what it can from text, for a look ahead of the rule that checks it.
func peek(text []byte, into any) {
	_ = json.Unmarshal(text, into, jsontext.AllowDuplicateNames(true))
}

func absent(value jsontext.Value) bool { return len(value) == 0 || value.Kind() == 'n' }

func placeIn(file, key string) string {
	if key == "" {
		return file
	}
	return file + ": " + key
}

// spelling is the rule for one kind of name.
type spelling struct {
	pattern string
	whole   *regexp.Regexp
}

func spelt(pattern string) spelling {
	return spelling{pattern, regexp.MustCompile("^" + pattern + "$")}
}

func (s spelling) check(name, message, place string) error {
	if !s.whole.MatchString(name) {
		return problem(message, place, "%.120q must match %s", name, s.pattern)
	}
	return nil
}
