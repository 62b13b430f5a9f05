package schema

import (
	"bytes"
	"encoding/json"
	"testing"
)

const slipSchema = `{"type":"object","properties":{
	"line":{"type":"integer"},"ratio":{"type":"number"},"all":{"type":"boolean"},"name":{"type":"string"},
	"either":{"type":["string","integer"]},"maybe":{"anyOf":[{"type":"integer"},{"type":"null"}]},"any":{},
	"node":{"$ref":"#/$defs/Node"},"loop":{"$ref":"#/properties/loop"},
	"rows":{"type":"array","items":{"type":"object","properties":{"n":{"type":"integer"}}}}},
	"$defs":{"Node":{"type":"object","properties":{"n":{"type":"integer"},"next":{"anyOf":[{"$ref":"#/$defs/Node"},{"type":"null"}]}}}}}`

func TestCoerceMendsOnlyWhatLosesNothing(t *testing.T) {
	for input, want := range map[string]string{
		`{"line":"2","ratio":" 0.5 ","all":"True"}`: `{"line":2,"ratio":0.5,"all":true}`,
		`{"line":5.0}`:                        `{"line":5}`,
		`{"line":"1e2"}`:                      `{"line":100}`,
		`{"line":"9007199254740993"}`:         `{"line":9007199254740993}`,
		`{"name":2024.10}`:                    `{"name":"2024.10"}`,
		`{"rows":"[{\"n\":\"1\"}]"}`:          `{"rows":[{"n":1}]}`,
		`{"maybe":"3","line":null,"z":"1"}`:   `{"maybe":3,"z":"1"}`,
		`{"node":"{\"next\":{\"n\":\"1\"}}"}`: `{"node":{"next":{"n":1}}}`,
		`{"loop":"1"}`:                        "",
		`{"maybe":null,"any":null}`:           "",
		`{"line":"two","ratio":"1,5"}`:        "",
		`{"line":2.5,"all":1,"name":true}`:    "",
		`{"line":"007"}`:                      "",
		`{"name":"2","either":"2","any":"2"}`: "",
	} {
		if want == "" {
			want = input
		}
		if got := Coerce([]byte(slipSchema), []byte(input)); string(got) != want {
			t.Errorf("%s\n got %s\nwant %s", input, got, want)
		}
	}
}

func FuzzCoerce(f *testing.F) {
	f.Add(`{"line":"2","rows":"[{\"n\":1.0},null]","name":null}`)
	f.Fuzz(func(t *testing.T, input string) {
		if !json.Valid([]byte(input)) {
			return
		}
		once := Coerce([]byte(slipSchema), []byte(input))
		if twice := Coerce([]byte(slipSchema), once); !json.Valid(once) || !bytes.Equal(once, twice) {
			t.Fatalf("%s became %s, and then %s", input, once, twice)
		}
	})
}
