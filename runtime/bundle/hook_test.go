package bundle

import (
	"encoding/json"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

// hookResults give, for each result, the one point that takes it: "" for none, and "*" for all.
var hookResults = map[string]hostfuncs.HookPoint{
	`null`: "*", `{}`: "*", `{"deny":null,"args":null}`: "*",
	`{"context":""}`: hostfuncs.BeforeModel, `{"messages":[]}`: hostfuncs.BeforeModel,
	`{"messages":[{"type":"ai","content":"\ud83d","tool_calls":[{"id":"a","name":"b","args":{}}]}]}`: hostfuncs.BeforeModel,
	`{"deny":""}`: hostfuncs.BeforeTool, `{"ask":"Sure?"}`: hostfuncs.BeforeTool, `{"args": {"a":1}}`: hostfuncs.BeforeTool,
	`{"text":"half \ud83d"}`: hostfuncs.AfterTool,
	`{"Deny":"no"}`:          "", `{"deny":true}`: "", `{"deny":"no","args":{}}`: "", `{"deny":"no","deny":null}`: "", `{"args":[]}`: "",
	`{"context":"a","messages":[]}`: "", `{"messages":[{"role":"user"}]}`: "", `"deny"`: "", `false`: "", `[]`: "", `{"text":"a"} {}`: "",
}

var answeringPoints = []hostfuncs.HookPoint{hostfuncs.BeforeModel, hostfuncs.BeforeTool, hostfuncs.AfterTool}

func TestAHookResultIsTakenOnlyAtItsOwnPoint(t *testing.T) {
	for text, point := range hookResults {
		for _, on := range answeringPoints {
			if _, err := ReadHookResult(on, []byte(text)); (err == nil) != (point == on || point == "*") {
				t.Errorf("%s at %s: %v", text, on, err)
			}
		}
		if _, err := ReadHookResult(hostfuncs.AfterRun, []byte(text)); err != nil {
			t.Errorf("%s after a run: %v", text, err)
		}
	}
}

// FuzzReadHookResult checks that what is accepted means what another decoder reads in it.
func FuzzReadHookResult(f *testing.F) {
	for text := range hookResults {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, on := range answeringPoints {
			r, err := ReadHookResult(on, text)
			if err != nil {
				continue
			}
			var members map[string]json.RawMessage
			if err := json.Unmarshal(text, &members); err != nil {
				t.Fatalf("%s was accepted: %v", text, err)
			}
			keys := map[hostfuncs.HookPoint]map[string]bool{
				hostfuncs.BeforeModel: {"context": r.Context != nil, "messages": r.Messages != nil},
				hostfuncs.BeforeTool:  {"deny": r.Deny != nil, "ask": r.Ask != nil, "args": len(r.Args) > 0 && r.Args[0] == '{'},
				hostfuncs.AfterTool:   {"text": r.Text != nil},
			}[on]
			given := 0
			for key, value := range members {
				if string(value) == "null" {
					continue
				}
				if given++; !keys[key] || given > 1 {
					t.Fatalf("at %s, %q of %s has no effect", on, key, text)
				}
			}
		}
	})
}
