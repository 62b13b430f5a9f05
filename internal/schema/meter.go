package schema

import (
	"encoding/json"
	"math/big"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Costs are in units of roughly ten nanoseconds of the validator's time.
const (
	budget    = 30_000_000
	smallCost = 500_000

	applyCost  = 60 // one subschema on one value, with the error that it may make
	levelCost  = 4  // for each level of the value's location, which an error copies
	memberCost = 15 // one member in the sets that unevaluatedProperties and unevaluatedItems keep
	nameCost   = 12 // one name looked up, and listed if it is missing
	numberCost = 40 // one number made exact, or one operation on it
	digitCost  = 2
	matchCost  = 2  // one instruction of a pattern on one byte
	unitBytes  = 16 // bytes hashed, counted or compared in one unit
)

// meter adds up an upper bound on the validator's work by visiting every pair of
// subschema and value that it might. It stops at the budget, so it is bounded too.
type meter struct {
	spent int64
}

// spend reports whether there is any budget left.
func (m *meter) spend(cost int) bool {
	m.spent += int64(cost)
	return m.spent <= budget
}

func (m *meter) apply(s *jsonschema.Schema, value any, depth int) {
	if s == nil || !m.spend(applyCost+depth*levelCost) {
		return
	}
	if s.Const != nil {
		m.compare(value, *s.Const)
	}
	if s.Enum != nil {
		for _, allowed := range s.Enum.Values {
			m.compare(value, allowed)
		}
	}
	switch value := value.(type) {
	case map[string]any:
		m.object(s, value, depth)
	case []any:
		m.array(s, value, depth)
	case string:
		if s.MinLength != nil || s.MaxLength != nil {
			m.spend(len(value) / 4)
		}
		m.match(s.Pattern, value)
	case json.Number:
		m.number(s, value)
	}
	for _, list := range [...][]*jsonschema.Schema{s.AllOf, s.AnyOf, s.OneOf, {s.Not, s.If, s.Then, s.Else}} {
		for _, child := range list {
			m.apply(child, value, depth)
		}
	}
}

func (m *meter) object(s *jsonschema.Schema, object map[string]any, depth int) {
	m.names(s.Required...)
	for name, required := range s.DependentRequired {
		m.spend(applyCost)
		m.names(name)
		m.names(required...)
	}
	for name, child := range s.DependentSchemas {
		m.names(name)
		m.apply(child, object, depth)
	}
	for name, dependency := range s.Dependencies {
		m.spend(applyCost)
		m.names(name)
		switch dependency := dependency.(type) {
		case []string:
			m.names(dependency...)
		case *jsonschema.Schema:
			m.apply(dependency, object, depth)
		}
	}
	additional, _ := s.AdditionalProperties.(*jsonschema.Schema)
	for name, value := range object {
		if !m.spend(memberCost + len(name)/unitBytes) {
			return
		}
		if s.PropertyNames != nil {
			m.apply(s.PropertyNames, name, depth)
		}
		for re, child := range s.PatternProperties {
			m.match(re, name)
			m.apply(child, value, depth+1)
		}
		if child := s.Properties[name]; child != nil {
			m.apply(child, value, depth+1)
		} else {
			m.apply(additional, value, depth+1)
			m.apply(s.UnevaluatedProperties, value, depth+1)
		}
	}
}

func (m *meter) array(s *jsonschema.Schema, items []any, depth int) {
	if len(s.Extensions) > 0 { // uniqueItems
		m.canonical(items)
	}
	for i, item := range items {
		if !m.spend(memberCost) {
			return
		}
		if i < len(s.PrefixItems) {
			m.apply(s.PrefixItems[i], item, depth+1)
		} else {
			m.apply(s.Items2020, item, depth+1)
			m.apply(s.UnevaluatedItems, item, depth+1)
		}
		m.apply(s.Contains, item, depth+1)
	}
}

func (m *meter) number(s *jsonschema.Schema, number json.Number) {
	cost := numberCost + digits(number)*digitCost
	m.spend(cost)
	for _, bound := range [...]*big.Rat{s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum, s.MultipleOf} {
		if bound != nil {
			m.spend(cost + (bound.Num().BitLen()+bound.Denom().BitLen())/2)
		}
	}
}

func (m *meter) match(re jsonschema.Regexp, text string) {
	if p, ok := re.(*pattern); ok {
		m.spent += int64(p.instructions) * int64(len(text)+1) * matchCost
	}
}

func (m *meter) names(names ...string) {
	for _, name := range names {
		m.spend(nameCost + len(name)/unitBytes)
	}
}

// compare is the cost of finding whether a value equals one of the schema's constants.
func (m *meter) compare(value, constant any) {
	if !m.spend(1) {
		return
	}
	switch constant := constant.(type) {
	case string:
		m.spend(len(constant) / unitBytes)
	case json.Number:
		if number, ok := value.(json.Number); ok {
			m.spend(2*numberCost + (digits(number)+digits(constant))*digitCost)
		}
	case []any:
		if items, ok := value.([]any); ok && len(items) == len(constant) {
			for i, item := range items {
				m.compare(item, constant[i])
			}
		}
	case map[string]any:
		if object, ok := value.(map[string]any); ok && len(object) == len(constant) {
			for name, member := range object {
				m.spend(memberCost + len(name)/unitBytes)
				m.compare(member, constant[name])
			}
		}
	}
}

// canonical is the cost of appendCanonical.
func (m *meter) canonical(value any) {
	if !m.spend(memberCost) {
		return
	}
	switch value := value.(type) {
	case string:
		m.spend(len(value) / 4)
	case json.Number:
		m.spend(numberCost + 2*digits(value)*digitCost)
	case []any:
		for _, item := range value {
			m.canonical(item)
		}
	case map[string]any:
		for name, member := range value {
			m.spend(applyCost + len(name)/4)
			m.canonical(member)
		}
	}
}
