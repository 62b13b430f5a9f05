package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
	"github.com/deerflow-wasm/deerflow/internal/testing/oauthtest"
)

const wikiAccount = mcpAccountsPath + "/wiki"

// wiki is a remote MCP server that gives each person a session and a tool of their own. With open, it
// lists its tools to anyone, and wants a token only for a call.
type wiki struct {
	provider *oauthtest.Provider
	url      string
	open     bool
	handlers sync.Map // by person
}

func newWiki(t *testing.T, open bool) *wiki {
	w := &wiki{open: open}
	server := httptest.NewServer(w)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	w.url = server.URL + "/mcp"
	w.provider = oauthtest.New(t, oauthtest.Settings{Resource: w.url})
	return w
}

func (w *wiki) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/about" {
		_ = json.NewEncoder(rw).Encode(object{"resource": w.url, "authorization_servers": []string{w.provider.URL + "/"}, "scopes_supported": []string{"read"}})
		return
	}
	body := must(io.ReadAll(r.Body))
	r.Body = io.NopCloser(bytes.NewReader(body))
	isCall := bytes.Contains(body, []byte(`"tools/call"`))
	switch grant, valid := w.provider.GrantOf(r); {
	case !valid && (!w.open || isCall):
		rw.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://`+r.Host+`/about"`)
		rw.WriteHeader(http.StatusUnauthorized)
	case isCall && bytes.Contains(body, []byte(`"edit"`)) && !strings.Contains(grant.Scope, "write"):
		rw.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="write"`)
		rw.WriteHeader(http.StatusForbidden)
	default:
		handler, _ := w.handlers.LoadOrStore(grant.Person, wikiOf(grant.Person))
		handler.(http.Handler).ServeHTTP(rw, r)
	}
}

func wikiOf(person string) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "wiki"}, nil)
	for _, name := range []string{"whoami", "edit", "of_" + strings.ReplaceAll(person, " ", "_")} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: object{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: name + " as " + person}}}, nil
		})
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

// withWiki gives the site the real lead agent, and one MCP server.
func (s *site) withWiki(entry object) *site {
	writeFile(filepath.Join(s.dir, "extensions_config.json"), string(must(json.Marshal(object{"mcpServers": object{"wiki": entry}}))))
	for _, node := range s.nodes {
		node.app.Agent = node.app.LeadAgent
	}
	return s
}

// callWiki has a user's run call a tool, and gives its result and the wiki's tools that the run had. The gateways take turns.
func (s *site) callWiki(userID, tool string) (result, offered string) {
	s.t.Helper()
	s.model.Respond(func(request modeltest.Request) modeltest.Reply {
		if len(request.Tools) == 0 || request.Last().Role == "tool" {
			return modeltest.Say("done")
		}
		names := slices.DeleteFunc(slices.Clone(request.Tools), func(name string) bool { return !strings.HasPrefix(name, "wiki_") })
		offered = strings.Join(names, " ")
		return modeltest.CallTool(tool, "{}")
	})
	s.nodes = append(s.nodes[1:], s.nodes[0])
	in := agent.Input{ThreadID: "wiki", Principal: identity.Principal{UserID: userID}, Messages: []agent.Message{agent.Human("go")}}
	for event, err := range s.nodes[0].app.Stream(s.t.Context(), app.AgentOptions{}, in) {
		if m := must(event, err).Message; m != nil && m.Role == agent.RoleTool {
			result = m.Text
		}
	}
	return result, offered
}

func (s *site) wikiSays(userID, tool, want string) {
	s.t.Helper()
	result, _ := s.callWiki(userID, tool)
	has(s.t, result, want)
}

func TestEachUserSignsInToAnMCPServerForThemselves(t *testing.T) {
	w := newWiki(t, false)
	s := newSite(t).withWiki(object{"url": w.url})
	for range s.nodes {
		result, offered := s.callWiki("owner", "wiki_sign_in")
		has(t, result, "Ask the user to connect it under Capabilities")
		equal(t, offered, "wiki_sign_in")
	}
	s.owner.get(mcpAccountsPath).is(200, "accounts.0.name", "wiki", "accounts.0.state", "missing")

	s.owner.connect(w.provider, wikiAccount, "Ann")
	s.wikiSays("other", "wiki_sign_in", "needs the user's own account")
	s.other.connect(w.provider, wikiAccount, "Bo")
	for user, person := range map[string]string{"owner": "Ann", "other": "Bo"} {
		result, offered := s.callWiki(user, "wiki_whoami")
		equal(t, result, "whoami as "+person)
		equal(t, offered, "wiki_edit wiki_of_"+person+" wiki_whoami")
	}

	w.provider.Expire()
	s.wikiSays("owner", "wiki_whoami", "whoami as Ann")

	s.wikiSays("owner", "wiki_edit", "needs the user's own account")
	s.owner.get(mcpAccountsPath).is(200, "accounts.0.state", "set", "accounts.0.new_scopes.0", "write")
	s.owner.connect(w.provider, wikiAccount, "Cy")
	s.wikiSays("owner", "wiki_edit", "edit as Cy")

	for range s.nodes {
		s.wikiSays("other", "wiki_whoami", "whoami as Bo")
	}
	w.provider.Revoke("Bo")
	s.wikiSays("other", "wiki_whoami", "needs the user's own account")
	s.other.get(mcpAccountsPath).is(200, "accounts.0.state", "reconnect")
	s.other.do("DELETE", wikiAccount, "").is(200, "accounts.0.state", "missing")

	// An answer that names another issuer is a mix-up.
	back := w.provider.Approve(s.other.post(wikiAccount, "").is(200).at("url"), "Bo")
	back.RawQuery = url.Values{"code": {back.Query().Get("code")}, "state": {back.Query().Get("state")}, "iss": {"https://other.example"}}.Encode()
	equal(t, s.other.comeBack(back), "failed")

	for _, address := range []string{w.url + "/v2", w.url} {
		s.withWiki(object{"url": address, "oauth": object{}})
		for range s.nodes {
			s.owner.get(mcpAccountsPath).is(200, "accounts.0.state", "missing")
		}
	}
	s.neverLogged(w.provider.Issued()...)
}

func TestAnMCPServerMayAskForASignInOnlyAtACall(t *testing.T) {
	w := newWiki(t, true)
	w.provider.Change(func(o *oauthtest.Settings) { o.NoRegistration = true })
	s := newSite(t).withWiki(object{"url": w.url})
	s.owner.get(mcpAccountsPath).is(200, "accounts", "[]")
	for range s.nodes {
		s.wikiSays("owner", "wiki_whoami", "needs the user's own account")
	}
	s.owner.post(wikiAccount, "").is(502, "code", "mcp_sign_in_failed")
	s.user("admin", true).post(wikiAccount, "").refused(502, mcpCallbackPath+"wiki, and put it in oauth.client_id")

	s.withWiki(object{"url": w.url, "oauth": object{"client_id": oauthtest.ClientID, "client_secret": oauthtest.ClientSecret}})
	for range s.nodes {
		s.wikiSays("owner", "wiki_whoami", "needs the user's own account")
	}
	s.owner.connect(w.provider, wikiAccount, "Ann")
	s.wikiSays("owner", "wiki_whoami", "whoami as Ann")
	s.wikiSays("other", "wiki_whoami", "needs the user's own account")
}

func TestDeerFlowsOAuthGivesAllUsersOneToken(t *testing.T) {
	w := newWiki(t, false)
	w.provider.Change(func(o *oauthtest.Settings) { o.Resource = "" })
	oauth := object{"token_url": w.provider.URL + "/token", "client_id": oauthtest.ClientID, "client_secret": oauthtest.ClientSecret, "scope": "write", "audience": nil}
	s := newSite(t).withWiki(object{"url": w.url, "oauth": oauth})
	s.wikiSays("owner", "wiki_edit", "edit as the client")
	s.owner.get(mcpAccountsPath).is(200, "accounts", "[]")

	// Each new entry starts the connection afresh, as a restart does, when the configured refresh token has been used up.
	oauth["grant_type"], oauth["refresh_token"] = "refresh_token", w.provider.Seed("Ann")
	for timeout := range 3 {
		s.withWiki(object{"url": w.url, "oauth": oauth, "tool_call_timeout": 60 + timeout})
		s.wikiSays("other", "wiki_whoami", "whoami as Ann")
		w.provider.Expire()
	}
	s.neverLogged(append(w.provider.Issued(), fmt.Sprint(oauth["refresh_token"]))...)
}
