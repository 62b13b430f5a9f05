package dialect

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func TestNamesAreRespeltAndStayDistinct(t *testing.T) {
	var tools []listedTool
	for _, name := range []string{"get-time", "getTime", "get_time", "gh.list issues", "2fa", "_x", "天气", "", strings.Repeat("n", 70)} {
		tools = append(tools, listedTool{Name: name})
	}
	want := []string{"get_time_2", "get_time_3", "get_time", "gh_list_issues", "tool_2fa", "tool_x", "tool", "tool_2", strings.Repeat("n", 60)}
	if got := toolNames(tools); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARenamedParameterCannotPassUncheckedUnderItsOldName(t *testing.T) {
	_, adapter, err := dialects[1].Declare(Module{File: "a.wasm"}, []byte(`{"name": "t", "inputSchema": {"properties": {"config": {"type": "string"}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if got := string(adapter.Request("t", []byte(`{"config": 1, "other": 2}`))); got != `{"params":{"arguments":{"other":2},"name":"t"}}` {
		t.Error(got)
	}
}

func TestWhatIsNotAResultOfMCPIsRefused(t *testing.T) {
	for _, output := range []string{`"text"`, `{}`, `[]`, `null`, `{"content": "text"}`} {
		if _, _, err := Result([]byte(output)); err == nil {
			t.Errorf("%s passed", output)
		}
	}
}

// Whatever a module is called and lists, the loader takes its declaration.
func FuzzDeclare(f *testing.F) {
	f.Add("Time (1).wasm", `{"name": "Get Time", "inputSchema": null}`)
	f.Add(".wasm", `{"tools": [{"name": "a"}, {"name": "a", "inputSchema": {"type": "string", "$ref": "#"}}]}`)
	f.Add("天气.wasm", `{"tools": [{"inputSchema": {"oneOf": [{"properties": {"runtime": true}}, false], "required": ["runtime"]}}]}`)
	f.Add("a.wasm", `{"name": "a", "inputSchema": {"type": "object", "type": "object", "description": "\ud800"}}`)
	f.Add("a.wasm", `{"name": "a", "inputSchema": {"type": "object", "description": "\ud800"}}`)
	f.Fuzz(func(t *testing.T, file, listing string) {
		declaration, adapter, err := dialects[0].Declare(Module{File: file}, []byte(listing))
		if err != nil {
			return
		}
		c, problems := bundle.OfModule([]byte{}).Check(declaration, nil, func(string) error { return nil })
		if len(problems) > 0 {
			t.Fatalf("%v\n%s", problems, declaration)
		}
		if request := adapter.Request(c.HandlersOf(bundle.Tool)[0].Name, []byte(`{"runtime_1": 1}`)); !json.Valid(request) {
			t.Errorf("the request is %s", request)
		}
	})
}
