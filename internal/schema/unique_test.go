package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"
)

func jsonValue(depth int) *rapid.Generator[string] {
	scalar := rapid.SampledFrom([]string{
		`null`, `true`, `false`, `0`, `-0`, `1`, `1.0`, `10e-1`, `-1`, `0.5`, `5e-1`, `""`, `"1"`, `"a"`, `"\u0061"`, `"true"`, `"a,"`,
	})
	if depth == 0 {
		return scalar
	}
	return rapid.OneOf(scalar, rapid.Custom(func(t *rapid.T) string {
		a, b := jsonValue(depth-1).Draw(t, "a"), jsonValue(depth-1).Draw(t, "b")
		shape := rapid.SampledFrom([]string{`[]`, `{}`, `[A]`, `[A,B]`, `["a",A]`, `{"a":A}`, `{"a":A,"b":B}`, `{"b":A,"a":B}`}).Draw(t, "shape")
		return strings.NewReplacer("A", a, "B", b).Replace(shape)
	}))
}

func TestUniqueItemsAgreesWithTheValidatorsOwn(t *testing.T) {
	ours, theirs := compile(t, `{"uniqueItems":true}`), &jsonschema.Schema{DraftVersion: 2020, UniqueItems: true}
	rapid.Check(t, func(t *rapid.T) {
		text := []byte("[" + strings.Join(rapid.SliceOfN(jsonValue(2), 2, 8).Draw(t, "items"), ",") + "]")
		value, err := decode(text)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := ours.Validate(t.Context(), text), theirs.Validate(value); (got == nil) != (want == nil) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// The validator's own would make 32 million comparisons of these items.
func TestUniqueItemsTakesItemsThatDifferOnlyInSigns(t *testing.T) {
	signs := strings.NewReplacer("0", "1,", "1", "-1,")
	var items []string
	for i := range 8000 {
		items = append(items, "["+signs.Replace(fmt.Sprintf("%013b", i))+"0]")
	}
	s := compile(t, `{"properties":{"a":{"allOf":[{"uniqueItems":true}]}}}`)
	if s.root.Properties["a"].AllOf[0].UniqueItems {
		t.Fatal("the validator's own check is still on")
	}
	text := `{"a":[` + strings.Join(items, ",")
	expect(t, s.Validate(t.Context(), []byte(text+"]}")), "")
	expect(t, s.Validate(t.Context(), []byte(text+","+items[5]+"]}")), "items at 5 and 8,000 are equal")
}
