package shape

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

type paging struct {
	Limit uint   `json:"limit,omitempty" max:"50"`
	Query string `json:"query"`
}

type search struct {
	Query string `json:"query" min:"1" max:"3" description:"Words."`
	paging
	States []string           `json:"states,omitzero" enum:"open, closed" max:"2"`
	Level  *float64           `json:"level" enum:"0.5,1"`
	Where  []struct{ X bool } `json:"where,omitempty"`
	Counts map[string]int     `json:"counts,omitempty"`
	Next   *search            `json:"next"`
	Hidden string             `json:"-"`
}

func shapeOf[T any](t testing.TB, extraKeys bool) (*Shape, string) {
	s, err := Of(reflect.TypeFor[T](), extraKeys)
	if err != nil {
		t.Fatal(err)
	}
	schema, err := json.Marshal(s)
	if err != nil {
		t.Fatal(err)
	}
	return s, string(schema)
}

func TestSchemaFollowsTheTypeInItsOrder(t *testing.T) {
	_, got := shapeOf[search](t, false)
	want := `{"type":"object","properties":{` +
		`"query":{"type":"string","description":"Words.","minLength":1,"maxLength":3},` +
		`"limit":{"type":"integer","minimum":0,"maximum":50},` +
		`"states":{"type":"array","maxItems":2,"items":{"type":"string","enum":["open","closed"]}},` +
		`"level":{"type":"number","enum":[0.5,1]},` +
		`"where":{"type":"array","items":{"type":"object","properties":{"X":{"type":"boolean"}},"required":["X"],"additionalProperties":false}},` +
		`"counts":{"type":"object","additionalProperties":{"type":"integer"}},` +
		`"next":{}},"required":["query"],"additionalProperties":false}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	_, got = shapeOf[struct {
		At   *time.Time
		Addr *netip.Addr
		Data *[]byte
		Raw  *json.RawMessage
		ID   *int64 `json:",string"`
	}](t, true)
	want = `{"type":"object","properties":{"At":{"type":"string","format":"date-time"},"Addr":{"type":"string"},` +
		`"Data":{"type":"string"},"Raw":{},"ID":{"type":"string"}}}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if _, got := shapeOf[map[string]any](t, false); got != `{"type":"object"}` {
		t.Error(got)
	}
}

func TestTypeThatNoSchemaFitsIsNamed(t *testing.T) {
	for want, value := range map[string]any{
		"field C: JSON can't hold chan int":                         struct{ C chan int }{},
		"field paging: an embedded pointer to an unexported struct": struct{ *paging }{},
		`field B: min:"1" must bound`: struct {
			B bool `min:"1"`
		}{},
		`field S: max:"1.5" must bound`: struct {
			S string `max:"1.5"`
		}{},
		`field N: enum:"1,x" must list`: struct {
			N int `enum:"1,x"`
		}{},
	} {
		if _, err := Of(reflect.TypeOf(value), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

var verdicts = map[string]string{
	`{"query":"中文\n","limit":50,"level":1.0,"states":["open"],"where":[{"X":true}],"counts":{"a":1}}`: "",
	`{"query":"a","level":null}`:       "",
	`{}`:                               "query: is required",
	`{"query":null}`:                   "query: must not be null",
	`{"query":""}`:                     "query: must be at least 1 characters",
	`{"query":"abcd"}`:                 "query: must be at most 3 characters",
	`{"query":"a","query":"b"}`:        "query: is given twice",
	`{"query":"a","QUERY":"too long"}`: `unknown key "QUERY"`,
	`{"query":"a","limit":51}`:         "limit: must be at most 50",
	`{"query":7}`:                      "query: must be a string",
	`{"query":"a","limit":1.5}`:        "limit: must be an integer",
	`{"query":"a","states":"open"}`:    "states: must be an array",
	`{"query":"a","counts":{"k":99999999999999999999}}`: `counts: "k": is out of range`,
	`{"query":"a","level":2}`:                           "level: must be one of 0.5, 1",
	`{"query":"a","states":["open","x"]}`:               "states: item 1: must be one of open, closed",
	`{"query":"a","states":["open","open","open"]}`:     "states: must be at most 2 items",
	`{"query":"a","where":[{}]}`:                        "where: item 0: X: is required",
	`{"query":"a","counts":{"k":null}}`:                 `counts: "k": must not be null`,
}

func TestDecodeNamesThePlaceAndTheRule(t *testing.T) {
	strict, _ := shapeOf[search](t, false)
	lenient, _ := shapeOf[search](t, true)
	for input, want := range verdicts {
		for _, s := range []*Shape{strict, lenient} {
			if err := s.Decode([]byte(input), new(search)); (err == nil) != (want == "") || err != nil && err.Error() != want {
				t.Errorf("%s: got %v, want %q", input, err, want)
			}
		}
	}
	if extra := []byte(`{"query":"a","more":1}`); strict.Decode(extra, new(search)) == nil || lenient.Decode(extra, new(search)) != nil {
		t.Error("extraKeys doesn't decide on an unknown key")
	}
}

func FuzzDecodeAgreesWithTheSchema(f *testing.F) {
	s, text := shapeOf[search](f, false)
	document, _ := jsonschema.UnmarshalJSON(strings.NewReader(text))
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("search.json", document); err != nil {
		f.Fatal(err)
	}
	schema := compiler.MustCompile("search.json")
	for input := range verdicts {
		f.Add([]byte(input))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if json.Unmarshal(input, new(search)) != nil {
			return
		}
		value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(input))
		ours, theirs := s.Decode(input, new(search)), schema.Validate(value)
		// We alone take null for an absent member, and see a key that is repeated.
		switch {
		case ours == nil && theirs != nil && !bytes.Contains(input, []byte("null")),
			ours != nil && theirs == nil && !hasRepeatedKey(input, value):
			t.Errorf("%s: Decode says %v, and the schema %v", input, ours, theirs)
		}
	})
}

func hasRepeatedKey(input []byte, decoded any) bool {
	again, _ := json.Marshal(decoded)
	return bytes.Count(again, []byte(":")) < bytes.Count(input, []byte(":"))
}
