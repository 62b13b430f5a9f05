package runtime

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

// bareModule gives an enabled source that is one file.
func bareModule(t *testing.T, file string, wasm []byte, config map[string]any) Source {
	config["enabled"] = true
	return Source{Path: filepath.Join(folder(t, map[string][]byte{file: wasm}), file), Config: config}
}

func foreignTool(namespace, name, input string) Call {
	call := action(namespace, name, "owner", input)
	call.Kind = bundle.Tool
	return call
}

func TestAHyperMCPModuleRunsUnchanged(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Query().Get("key") == "s3cret-value")
	}))
	defer site.Close()
	wasm, config := guesttest.Wasm(t, "testdata/guests/mcptools"), map[string]any{"url": site.URL + "?key=%7B%7Bsecret%3Akey%7D%7D"}
	granted := bareModule(t, "granted.wasm", wasm, config)
	granted.Grant = hostfuncs.Grant{
		HTTP: []string{"127.0.0.1"}, Secrets: map[string]hostfuncs.Secret{"key": {Value: "s3cret-value", Hosts: []string{"127.0.0.1"}}},
	}
	r := open(t, Options{}, bareModule(t, "My Tools.wasm", wasm, config), granted)

	if n := r.logged("until its record has grant"); n != 1 {
		t.Errorf("the log suggests a grant %d times", n)
	}
	c := r.Plugins()[0].Contribution()
	described := fmt.Sprintln(c.Namespace, c.Title, c.Dialect, c.HandlersOf(bundle.Tool)[0].Name, c.HandlersOf(bundle.Tool)[0].Description, c.HandlersOf(bundle.Tool)[4].Name, c.Permissions)
	if want := "my_tools My Tools mcp-v2 echo_back Echo fetch_page none\n"; described != want {
		t.Errorf("got %q, want %q", described, want)
	}
	for _, c := range [][4]string{
		{"my_tools", "say", `{"text":"a\n<b>"}`, `"a\n<b>"`},
		{"my_tools", "draw", `{}`, `{"content":[{"data":"R0lG","mimeType":"image/gif","type":"image"},{"text":"A dot.","type":"text"}]}`},
		{"my_tools", "echo_back", `{"config_1":{"depth":2},"two_words":"x"}`, `{"content":[],"structuredContent":{"config":{"depth":2},"two words":"x"}}`},
		{"my_tools", "use", `{"text":"only notifications"}`, `"done"`},
		{"granted", "fetch_page", `{}`, `"200 true"`},
	} {
		if got := r.must(foreignTool(c[0], c[1], c[2])); got != c[3] {
			t.Errorf("%s: got %s, want %s", c[1], got, c[3])
		}
	}
	if got := r.must(foreignTool("my_tools", "fetch_page", "{}")); !strings.HasPrefix(got, `"0 `) || !strings.Contains(got, "the operator has not granted it") {
		t.Errorf("with no grant, the request gave %s", got)
	}
	if r.logged(`to_allow="grant: {http: ['`+site.Listener.Addr().String()) != 1 {
		t.Error("the log does not say what to grant")
	}
	if got := r.must(foreignTool("my_tools", "say", `{"text":"x","times":100000}`)); len(got) != 100_002 {
		t.Errorf("a result over 64 KiB has %d bytes", len(got))
	}

	fails := func(name, input string, kind error, words string) {
		t.Helper()
		_, err := r.Call(t.Context(), foreignTool("my_tools", name, input))
		if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
			t.Errorf("%s %s: got %v, want %v with %q", name, input, err, kind, words)
		}
	}
	fails("echo_back", `{"config_1":{"depth":-1}}`, ErrSchema, "depth")
	fails("say", `{"text":"x","times":1048576}`, ErrResultTooLarge, "1048576")
	for _, name := range []string{"create_elicitation", "create_message", "list_roots", "get_access_token", "get_keyring_secret"} {
		fails("use", `{"text":"`+name+`"}`, ErrFailed, name+", but deerflow does not let a tool")
	}
	_, err := r.Call(t.Context(), foreignTool("my_tools", "refuse", "{}"))
	if reported, ok := errors.AsType[*ToolError](err); !ok || !errors.Is(err, ErrFailed) || reported.Text != "There is no such city." {
		t.Errorf("the tool's own words are lost: %v", err)
	}
}

func TestAnMCPRunServletRunsUnchanged(t *testing.T) {
	const tool = `{"name": "qr-code", "description": "Draws.", "inputSchema": {"type": "object"}}`
	wasm := wat.Guest(t, "mcpservlet")
	r := open(t, Options{},
		bareModule(t, "one.wasm", wasm, map[string]any{"listing": tool, "name": `"Q"`}),
		bareModule(t, "2nd.WASM", wasm, map[string]any{"listing": `{"tools": [` + tool + `]}`}))
	const request = `{"content":[],"structuredContent":[{"params":{"arguments":{"n":12345678901234567890},"name":"qr-code"}}`
	for namespace, want := range map[string]string{"one": request + `,"\"Q\""]}`, "wasm_2nd": request + "]}"} {
		if got := r.must(foreignTool(namespace, "qr_code", `{"n":12345678901234567890}`)); got != want {
			t.Errorf("%s: got %s, want %s", namespace, got, want)
		}
	}
}

func TestAModuleWhoseListOfToolsIsUnusableDoesNotLoad(t *testing.T) {
	r := open(t, Options{})
	for listing, want := range map[string]string{
		"":              "describe: it returned 1",
		"Not JSON":      `describe: it must return {"tools"`,
		`{"tools": []}`: "describe: it lists no tools",
		`{"tools": [` + strings.Repeat(`{"name":"a"},`, 256) + `{}]}`: "it lists 257 tools, and the limit is 256",
	} {
		failures, _ := r.Load(t.Context(), []Source{bareModule(t, "a.wasm", wat.Guest(t, "mcpservlet"), map[string]any{"listing": listing})})
		if !strings.Contains(fmt.Sprint(failures), want) {
			t.Errorf("%.20q: got %v, want %q", listing, failures, want)
		}
	}
}
