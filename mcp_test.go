package deerflow_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// wiki starts an MCP server that wants a key, and whose tools answer with their own names.
func (s site) wiki(tools ...string) (url string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "wiki"}, nil)
	for _, name := range tools {
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: "Works on pages."},
			func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "the wiki ran " + name}}}, nil, nil
			})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "open-sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	s.Cleanup(web.Close)
	s.write(".env", "WIKI_KEY=open-sesame")
	return web.URL
}

func (s site) connect(url, more string) {
	s.write("extensions_config.json", fmt.Sprintf(`{"mcpServers": {
		"wiki": {"url": %q, "headers": {"X-Key": "$WIKI_KEY"} %s},
		"dead": {"command": "./absent"}}}`, url, more))
}

func TestAnMCPServersToolsFollowItsSettings(t *testing.T) {
	s := newSite(t, modeltest.CallTool("wiki_find", "{}"), modeltest.Say("done"))
	s.connect(s.wiki("find"), "")
	s.write("agents/reader/config.yaml", "tool_groups: [mcp]")
	s.write("agents/poet/config.yaml", "tool_groups: [verse]")
	client := s.open(deerflow.Options{})

	s.collect(client.Stream(t.Context(), "go"))
	s.equal("result", toolResults(s.lastRequest()), "the wiki ran find")
	s.contains(s.ask(client, "Hello", deerflow.WithAgent("reader")).Tools, "wiki_find", true)
	s.contains(s.ask(client, "Hello", deerflow.WithAgent("poet")).Tools, "wiki_find", false)

	servers, err := client.MCPServers()
	s.ok(err)
	wiki := servers["wiki"]
	for _, wiki.Disabled = range []bool{true, false} {
		s.ok(client.SetMCPServers(map[string]deerflow.MCPServer{"wiki": wiki}))
		s.contains(s.ask(client, "Hello").Tools, "wiki_find", !wiki.Disabled)
	}
}

func TestMCPToolsAreDeferredAndGuardedForSubagentsToo(t *testing.T) {
	s := newSite(t)
	s.configure(`memory: {enabled: false}
tool_search: {enabled: true}
guardrails: {enabled: true, provider: {use: allowlist, config: {denied_tools: [wiki_erase]}}}`)
	s.connect(s.wiki("find", "erase"), "")
	s.delegating(tasks("general-purpose", "a"), func(r modeltest.Request) modeltest.Reply {
		s.equal("wiki_find is offered", slices.Contains(r.Tools, "wiki_find"), len(r.Messages) > 1)
		switch len(r.Messages) {
		case 1:
			return modeltest.CallTool("tool_search", `{"query":"pages"}`)
		case 3:
			return modeltest.Reply{Calls: []modeltest.Call{{Name: "wiki_find", Args: "{}"}, {Name: "wiki_erase", Args: "{}"}}}
		}
		return modeltest.Say(toolResults(r))
	})
	answer := answerOf(s.collect(s.open(deerflow.Options{}).Stream(t.Context(), "go", deerflow.WithSubagents(true))))
	s.contains(answer, "the wiki ran find|Error: a guardrail denied", true)
	s.contains(s.lastRequest().Tools, "wiki_find", false)
	s.contains(string(s.lastRequest().Body), "These can be loaded: wiki_erase, wiki_find", true)
}

func TestAnMCPToolNeverStandsInForAnother(t *testing.T) {
	s := newSite(t, modeltest.Reply{Calls: []modeltest.Call{{Name: "find", Args: "{}"}, {Name: "present_files", Args: "{}"}}}, modeltest.Say("done"))
	s.connect(s.wiki("find", "present_files", "task"), `, "tool_name_prefix": false`)
	s.collect(s.open(deerflow.Options{}).Stream(t.Context(), "go"))
	s.contains(toolResults(s.lastRequest()), "the wiki ran find|Error", true)
	s.contains(s.lastRequest().Tools, "task", false)
}
