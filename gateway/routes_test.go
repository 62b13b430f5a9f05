package gateway

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
	"github.com/deerflow-wasm/deerflow/internal/testing/surface"
)

// public is every route that answers without credentials.
var public = []string{
	"GET /", "GET /setup", "GET /login", "GET /workspace", "GET /workspace/*page", "GET /static/*file",
	"GET /health", "GET /ready", "GET /api/openapi.json",
	"GET /api/v1/auth/setup-status", "POST /api/v1/auth/initialize", "POST /api/v1/auth/register",
	"POST /api/v1/auth/link/check", "POST /api/v1/auth/link/use",
	"POST /api/v1/auth/login/local", "POST /api/v1/auth/logout", "GET " + ssoPath + "/start", "GET " + ssoPath + "/callback",
	"GET " + framesPath + "preview", // It is empty.
	// A signed token in the path is the credential of these.
	"GET " + framesPath + ":namespace/:token", "GET " + frameAssetsPath + ":namespace/:token/*path",
	"GET " + webhookPath, "POST " + webhookPath, "PUT " + webhookPath, "PATCH " + webhookPath, "DELETE " + webhookPath,
}

// documented returns the operation of a route. Pages have none.
func documented(route route) (operation, bool) {
	path := parameter.ReplaceAllStringFunc(route.Path, func(p string) string { return "{" + p[1:] + "}" })
	for _, op := range operations() {
		if op.path == path && strings.EqualFold(op.method, route.Method) {
			return op, true
		}
	}
	return operation{}, false
}

// try calls a route with its parameters filled in from values, or else with "x", and returns the answer.
func try(c *client, route route, values map[string]string, body string) string {
	path := parameter.ReplaceAllStringFunc(route.Path, func(name string) string {
		if value, ok := values[name[1:]]; ok {
			return value
		}
		return "x"
	})
	response := c.with("Content-Type", "application/json").open(route.Method, path, strings.NewReader(body))
	defer response.Body.Close()
	if route.Path == "/api/changes" && response.StatusCode == 200 {
		return "" // It has no end, and names only topics.
	}
	return string(must(io.ReadAll(response.Body)))
}

func TestTheRoutesAreAsPromised(t *testing.T) {
	var promised []string
	for _, route := range newSite(t).routes {
		if op, ok := documented(route); ok && !op.Internal || slices.Contains(workspacePages, route.Path) {
			promised = append(promised, route.Path+" "+route.Method)
		}
	}
	surface.Check(t, "routes.txt", promised)
}

func TestTheDocumentListsExactlyTheRoutes(t *testing.T) {
	s := newSite(t)
	s.visitor().get("/api/openapi.json").is(200, "openapi", "3.1.0")
	var served []string
	for _, route := range s.routes {
		if op, ok := documented(route); ok {
			served = append(served, op.method+" "+op.path)
		} else if !pagePath.MatchString(route.Path) {
			t.Errorf("%s %s is not documented", route.Method, route.Path)
		}
	}
	for _, op := range operations() {
		if name := op.method + " " + op.path; !slices.Contains(served, name) {
			t.Errorf("%s is not served", name)
		}
	}
}

func TestOnlyTheListedRoutesAnswerWithoutCredentials(t *testing.T) {
	s := newSite(t)
	for _, route := range s.routes {
		name := route.Method + " " + route.Path
		open := slices.Contains(public, name)
		if op, ok := documented(route); ok && open != (op.Security != nil) {
			t.Errorf("the document has the wrong security for %s", name)
		}
		for _, caller := range []*client{s.visitor(), s.visitor().with("Authorization", "Bearer wrong"), s.visitor().with("Cookie", "access_token=wrong")} {
			if r := caller.do(route.Method, parameter.ReplaceAllString(route.Path, "x"), ""); open == (r.status == 401) {
				t.Errorf("%s: status %d", name, r.status)
			}
		}
	}
}

func TestEveryRouteOfAThreadIsNotFoundForAnotherUser(t *testing.T) {
	s := newSite(t)
	thread := s.owner.thread("private")
	upload(s.owner, thread, "a.txt", "secret").is(200)
	s.held("thinking")
	run := s.owner.post(thread+"/runs", say("secret")).is(200).at("run_id")
	fill := strings.NewReplacer("{thread_id}", "private", "{run_id}", run, "{name}", "a.txt", "{path}", "mnt/user-data/uploads/a.txt",
		"{checkpoint_id}", s.owner.get(thread+"/state").at("checkpoint_id"))
	for _, stranger := range []*client{s.other, s.user("admin", true)} {
		for _, op := range operations() {
			if strings.Contains(op.path, "{thread_id}") {
				stranger.do(strings.ToUpper(op.method), fill.Replace(op.path), "{}").is(404)
			}
		}
	}
	s.other.post("/api/threads/search", "").is(200, "", "[]")

	// The same id names a thread of the other's own.
	equal(t, s.other.texts(s.other.thread("private")), "[]")
	s.other.get(thread+"/uploads/list").is(200, "count", "0")
	s.other.get(thread + "/runs/" + run).is(404)
	s.other.do("DELETE", thread, "").is(200)
	s.owner.get(thread+"/runs/"+run).is(200, "status", "running")
	s.owner.get(thread+"/uploads/list").is(200, "count", "1")
}

// Every route is called with the IDs of the owner's things, all of which hold a marker.
func TestNoRouteServesOrChangesAnotherUsersData(t *testing.T) {
	const marker = "0wners-own"
	s := newSite(t).load(notes(t, true))
	s.model.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Say("noted") })
	thread := "/api/threads/private"
	s.owner.post("/api/threads", `{"thread_id":"private","metadata":{"about":"`+marker+`"}}`).is(200)
	upload(s.owner, thread, marker+".txt", marker).is(200)
	upload(s.owner, thread, "a.txt", marker).is(200)
	s.owner.post(thread+"/runs/wait", say(marker, `"metadata":{"about":"`+marker+`"}`)).is(200)
	s.owner.post(notesActions+"add", `{"text":"`+marker+`"}`).is(200)
	_, token, err := s.app.Accounts.CreateToken(t.Context(), 0, "owner@example.com", marker)
	must(0, err)
	ids := map[string]string{
		"thread_id": "private", "path": "mnt/user-data/uploads/a.txt", "namespace": "acme.notes", "assistant_id": "lead_agent",
		"run_id":        s.owner.get(thread + "/runs").is(200).at("0.run_id"),
		"checkpoint_id": s.owner.get(thread + "/state").is(200).at("checkpoint_id"),
		"fact_id":       s.owner.post("/api/memory/facts", `{"content":"`+marker+`"}`).is(200).at("facts.0.id"),
		"token_id":      token.ID,
	}
	// shown calls routes, and lists the answers that have the marker.
	shown := func(c *client, wanted func(route) bool) (leaks []string) {
		for _, route := range s.routes {
			for _, ids["name"] = range []string{"a.txt", "list"} {
				if !wanted(route) {
					continue
				}
				if text := try(c, route, ids, "{}"); strings.Contains(text, marker) {
					leaks = append(leaks, route.Method+" "+route.Path+" "+text)
				}
			}
		}
		return leaks
	}
	reads := func(route route) bool {
		return route.Method == "GET" || strings.HasSuffix(route.Path, "/search") || strings.HasSuffix(route.Path, "/actions/:name")
	}
	before := shown(s.owner, reads)
	for _, kind := range []string{"/state", "/runs", "/artifacts", "/uploads", "/search", "/memory", "/tokens", "/actions"} {
		if !slices.ContainsFunc(before, func(leak string) bool { return strings.Contains(strings.Fields(leak)[1], kind) }) {
			t.Errorf("even the owner sees nothing under %s, so this test can't see a leak there", kind)
		}
	}

	everything := func(route) bool { return true }
	for _, stranger := range []*client{s.other, s.user("admin", true)} {
		leaks := shown(stranger, everything)
		stranger.thread("private") // and again, with a thread of the same ID
		for _, leak := range append(leaks, shown(stranger, func(r route) bool { return r.Method+r.Path != "DELETE"+threadPath })...) {
			t.Errorf("leaked: %.300s", leak)
		}
		stranger.do("DELETE", thread, "").is(200)
	}
	equal(t, strings.Join(shown(s.owner, reads), "\n"), strings.Join(before, "\n"))
}
