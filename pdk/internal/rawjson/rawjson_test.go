package rawjson

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func FuzzWalkAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{}`, ` [ ] `, `{"a\"\\":[1,{"b":"},"}], "\u4e2d" : null,"a":1,"a":2}`, `["\\",-1e3 , [[]],"\ud800"]`, "{\"\xff\":0}"} {
		f.Add([]byte(seed))
	}
	for n := range 18 {
		f.Add(fmt.Appendf(nil, `{"%[1]s":"%[1]s\"","%[1]s\n":"%[1]s\\","%[1]sé":1,"%[1]s`+"\xff"+`":[]}`, strings.Repeat("a", n)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var object map[string]json.RawMessage
		if json.Unmarshal(text, &object) == nil && object != nil {
			got := map[string]json.RawMessage{}
			for key, value := range Members(text) {
				got[string(key)] = value
			}
			if !reflect.DeepEqual(got, object) {
				t.Errorf("got %q, want %q", got, object)
			}
		}
		var array []json.RawMessage
		if json.Unmarshal(text, &array) == nil && array != nil {
			got := []json.RawMessage{}
			for value := range Elements(text) {
				got = append(got, value)
			}
			if !reflect.DeepEqual(got, array) {
				t.Errorf("got %q, want %q", got, array)
			}
		}
	})
}
