package cases

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// expected is what a result must be, and what it must contain. Nil is no demand.
type expected struct{ result, contains json.RawMessage }

func readExpected(node yamlNode) expected {
	return expected{node.get("result").asJSON(), node.get("contains").asJSON()}
}

func (e expected) given() bool { return e.result != nil || e.contains != nil }

func (e expected) check(result json.RawMessage, s saved) error {
	got := decode(result)
	if e.result != nil {
		want, err := s.fill(e.result)
		if err != nil {
			return err
		}
		if err := diff("the result differs", indent(want), indent(got)); err != nil {
			return err
		}
	}
	if e.contains == nil {
		return nil
	}
	want, err := s.fill(e.contains)
	if err != nil {
		return err
	}
	return diff("the result differs in the part expected", indent(want), indent(project(got, want)))
}

// project drops, at any depth, the members of got that want doesn't mention.
func project(got, want any) any {
	switch want := want.(type) {
	case map[string]any:
		if members, ok := got.(map[string]any); ok {
			kept := map[string]any{}
			for key := range want {
				if member, has := members[key]; has {
					kept[key] = project(member, want[key])
				}
			}
			return kept
		}
	case []any:
		if items, ok := got.([]any); ok {
			kept := append([]any{}, items...)
			for i := range min(len(want), len(items)) {
				kept[i] = project(items[i], want[i])
			}
			return kept
		}
	}
	return got
}

const maxDiffLines = 100

// diff gives nil for equal texts.
func diff(title, want, got string) error {
	if want == got {
		return nil
	}
	lines := strings.Split(strings.TrimSpace(udiff.Unified("expected", "actual", want+"\n", got+"\n")), "\n")
	if len(lines) > maxDiffLines {
		lines = append(lines[:maxDiffLines], "(the rest is left out)")
	}
	return errors.New(title + "\n" + strings.Join(lines, "\n"))
}

// decode reads JSON, and gives other text as a string. Equal values then encode
// alike: 1.0 is 1, and an integer keeps all its digits.
func decode(text []byte) any {
	if !json.Valid(text) {
		return string(text)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value)
	return mapScalars(value, func(scalar any) any {
		if number, ok := scalar.(json.Number); ok && strings.ContainsAny(number.String(), ".eE") {
			if f, _ := number.Float64(); !math.IsInf(f, 0) {
				return f
			}
		}
		return scalar
	})
}

// mapScalars replaces each scalar in a JSON value, in place.
func mapScalars(value any, replace func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			value[key] = mapScalars(member, replace)
		}
	case []any:
		for i, item := range value {
			value[i] = mapScalars(item, replace)
		}
	default:
		return replace(value)
	}
	return value
}

func encode(value any) []byte { return []byte(format(value, "")) }
func indent(value any) string { return format(value, "  ") }

func format(value any, indent string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSuffix(text.String(), "\n")
}
