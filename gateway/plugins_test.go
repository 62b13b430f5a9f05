package gateway

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
)

const (
	probeActions = "/api/plugins/test.probe/actions/"
	notesActions = "/api/plugins/acme.notes/actions/"
)

func probe(t testing.TB, limits runtime.Limits) runtime.Source {
	return runtime.Source{Name: "probe", Path: guesttest.Bundle(t, "testdata/guests/probe"), Limits: limits}
}

func notes(t testing.TB, enabled bool) runtime.Source {
	return runtime.Source{Name: "notes", Path: guesttest.Bundle(t, "examples/notes"), Config: map[string]any{"enabled": enabled}}
}

// pages is a disabled plugin of assets alone.
func pages(t testing.TB, namespace string) runtime.Source {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"plugin.json": `{"namespace":"` + namespace + `","title":"Pages","frontend":{"module":"pages.v1"},
			"fields":[{"key":"hidden","title":"Hidden","kind":"string","default":"private"}]}`,
		"ui_manifest.json": `{"schema_version":1,"entry":"ui/index.mjs","files":["ui/index.mjs","ui/icon.svg"]}`,
		"ui/index.mjs":     "export default {};",
		"ui/icon.svg":      "<svg/>",
		"ui/unlisted.mjs":  "export default {};",
	} {
		writeFile(filepath.Join(dir, name), text)
	}
	return runtime.Source{Name: "pages", Path: dir}
}

func (s *site) load(sources ...runtime.Source) *site {
	s.t.Helper()
	for _, node := range s.nodes {
		if failures, err := node.app.Reload(s.t.Context(), append([]runtime.Source{}, sources...)); err != nil || len(failures) > 0 {
			s.t.Fatal(err, failures)
		}
	}
	return s
}

func TestPluginsAreListedInLoadOrder(t *testing.T) {
	s := newSite(t)
	s.owner.get("/api/plugins").is(200, "", "[]")
	s.load(notes(t, true), pages(t, "pages"), probe(t, runtime.Limits{}))

	s.other.get("/api/plugins").is(200,
		"*.namespace", `["acme.notes","pages","test.probe"]`,
		"*.viewer_id", `["other","other","other"]`,
		"*.module", `["notes.v1","pages.v1",null]`,
		"*.transport", `["inline-v1","assets-v1",null]`,
		"*.settings", `[{"enabled":true,"max_notes":50},{"enabled":false},{"enabled":true}]`,
		"0.title", "Notes", "0.backend_actions", `["add","list","delete"]`, "1.backend_actions", "[]", "2.entry", "null",
	).headers("Cache-Control", "private, no-store")
}

func TestAnInlineModuleIsServedByItsHashEvenWhenDisabled(t *testing.T) {
	c := newSite(t).load(notes(t, false)).owner
	code := must(os.ReadFile(filepath.Join(guesttest.Root(), "examples/notes/client.mjs")))
	entry := fmt.Sprintf("/api/plugins/modules/notes.v1/%x.mjs", sha256.Sum256(code))
	c.get("/api/plugins").is(200, "0.entry", entry)

	r := c.get(entry).is(200).headers(
		"Content-Type", "text/javascript; charset=utf-8", "X-Content-Type-Options", "nosniff", "Cache-Control", "private, no-store")
	equal(t, string(r.raw), string(code))
	for _, miss := range []string{strings.TrimSuffix(entry, ".mjs"), strings.Replace(entry, "v1/", "v1/0", 1), strings.Replace(entry, "v1", "v2", 1)} {
		c.get(miss).is(404, "detail", "Plugin module unavailable; reload the page.")
	}
}

func TestOnlyListedAssetsOfTheCurrentRevisionAreServed(t *testing.T) {
	c := newSite(t).load(pages(t, "pages")).owner
	entry := c.get("/api/plugins").at("0.entry")
	base := strings.TrimSuffix(entry, "ui/index.mjs")

	equal(t, string(c.get(entry).is(200).headers("Content-Type", "text/javascript").raw), "export default {};")
	c.get(base+"ui/icon.svg").is(200).headers("Content-Type", "image/svg+xml", "X-Content-Type-Options", "nosniff",
		"Cache-Control", "private, max-age=31536000, immutable", "Vary", "Cookie, Authorization", "Content-Security-Policy", "sandbox")
	for _, miss := range []string{
		base, base + "ui/unlisted.mjs", base + "plugin.json", base + "ui/%2e%2e/ui/index.mjs", base + "/ui/index.mjs",
		strings.Replace(entry, "assets/", "assets/0", 1), strings.Replace(entry, "pages", "unknown", 1),
	} {
		c.get(miss).is(404, "detail", "Plugin asset unavailable; reload the page.").headers("Cache-Control", "private, no-store")
	}
}

func TestNamesThatResembleARoutesOwnWordsWork(t *testing.T) {
	s := newSite(t)
	for _, namespace := range []string{"m", "modules", "modules.extra", "assets"} {
		c := s.load(pages(t, namespace)).owner
		c.get(c.get("/api/plugins").at("0.entry")).is(200)
	}
	for _, id := range []string{"s", "search", "searching", "count", "runs"} {
		thread := s.owner.thread(id)
		s.owner.get(thread).is(200, "thread_id", id)
		s.owner.post(thread+"/history", "").is(200)
		s.owner.post(thread+"/runs/s/cancel", "").is(404, "detail", "Run not found.")
	}
}

func TestEachOutcomeOfAnActionHasItsStatus(t *testing.T) {
	s := newSite(t).load(probe(t, runtime.Limits{}), notes(t, false))
	c := s.owner
	padded := func(size int) string { return "{}" + strings.Repeat(" ", size-2) }
	tooLarge := "x" + padded(runtime.MaxInputBytes)
	// Where it can, a row also breaks the rules of the rows below it, which pins their order.
	for _, row := range []struct {
		name       string
		caller     *client
		path, body string
		status     int
		detail     string
	}{
		{"no caller", s.visitor().with(viewerHeader, "other"), "/api/plugins/unknown/actions/x", tooLarge, 401, "Authentication required."},
		{"another viewer", c.with(viewerHeader, "other"), "/api/plugins/unknown/actions/x", tooLarge, 409, "Account changed; reload this plugin view."},
		{"empty viewer", c.with(viewerHeader, ""), probeActions + "count", "{}", 409, "Account changed; reload this plugin view."},
		{"unknown namespace", c, "/api/plugins/unknown/actions/x", tooLarge, 404, "Plugin is not installed."},
		{"unknown action", c, notesActions + "x", tooLarge, 404, "Plugin action is not installed."},
		{"a tool's name", c, notesActions + "count_notes", "{}", 404, "Plugin action is not installed."},
		{"disabled", c, notesActions + "list", tooLarge, 403, "Plugin disabled by administrator."},
		{"too large", c, probeActions + "count", tooLarge, 413, "Plugin action input exceeds 256 KiB."},
		{"empty body", c, probeActions + "count", "", 422, "Plugin action requires a JSON object."},
		{"a list", c, probeActions + "count", "[]", 422, "Plugin action requires a JSON object."},
		{"broken JSON", c, probeActions + "count", `{"a":`, 422, "Plugin action requires a JSON object."},
		{"invalid input", c, probeActions + "raise", `{"then":"refuse"}`, 422, "Invalid plugin action input."},
		{"an error", c, probeActions + "raise", `{"then":"fail"}`, 502, "Plugin action failed."},
		{"a trap", c, probeActions + "raise", `{"then":"crash"}`, 502, "Plugin action failed."},
		{"a result that is not JSON", c, probeActions + "say", `{"text":"<p>"}`, 502, "Plugin action failed."},
	} {
		t.Run(row.name, func(t *testing.T) {
			caller := *row.caller
			caller.t = t
			caller.post(row.path, row.body).is(row.status, "detail", row.detail)
		})
	}
	c.with(viewerHeader, "owner").with("Content-Type", "text/plain").post(probeActions+"raise", padded(runtime.MaxInputBytes)).
		is(200, "", "1").headers("Content-Type", "application/json") // and no failed call's write was kept
	c.post(probeActions+"count", "\ufeff{}\r\n").is(200)
}

func TestAnActionActsAsTheAuthenticatedCaller(t *testing.T) {
	s := newSite(t).load(probe(t, runtime.Limits{}), notes(t, true))
	s.user("admin", true).post(probeActions+"caller", "{}").is(200,
		"principal", `{"is_admin":true,"is_internal":false,"roles":["admin"],"user_id":"admin"}`)
	s.owner.post(notesActions+"add", `{"text":"mine","user_id":"other"}`).is(200, "count", "1")
	s.other.post(notesActions+"list", "{}").is(200, "notes", "[]")
}

func TestAnEndlessActionTimesOutAndTheNextWorks(t *testing.T) {
	c := newSite(t).load(probe(t, runtime.Limits{Timeout: 2 * time.Second})).owner
	c.post(probeActions+"raise", `{"then":"loop"}`).is(504, "detail", "Plugin action timed out.")
	var next reply // on a busy machine even a short call can miss so short a deadline
	eventually(t, "a call ends in time", func() bool {
		next = c.post(probeActions+"raise", "{}")
		return next.status != 504
	})
	next.is(200, "", "1")
}

func TestAFullPluginAnswers503UntilTheClientThatFillsItLeaves(t *testing.T) {
	s := newLoneSite(t).load(probe(t, runtime.Limits{Concurrency: 1, Timeout: time.Hour}))
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	request := must(http.NewRequestWithContext(ctx, "POST", s.url+probeActions+"raise", strings.NewReader(`{"then":"sleep"}`)))
	request.Header = s.owner.header
	go s.owner.http.Do(request) //nolint:errcheck // it is abandoned
	eventually(t, "the guest sleeps", func() bool { return strings.Contains(s.pluginLog.String(), "sleeping") })

	s.other.post(probeActions+"count", "{}").is(503).headers("Retry-After", "1")

	leave()
	eventually(t, "the place is free", func() bool { return s.other.post(probeActions+"count", "{}").status == 200 })
	s.owner.post(probeActions+"raise", "{}").is(200, "", "1")
}

func TestAFullStorageQuotaIsNamed(t *testing.T) {
	s := newSite(t).load(probe(t, runtime.Limits{Storage: 1}))
	s.owner.post("/api/plugins/test.probe/actions/raise", "{}").is(507,
		"detail", "Your storage in this plugin is full. Delete something in it, or ask an administrator for more.")
}
