package schema

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// uniqueItems is that keyword in linear time. The validator's own hashes items
// without their signs or the ends of their arrays, so an input can make every
// item collide and be compared with every other.
type uniqueItems struct{}

func (uniqueItems) Validate(ctx *jsonschema.ValidatorContext, value any) {
	items, _ := value.([]any)
	seen := make(map[string]int, len(items))
	var key []byte
	for i, item := range items {
		key = appendCanonical(key[:0], item)
		if first, ok := seen[string(key)]; ok {
			ctx.AddError(&kind.UniqueItems{Duplicates: [2]int{first, i}})
			return
		}
		seen[string(key)] = i
	}
}

// appendCanonical gives two values the same bytes exactly when JSON Schema calls them equal.
func appendCanonical(out []byte, value any) []byte {
	switch value := value.(type) {
	case bool:
		out = strconv.AppendBool(out, value)
	case string:
		out = strconv.AppendInt(append(out, '"'), int64(len(value)), 10)
		out = append(append(out, ':'), value...)
	case json.Number:
		exact, _ := new(big.Rat).SetString(string(value))
		out = append(out, exact.RatString()...)
	case []any:
		out = append(out, '[')
		for _, item := range value {
			out = appendCanonical(out, item)
		}
		out = append(out, ']')
	case map[string]any:
		out = append(out, '{')
		for _, key := range slices.Sorted(maps.Keys(value)) {
			out = appendCanonical(appendCanonical(out, key), value[key])
		}
		out = append(out, '}')
	}
	return append(out, ',')
}

func replaceUniqueItems(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if s.UniqueItems {
		s.UniqueItems = false
		s.Extensions = append(s.Extensions, uniqueItems{})
	}
	additional, _ := s.AdditionalProperties.(*jsonschema.Schema)
	children := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems, []*jsonschema.Schema{
		s.Not, s.If, s.Then, s.Else, s.Items2020, s.Contains, s.UnevaluatedItems,
		additional, s.PropertyNames, s.UnevaluatedProperties,
	})
	children = slices.AppendSeq(children, maps.Values(s.Properties))
	children = slices.AppendSeq(children, maps.Values(s.PatternProperties))
	children = slices.AppendSeq(children, maps.Values(s.DependentSchemas))
	for _, dependency := range s.Dependencies {
		child, _ := dependency.(*jsonschema.Schema)
		children = append(children, child)
	}
	for _, child := range children {
		replaceUniqueItems(child)
	}
}
