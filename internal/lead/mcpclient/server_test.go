package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// TestMain makes the test's own program the stdio server.
func TestMain(m *testing.M) {
	switch os.Getenv("MCP_TEST_ROLE") {
	case "usage":
		fmt.Println("usage: wiki --stdio", os.Getenv("KEY"))
	case "chatter":
		fmt.Print(banner)
		fallthrough
	case "serve":
		_ = sample().Run(context.Background(), &mcp.StdioTransport{})
	case "crash":
		fmt.Fprintln(os.Stderr, "bad key", os.Getenv("KEY"))
		os.Exit(1)
	default:
		m.Run()
	}
}

func program(role string) object {
	self, _ := os.Executable()
	return object{"command": self, "env": object{"MCP_TEST_ROLE": role, "KEY": "$TOKEN"}}
}

// sample is a server with a tool for each way that a call can go.
func sample() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "sample"}, &mcp.ServerOptions{PageSize: 4})
	text := func(value any) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(value)}}}
	}
	add := func(name string, schema object, run func(ctx context.Context, args []byte) *mcp.CallToolResult) {
		schema["type"] = "object"
		server.AddTool(&mcp.Tool{Name: name, InputSchema: schema}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if result := run(ctx, req.Params.Arguments); result != nil {
				return result, nil
			}
			return nil, errors.New("out of order")
		})
	}
	echo := func(_ context.Context, args []byte) *mcp.CallToolResult { return text(string(args)) }
	add("echo", object{}, echo)
	add("odd.one", object{"properties": object{"$filter": object{"type": "array"}}}, echo)
	for name, result := range map[string]*mcp.CallToolResult{
		"pid": text(os.Getpid()), "env": text(os.Environ()), "broken": nil,
		"refuse":  {IsError: true, Content: text("no such row").Content},
		"summary": {Content: text("Found 1 row.").Content, StructuredContent: object{"rows": []string{"a<b"}}},
		"figures": {StructuredContent: object{"n": 3}},
		"picture": {Content: []mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: []byte("pixels")}}},
	} {
		add(name, object{}, func(context.Context, []byte) *mcp.CallToolResult { return result })
	}
	add("noisy", object{}, func(context.Context, []byte) *mcp.CallToolResult { fmt.Println("working"); return text("heard") })
	add("hang", object{}, func(ctx context.Context, _ []byte) *mcp.CallToolResult { <-ctx.Done(); return nil })
	add("grow", object{}, func(context.Context, []byte) *mcp.CallToolResult { add("grown", object{}, echo); return text("ok") })
	add("exit", object{}, func(context.Context, []byte) *mcp.CallToolResult { os.Exit(1); return nil })
	return server
}

// web is the sample over HTTP. It wants a token.
type web struct {
	*httptest.Server
	kind    string
	handler atomic.Pointer[http.Handler] // nil while it is down
}

func newWeb(t *testing.T, kind string) *web {
	w := &web{kind: kind}
	w.start()
	w.Server = httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if handler := w.handler.Load(); r.Header.Get("Authorization") != "Bearer open-sesame" {
			rw.WriteHeader(http.StatusUnauthorized)
		} else if handler == nil {
			rw.WriteHeader(http.StatusBadGateway)
		} else {
			(*handler).ServeHTTP(rw, r)
		}
	}))
	t.Cleanup(func() { w.CloseClientConnections(); w.Close() })
	return w
}

// start puts a server that knows no session in the place of the last.
func (w *web) start() {
	server := sample()
	pick := func(*http.Request) *mcp.Server { return server }
	handler := http.Handler(mcp.NewStreamableHTTPHandler(pick, nil))
	if w.kind == "sse" {
		handler = mcp.NewSSEHandler(pick, nil)
	}
	w.handler.Store(&handler)
}

func (w *web) entry() object {
	return object{"type": w.kind, "url": w.URL, "headers": object{"Authorization": "$BEARER"}}
}

func TestToolsWorkOnEachTransport(t *testing.T) {
	for kind, entry := range map[string]object{"stdio": program("serve"), "http": newWeb(t, "http").entry(), "sse": newWeb(t, "sse").entry()} {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t, object{"my db": entry})
			s.contains(s.call("my_db_echo", `{"id":12345678901234567890,"q":"茶"}`), `{"id":12345678901234567890,"q":"茶"}`)
			s.contains(s.call("my_db_odd_one", `{"_filter":[1]}`), `{"$filter":[1]}`)
			s.contains(s.call("my_db_refuse", `{}`), "Error: no such row")
			s.contains(s.call("my_db_broken", `{}`), `Error: the MCP server "my db" answered: out of order`)
			s.contains(s.call("my_db_figures", `{}`), `{"n":3}`)
			picture := s.call("my_db_picture", `{}`)
			s.contains(picture+s.saved(picture), ".png]pixels")

			_, before, _ := s.Tools(t.Context())
			s.call("my_db_grow", `{}`)
			s.until("the new tool is listed", func() bool { return s.has("my_db_grown") })
			if _, after, _ := s.Tools(t.Context()); after == before {
				t.Error("the version did not change with the tools")
			}
		})
	}
}

func TestAProgramGetsItsOwnVariablesAndNoOthers(t *testing.T) {
	t.Setenv("MODEL_KEY", "not yours")
	s := newSite(t, object{"s": program("serve")})
	env := s.call("s_env", `{}`)
	s.contains(env, "KEY=open-sesame", "PATH=")
	s.lacks(env, "not yours")
}

func TestADeadServerCostsOnlyItsOwnTools(t *testing.T) {
	locked := newWeb(t, "http").entry()
	delete(locked, "headers")
	closed := newWeb(t, "sse")
	closed.Close()
	closed.URL += "?key=open-sesame"
	s := newSite(t, object{
		"good": program("serve"), "crashes": program("crash"), "absent": object{"command": "./absent"},
		"locked": locked, "closed": closed.entry(), "typo": object{"type": "htp"}, "off": object{"enabled": false},
	})
	for _, tool := range s.tools() {
		if !strings.HasPrefix(tool.Name, "good_") {
			t.Errorf("%s is offered", tool.Name)
		}
	}
	s.contains(s.call("good_echo", `{}`), "{}")
	s.contains(s.logged(), "bad key ***", "./absent", "Unauthorized", "key=***", "use stdio, sse or http")
	s.lacks(s.logged(), "open-sesame")
	s.lacks(s.logged(), "server=off")
}

func TestASilentServerDoesNotHoldRunsUp(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(silent.Close)
	s := newSite(t, object{"silent": object{"type": "sse", "url": silent.URL}})
	s.options.startWait = 1
	if tools := s.tools(); len(tools) > 0 {
		t.Errorf("got %v", tools)
	}
}

func TestAProgramThatExitsIsStartedAgain(t *testing.T) {
	s := newSite(t, object{"s": program("serve")})
	first := s.call("s_pid", `{}`)
	s.contains(s.call("s_exit", `{}`), "may or may not have taken effect")
	s.until("the loss is seen", func() bool { return strings.Contains(s.logged(), "is down") })
	if second := s.call("s_pid", `{}`); second == first || strings.HasPrefix(second, "Error") {
		t.Errorf("the process was %s, and is %s", first, second)
	}
}

func TestAServerThatComesBackIsUsedAgain(t *testing.T) {
	for _, kind := range []string{"http", "sse"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w := newWeb(t, kind)
			s := newSite(t, object{"s": w.entry()})
			held := s.tools() // as by a run under way
			w.handler.Store(nil)
			w.CloseClientConnections()
			s.until("a call says that it is down", func() bool {
				text, _ := s.try(t.Context(), held, "s_echo", `{}`)
				return strings.Contains(text, "the call was not made")
			})
			if s.has("s_echo") {
				t.Error("its tools are still offered")
			}
			w.start()
			s.until("it is back, with no call to prompt that", func() bool { return s.has("s_echo") })
			text, _ := s.try(t.Context(), held, "s_echo", `{"a":1}`)
			s.contains(text, `{"a":1}`)
		})
	}
}

func TestACallThatARestartedServerTurnsAwayIsMadeAgain(t *testing.T) {
	w := newWeb(t, "http")
	s := newSite(t, object{"s": w.entry()})
	s.tools()
	w.start()
	s.contains(s.call("s_echo", `{"a":1}`), `{"a":1}`)
	s.contains(s.logged(), "is down")
}

func TestACallEndsAtItsTimeLimitOrWithItsRun(t *testing.T) {
	hasty := program("serve")
	hasty["tool_call_timeout"] = 0.05
	s := newSite(t, object{"hasty": hasty, "s": program("serve")})
	s.contains(s.call("hasty_hang", `{}`), "did not answer in 50ms")

	tools := s.tools()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		s.until("the call is made", func() bool { return s.server("s").calls.Load() > 0 })
	}()
	if _, err := s.try(ctx, tools, "s_hang", `{}`); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	s.contains(s.call("s_echo", `{}`), "{}")
}

func TestOnlyAChangedServerIsStartedAgain(t *testing.T) {
	servers := object{"kept": program("serve"), "changed": program("serve"), "removed": program("serve")}
	s := newSite(t, servers)
	kept, changed, held, removed := s.call("kept_pid", `{}`), s.call("changed_pid", `{}`), s.tools(), s.server("removed")
	servers["kept"].(object)["description"] = "The same."
	servers["changed"].(object)["tool_name_prefix"] = false
	delete(servers, "removed")
	s.configure(servers)

	if now := s.call("pid", `{}`); s.call("kept_pid", `{}`) != kept || now == changed || strings.HasPrefix(now, "Error") || s.has("removed_pid") {
		t.Errorf("the wrong servers run:\n%s", s.logged())
	}
	text, _ := s.try(t.Context(), held, "removed_pid", `{}`)
	s.contains(text, "switched off")
	<-removed.gone
}

func TestHeadersGoToNoOtherOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("it was sent %v", r.Header) }))
	defer other.Close()
	moved := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	s := newSite(t, object{"s": object{"url": moved.URL, "headers": object{"X-Key": "$TOKEN"}}})
	s.tools()
	s.contains(s.logged(), "the server points to "+other.URL)
}

func TestAServersNameGivesAReadablePrefix(t *testing.T) {
	for prefix, want := range map[string]string{
		"": `^$`, "my wiki_": `^my_wiki_$`, "高德地图_": `^mcp_[0-9a-f]{6}_$`, "GitHub 仓库_": `^GitHub_[0-9a-f]{6}_$`,
	} {
		if got := portablePrefix(prefix); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%q became %q", prefix, got)
		}
	}
	if portablePrefix("地图_") == portablePrefix("天气_") {
		t.Error("two servers have one prefix")
	}
}

func TestEveryNameIsOneThatProvidersAccept(t *testing.T) {
	seen := map[string]bool{}
	for _, full := range []string{"a_b-c", "地图_find", "天气_find", "", strings.Repeat("x", 64) + "a", strings.Repeat("x", 64) + "b"} {
		name := modelName(full)
		if name == "" || len(name) > 64 || unportable.MatchString(name) || seen[name] {
			t.Errorf("%q became %q", full, name)
		}
		seen[name] = true
	}
}
