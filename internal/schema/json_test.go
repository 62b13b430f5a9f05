package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

func nested(depth int) string {
	return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

var texts = []struct {
	text           string
	asJSON, object error
}{
	{`{}`, nil, nil},
	{" \r\n{\"a\": [1, \"é\"]}\n", nil, nil},
	{`{"a":1,"a":2}`, nil, nil},
	{`{"half a pair":"\ud83d"}`, nil, nil},
	{`[]`, nil, ErrNotObject},
	{`null`, nil, ErrNotObject},
	{``, ErrNotJSON, ErrNotObject},
	{`{"a":1}{}`, ErrNotJSON, ErrNotObject},
	{`{"a":NaN}`, ErrNotJSON, ErrNotObject},
	{"{\"a\":\"\xff\"}", ErrNotJSON, ErrNotObject},
	{nested(MaxDepth), nil, nil},
	{nested(MaxDepth + 1), ErrTooDeep, ErrTooDeep},
	{`{"a":[` + strings.Repeat("[],", 100) + `0]}`, nil, nil},
	{`{"a":"\"` + strings.Repeat("[", 100) + `"}`, nil, nil},
	{`{"\\":` + nested(MaxDepth) + `}`, ErrTooDeep, ErrTooDeep},
}

func TestChecksTellMalformedFromDeepFromOtherValues(t *testing.T) {
	for _, c := range texts {
		if err := CheckJSON([]byte(c.text)); !errors.Is(err, c.asJSON) {
			t.Errorf("CheckJSON(%.40q) = %v, want %v", c.text, err, c.asJSON)
		}
		if err := CheckObject([]byte(c.text)); !errors.Is(err, c.object) {
			t.Errorf("CheckObject(%.40q) = %v, want %v", c.text, err, c.object)
		}
	}
}

func FuzzCheckJSONAgreesWithTheStandardLibrary(f *testing.F) {
	for _, c := range texts {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		err := CheckJSON(data)
		if !json.Valid(data) || !utf8.Valid(data) {
			if err == nil {
				t.Fatal("accepted malformed text")
			}
			return
		}
		var want error
		tokens := json.NewDecoder(bytes.NewReader(data))
		tokens.UseNumber()
		for depth := 0; ; {
			token, end := tokens.Token()
			if end != nil {
				break
			}
			switch token {
			case json.Delim('['), json.Delim('{'):
				depth++
				if depth > MaxDepth {
					want = ErrTooDeep
				}
			case json.Delim(']'), json.Delim('}'):
				depth--
			}
		}
		if !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	})
}

func BenchmarkCheckObject(b *testing.B) {
	const row = `{"id":12345,"label":"a short label","done":false,"tags":["x","y"]},`
	for _, payload := range []struct{ name, text string }{
		{"small", `{"text":"` + strings.Repeat("x", 189) + `"}`},
		{"text", `{"text":"` + strings.Repeat("x", 256<<10-11) + `"}`},
		{"rows", `{"rows":[` + strings.Repeat(row, 256<<10/len(row)-1) + `{}]}`},
	} {
		data := []byte(payload.text)
		run := func(name string, valid func([]byte) bool) {
			b.Run(payload.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				b.ReportAllocs()
				for b.Loop() {
					if !valid(data) {
						b.Fatal("refused")
					}
				}
			})
		}
		run("ours", func(data []byte) bool { return CheckObject(data) == nil })
		run("encoding-json", json.Valid)
	}
}
