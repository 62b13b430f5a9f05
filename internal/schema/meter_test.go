package schema

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// costlyPairs each make the validator's work the product of the sizes of a schema
// and an input, by a different keyword. The input has n parts.
var costlyPairs = []struct {
	name, schema string
	input        func(n int) string
}{
	{"error tree", `{"items":{"anyOf":[` + list(1000, `{"type":"null"}`) + `]}}`, array("0")},
	{"deep error tree", strings.Repeat(`{"items":`, 60) + `{"anyOf":[` + list(900, "false") + `]}` + strings.Repeat("}", 60),
		func(n int) string { return strings.Repeat("[", 60) + list(n, "0") + strings.Repeat("]", 60) }},
	{"unevaluated properties", `{"unevaluatedProperties":false,"anyOf":[` + list(300, `{"allOf":[{"oneOf":[{}]}]}`) + `]}`, object},
	{"unevaluated items", `{"unevaluatedItems":false,"anyOf":[` + list(1000, `{}`) + `]}`, array("0")},
	{"contains", `{"allOf":[` + list(500, `{"contains":false}`) + `]}`, array("0")},
	{"property names", `{"allOf":[` + list(500, `{"propertyNames":false}`) + `]}`, object},
	{"pattern properties", `{"patternProperties":{` + list(500, `"(a|b)*#c":true`) + `}}`, object},
	{"pattern", `{"pattern":"(.*a){1000}b"}`, func(n int) string { return `"` + strings.Repeat("a", n) + `"` }},
	{"enum of numbers", `{"items":{"enum":[` + list(5000, "#e-400") + `]}}`, array("1e400")},
	{"enum of objects", `{"items":{"enum":[` + list(4000, `{"a":"#"}`) + `]}}`, array(`{"a":""}`)},
	{"required", `{"items":{"required":[` + list(5000, `"#"`) + `]}}`, array("{}")},
	{"dependent required", `{"items":{"dependentRequired":{` + list(1000, `"#":["x"]`) + `}}}`, array("{}")},
	{"dependent schemas", `{"items":{"dependentSchemas":{"a":{"allOf":[` + list(1000, "false") + `]}}}}`, array(`{"a":0}`)},
	{"arithmetic", `{"items":{"allOf":[` + list(400, `{"multipleOf":0.`+strings.Repeat("7", 90)+`e-400}`) + `]}}`, array("1234567e400")},
	{"unique items", `{"allOf":[` + list(1000, `{"uniqueItems":true}`) + `]}`, array("#e-400")},
	{"unique objects", `{"allOf":[` + list(1000, `{"uniqueItems":true}`) + `]}`, array(`{"a":"#"}`)},
}

func array(item string) func(int) string {
	return func(n int) string { return "[" + list(n, item) + "]" }
}

func object(n int) string { return "{" + list(n, `"#":0`) + "}" }

func TestCostlyValidationsAreRefusedBeforeTheyStart(t *testing.T) {
	for _, c := range costlyPairs {
		t.Run(c.name, func(t *testing.T) {
			s := compile(t, c.schema)
			if err := s.Validate(t.Context(), []byte(c.input(20_000))); !errors.Is(err, ErrTooCostly) {
				t.Errorf("a large input gave %v", err)
			}
			if err := s.Validate(t.Context(), []byte(c.input(2))); errors.Is(err, ErrTooCostly) {
				t.Error("a small input was refused")
			}
		})
	}
}

func TestOrdinarySchemasTakeTheLargestInput(t *testing.T) {
	for schema, input := range map[string]string{
		`{"items":{"type":"integer","minimum":0,"maximum":9}}`:      array("7")(128<<10 - 1),
		`{"uniqueItems":true,"items":{"type":"integer"}}`:           array("#")(40_000),
		`{"items":{"enum":[` + list(250, `"c#"`) + `]}}`:            array(`"c7"`)(50_000),
		`{"maxLength":300000,"pattern":"^[A-Za-z0-9+/]*={0,2}$"}`:   `"` + strings.Repeat("A", 256<<10) + `"`,
		`{"additionalProperties":{"anyOf":[{"type":"null"},true]}}`: object(25_000),
	} {
		expect(t, compile(t, schema).Validate(t.Context(), []byte(input)), "")
	}
}

func TestOnlyLargeValidationsWaitForEachOther(t *testing.T) {
	for range cap(costly) {
		costly <- struct{}{}
		defer func() { <-costly }()
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	s := compile(t, `{"items":{"type":"integer"}}`)
	expect(t, s.Validate(ended, []byte(array("1")(10))), "")
	expect(t, s.Validate(ended, []byte(array("1")(20_000))), "context canceled")
}

// BenchmarkWorstAdmitted checks the meter's prices: it times each costly pair on
// nearly the largest input that the budget admits.
func BenchmarkWorstAdmitted(b *testing.B) {
	for _, c := range costlyPairs {
		s := compile(b, c.schema)
		cost := func(n int) int64 {
			var m meter
			value, _ := decode([]byte(c.input(n)))
			m.apply(s.root, value, 0)
			return m.spent
		}
		n := int(budget / ((cost(12) - cost(2)) / 10))
		for cost(n) > budget {
			n = n * 9 / 10
		}
		input := []byte(c.input(n))
		b.Run(fmt.Sprintf("%s/%d", c.name, n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_ = s.Validate(b.Context(), input)
			}
		})
	}
}
