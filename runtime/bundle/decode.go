package bundle

import (
	"bytes"
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/deerflow-wasm/deerflow/internal/schema"
)

// isObject requires a JSON object, and names the line of a syntax error.
func (c *checker) isObject(text []byte, r Rule, file place) bool {
	if err := schema.CheckJSON(text); errors.Is(err, schema.ErrTooDeep) {
		c.report(r, file, "%v", err)
		return false
	}
	var value jsontext.Value
	if err := json.Unmarshal(text, &value, jsontext.AllowDuplicateNames(true)); err != nil {
		c.add(syntaxProblem(err, text, r, file))
		return false
	}
	if value.Kind() != '{' {
		c.report(r, file, "it must be a JSON object")
	}
	return value.Kind() == '{'
}

func (c *checker) hasUniqueKeys(text []byte, r Rule, file place) bool {
	err := json.Unmarshal(text, new(jsontext.Value))
	if err != nil {
		c.add(syntaxProblem(err, text, r, file))
	}
	return err == nil
}

func syntaxProblem(err error, text []byte, r Rule, file place) *fault {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return problem(r, file, "it is not valid JSON: %v", err)
	}
	file.line = lineAt(text, int(syntax.ByteOffset))
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return problem(r, file, "the key %.80q appears twice; keep one", syntax.JSONPointer.LastToken())
	}
	return problem(r, file, "%v; write plain JSON in UTF-8, with no comments or trailing commas", syntax.Err)
}

// decode fills what into points to from a well-formed value, which may be absent
// or null. It reports whether the value has the right type. A struct's members
// are each checked in their own right.
func (c *checker) decode(value jsontext.Value, into any, r Rule, at place) bool {
	if absent(value) {
		return true
	}
	if value.Kind() == '{' && c.decodeObject(value, reflect.ValueOf(into).Elem(), r, at) {
		return true
	}
	err := json.Unmarshal(value, into, jsontext.AllowDuplicateNames(true))
	if err == nil {
		return true
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semantic.GoType == nil {
		c.report(r, at, "%v", err)
		return false
	}
	if i, err := strconv.Atoi(semantic.JSONPointer.LastToken()); err == nil {
		at = at.item(i)
	}
	c.report(r, at, "it must be %s", typeNames[semantic.GoType.Kind()])
	return false
}

// decodeObject reports whether into is a struct, or holds some, and if so fills it.
func (c *checker) decodeObject(object jsontext.Value, into reflect.Value, r Rule, at place) bool {
	switch kind := into.Kind(); {
	case kind == reflect.Struct:
		c.decodeMembers(object, into, r, at)
	case kind != reflect.Pointer && kind != reflect.Map || into.Type().Elem().Kind() != reflect.Struct:
		return false
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		c.decodeMembers(object, into.Elem(), r, at)
	default:
		var members map[string]jsontext.Value
		peek(object, &members)
		into.Set(reflect.MakeMap(into.Type()))
		for _, key := range slices.Sorted(maps.Keys(members)) {
			member := reflect.New(into.Type().Elem())
			c.decode(members[key], member.Interface(), r, at.withMember(key))
			into.SetMapIndex(reflect.ValueOf(key), member.Elem())
		}
	}
	return true
}

// decodeMembers reports every unknown key, because ignoring a misspelt one would silently lose a setting.
func (c *checker) decodeMembers(object jsontext.Value, into reflect.Value, r Rule, at place) {
	keys, targets := membersOf(into)
	known := strings.TrimPrefix(strings.Join(keys, ", "), "$schema, ")
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true))
	_, _ = decoder.ReadToken()
	for decoder.PeekKind() == '"' {
		token, _ := decoder.ReadToken()
		key := token.String()
		value, _ := decoder.ReadValue()
		if i := slices.Index(keys, key); i >= 0 {
			c.decode(value, targets[i], r, at.at(key))
		} else {
			c.report(r, at.withMember(key), "unknown key %.80q; the keys are %s", key, known)
		}
	}
}

// membersOf lists the keys that a struct takes, and a pointer to where each is decoded.
func membersOf(object reflect.Value) (keys []string, targets []any) {
	for field, value := range object.Fields() {
		if lists, ok := value.Interface().(handlerLists); ok {
			for i := range lists {
				keys, targets = append(keys, lists[i].key), append(targets, &lists[i].items)
			}
			continue
		}
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key != "-" {
			keys, targets = append(keys, key), append(targets, value.Addr().Interface())
		}
	}
	return keys, targets
}

var typeNames = map[reflect.Kind]string{
	reflect.Bool: "true or false", reflect.Int64: "a whole number", reflect.String: "a string",
	reflect.Slice: "a list", reflect.Struct: "an object", reflect.Map: "an object",
}

// peek decodes what it can of text and ignores errors, which a later rule reports.
func peek(text []byte, into any) {
	_ = json.Unmarshal(text, into, jsontext.AllowDuplicateNames(true))
}

func absent(value jsontext.Value) bool { return len(value) == 0 || value.Kind() == 'n' }

// spelling is the rule for one kind of name.
type spelling struct {
	pattern string
	whole   *regexp.Regexp
}

func spelt(pattern string) spelling {
	return spelling{pattern, regexp.MustCompile("^" + pattern + "$")}
}

func (c *checker) spell(s spelling, name string, r Rule, at place) {
	if !s.whole.MatchString(name) {
		c.report(r, at, "%.120q must match %s", name, s.pattern)
	}
}
