package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// newMCPDeployment has the bundle notes, and tools.wasm, which was written for hyper-mcp.
// Its guardrails deny one tool, and want approval for another.
func newMCPDeployment(t *testing.T) *deployment {
	d := newDeployment(t)
	shareCache(t, d.path("cache/deerflow/compiled"))
	must(t, os.CopyFS(d.path("notes"), os.DirFS(guesttest.Bundle(t, "examples/notes"))))
	d.write("tools.wasm", string(guesttest.Wasm(t, "testdata/guests/mcptools")))
	d.write("config.yaml", "guardrails: {enabled: true, provider: {use: allowlist, config: {denied_tools: [tools/use], approval_tools: [tools/draw]}}}")
	return d
}

type mcpSession struct {
	*mcp.ClientSession
	t testing.TB
}

func connectMCP(t testing.TB, transport mcp.Transport, options *mcp.ClientOptions) mcpSession {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).Connect(t.Context(), transport, nil)
	must(t, err)
	t.Cleanup(func() { session.Close() })
	return mcpSession{session, t}
}

func (d *deployment) mcp(args ...string) mcpSession {
	cmd := d.command(append([]string{"mcp"}, args...)...)
	cmd.Stdin, cmd.Stderr, cmd.Env = nil, d.t.Output(), append(cmd.Env, "XDG_CACHE_HOME="+d.path("cache"))
	cmd.Env = append(cmd.Env, "XDG_CONFIG_HOME="+d.path("home"))
	return connectMCP(d.t, &mcp.CommandTransport{Command: cmd, TerminateDuration: patience}, nil)
}

func (s *server) mcp(token string, options *mcp.ClientOptions) mcpSession {
	client := oauth2.NewClient(s.t.Context(), oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}))
	return connectMCP(s.t, &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: client}, options)
}

func (s mcpSession) toolNames() (names string) {
	s.t.Helper()
	for tool, err := range s.Tools(s.t.Context(), nil) {
		must(s.t, err)
		names += " " + tool.Name
	}
	return names + " "
}

// call gives the result as JSON, or else the protocol's error.
func (s mcpSession) call(name, arguments string) string {
	result, err := s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error()
	}
	text, _ := json.Marshal(result)
	return string(text)
}

func TestMCPOnStandardInputAndOutput(t *testing.T) {
	t.Parallel()
	d := newMCPDeployment(t)
	add := d.command("plugin", "call", "notes", "add", `{"text": "tea"}`, "--user", "me", "--data-dir", "data")
	add.Env = append(add.Env, "XDG_CACHE_HOME="+d.path("cache"))
	must(t, add.Run())
	s := d.mcp("notes", "tools.wasm", "--user", "me", "--data-dir", "data")
	expectContains(t, s.toolNames(), " count_notes draw echo_back fetch_page refuse say use ")
	expectContains(t, s.call("count_notes", "null"), `"text":"{\"count\":1}"`, `"structuredContent":{"count":1}`)
	expectContains(t, s.call("say", `{"text": "a\nb"}`), `"content":[{"type":"text","text":"a\nb"}]`)
	expectContains(t, s.call("draw", "{}"), `{"type":"image","mimeType":"image/gif","data":"R0lG"}`)
	expectContains(t, s.call("refuse", "{}"), `"text":"There is no such city."`, `"isError":true`)
	expectContains(t, s.call("say", `{"text": 1}`), "/text", `"isError":true`)
	expectContains(t, s.call("add", "{}"), "unknown tool")
	d.fail("choose another folder with --data-dir", "mcp", "notes", "--data-dir", "data")
	must(t, s.Close()) // which requires the status 0

	must(t, os.Link(d.path("tools.wasm"), d.path("twin.wasm")))
	expectContains(t, d.mcp("notes", "tools.wasm", "twin.wasm").toolNames(), " count_notes ", bundle.ToolName("tools", "say"), bundle.ToolName("twin", "say"))

	d.fail("no such file or folder", "mcp", "gone.zip")
	d.fail("no enabled plugin has a tool", "mcp", filepath.Join(guesttest.Root(), "testdata", "bundles", "valid"))
}

func TestMCPKeepsWhatAPluginStoresWithNoDataFolderNamed(t *testing.T) {
	t.Parallel()
	d := newMCPDeployment(t)
	for _, name := range []string{"counter", "impostor"} {
		must(t, os.CopyFS(d.path(name), os.DirFS(guesttest.Bundle(t, "agent/tools/testdata/guest"))))
	}
	const count = `{"do": "count"}`
	first, second := d.mcp("counter"), d.mcp("counter")
	expectContains(t, first.call("act", count), `"text":"1"`)
	expectContains(t, second.call("act", count), `"text":"2"`)
	must(t, first.Close())
	must(t, second.Close())
	expectContains(t, d.mcp("counter").call("act", count), `"text":"3"`)
	expectContains(t, d.mcp("impostor").call("act", count), `"text":"1"`)
}

func TestMCPRunsJobsAndReadsUserSecretsFromTheEnvironment(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	shareCache(t, d.path("cache/deerflow/compiled"))
	sent := make(chan string, 1)
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { sent <- r.Header.Get("Authorization") }))
	defer site.Close()
	d.write("later/plugin.ts", `import { definePlugin, job, jobs, secret, tool } from "deerflow";
		const send = job({ run: async () => void (await fetch("`+site.URL+`", { headers: { Authorization: secret("token") } })) });
		export default definePlugin({
			namespace: "later", title: "Later", jobs: { send },
			permissions: { http: ["127.0.0.1"], userSecrets: { token: { hosts: ["127.0.0.1"] } }, jobs: true },
			tools: { later: tool({ description: "Sends later.", run: () => jobs.schedule(send, { afterMs: 50 }).key }) },
		});`)
	d.write("grant.yaml", "grant: {http: [127.0.0.1], user_secrets: {token: {hosts: [127.0.0.1]}}, jobs: true}")
	build := d.command("plugin", "build", "later")
	build.Env = append(build.Env, "XDG_CACHE_HOME="+d.path("cache"))
	must(t, build.Run())
	d.env = append(d.env, "DEERFLOW_SECRET_TOKEN=s3cret-of-mine")
	s := d.mcp("later", "--plugin-config", "grant.yaml")
	expectContains(t, s.call("later", "{}"), `"text":"send"`)
	select {
	case got := <-sent:
		expectContains(t, got, "s3cret-of-mine")
	case <-time.After(patience):
		t.Fatal("the job did not run")
	}
	must(t, s.Close())
}

func TestMCPOnTheGateway(t *testing.T) {
	t.Parallel()
	d := newMCPDeployment(t)
	owner, other := d.signUp("owner@example.com"), d.signUp("other@example.com")
	server := d.serve("notes", "tools.wasm")
	server.expect(200, owner, "POST /api/plugins/acme.notes/actions/add", `{"text": "tea"}`)
	count, name := bundle.ToolName("acme.notes", "count_notes"), func(tool string) string { return bundle.ToolName("tools", tool) }

	s := server.mcp(owner, nil)
	expectContains(t, s.toolNames(), count, name("say"))
	expectContains(t, s.call(count, "{}"), `{"count":1}`)
	expectContains(t, server.mcp(other, nil).call(count, "{}"), `{"count":0}`)
	expectContains(t, s.call(name("refuse"), "{}"), "There is no such city.")
	expectContains(t, s.call(name("say"), `{"text": 1}`), "Invalid plugin tool input", `"isError":true`)
	expectContains(t, s.call(name("say"), `{"text": "`+strings.Repeat("x", 256<<10)+`"}`), "Invalid plugin tool input.")

	expectLacks(t, s.toolNames(), name("use"))
	expectContains(t, s.call(name("use"), "{}"), "unknown tool")
	expectContains(t, s.call(name("draw"), "{}"), "only after a person has approved", `"isError":true`)
	for answer, want := range map[string]string{"accept": `"data":"R0lG"`, "decline": `"isError":true`} {
		var asked atomic.Int32
		person := server.mcp(owner, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked.Add(1)
			expectContains(t, req.Params.Message, "draw", `{"size":2}`)
			return &mcp.ElicitResult{Action: answer}, nil
		}})
		expectContains(t, person.call(name("draw"), `{"size":2}`), want)
		if asked.Load() != 1 {
			t.Errorf("the person was asked %d times", asked.Load())
		}
	}

	server.expect(http.StatusUnauthorized, "", "POST /mcp", "{}")
	server.expect(http.StatusUnauthorized, "wrong", "POST /mcp", "{}")
	server.expect(http.StatusMethodNotAllowed, owner, "GET /mcp", "")
	server.expect(http.StatusRequestEntityTooLarge, owner, "POST /mcp", strings.Repeat(" ", 2<<20+1))
}
