package main

import (
	"encoding/json"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestABookmarkOutlivesTheServerAndBelongsToOneUser(t *testing.T) {
	t.Parallel()
	const (
		actions = "POST /api/plugins/community.bookmarks/actions/"
		secret  = "The reindeer lichen grows 5 mm a year."
	)
	// This model searches, and then answers with whatever the tool gave it.
	model := modeltest.New(t, modeltest.Chat)
	model.Respond(func(r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "tool" {
			return modeltest.Say("Found " + r.Last().Text)
		}
		return modeltest.CallTool("ext_community_bookmarks_search_bookmarks_336489231253", `{"query":"LICHEN"}`)
	})
	d := newDeployment(t)
	d.write("config.yaml", "memory: {enabled: false}\nmodels: ["+model.YAML("default")+"]\n")
	bookmarks := guesttest.Bundle(t, "examples/bookmarks")
	owner := d.signUp("owner@example.com")

	s := d.serve(bookmarks)
	var saved struct{ ID string }
	must(t, json.Unmarshal([]byte(s.expect(200, owner, actions+"save",
		`{"thread_id":"t1","message_id":"m1","label":"Growth","text":"`+secret+`"}`)), &saved))
	s.stop(syscall.SIGTERM)

	s = d.serve(bookmarks)
	answer := func(token string) string {
		var state struct{ Messages []struct{ Content string } }
		must(t, json.Unmarshal([]byte(s.expect(200, token, "POST /api/runs/wait",
			`{"assistant_id":"lead_agent","input":{"messages":[{"role":"user","content":"What did I save?"}]}}`)), &state))
		if len(state.Messages) != 4 {
			t.Fatalf("the run gave %+v", state)
		}
		return state.Messages[3].Content
	}
	expectContains(t, answer(owner), "Found", secret, saved.ID)

	other := d.signUp("other@example.com")
	expectContains(t, answer(other), `Found {"items":[],"total":0`)
	expectContains(t, s.expect(200, other, actions+"search", `{"query":""}`), `"total":0`)
	id := `{"id":"` + saved.ID + `"`
	s.expect(422, other, actions+"get", id+`}`)
	s.expect(422, other, actions+"rename", id+`,"label":"Mine"}`)
	s.expect(422, other, actions+"delete", id+`}`)
	expectContains(t, s.expect(200, owner, actions+"get", id+`}`), `"label":"Growth"`, secret)
}

func TestTheFirstAdministratorsLinkWorksOnce(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	s := d.serve()
	token := s.await(`  ` + s.url + `/setup#token=(\w+)\n`)
	s.expect(200, "", "GET /health", "")
	s.expect(200, "", "GET /setup", "")
	s.expect(401, "", "GET /api/plugins", "")
	form := func(email string) string {
		return `{"email":"` + email + `","password":"a long password","setup_token":"` + token + `"}`
	}
	s.expect(201, "", "POST /api/v1/auth/initialize", form("admin@example.com"))
	s.expect(409, "", "POST /api/v1/auth/initialize", form("other@example.com"))
	s.stop(os.Interrupt)

	s = d.serve()
	s.stop(os.Interrupt)
	expectLacks(t, s.logged(), "/setup")
	expectContains(t, d.succeed("user", "list"), "admin@example.com  admin")
}

func TestAccountCommandsGoThroughTheServer(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	s := d.serve()
	token := d.signUp("owner@example.com")
	expectContains(t, s.expect(200, token, "GET /api/v1/auth/me", ""), "owner@example.com")
	d.fail("already exists", "user", "add", "owner@example.com", "--password-stdin")

	listed := strings.Fields(d.succeed("token", "list"))
	d.succeed("token", "revoke", listed[4])
	s.expect(401, token, "GET /api/v1/auth/me", "")

	// A server that is killed leaves its address behind.
	s.kill()
	expectContains(t, d.succeed("user", "list"), "owner@example.com")
	s = d.serve()
	s.expect(200, d.succeed("token", "create", "owner@example.com"), "GET /api/v1/auth/me", "")
}

func TestABusyPortOrDataFolderIsNamedWithItsFix(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	s := d.serve()
	d.fail("choose another address with --listen", "run", "--listen", strings.TrimPrefix(s.url, "http://"), "--data-dir", "other")
	d.fail("in use by another deerflow process; stop it, or choose another folder with --data-dir", "run", "--listen", "127.0.0.1:0")
	d.fail("in use by another deerflow process; stop it, call the plugin through it", "plugin", "call", ".", "add", "--data-dir", ".deer-flow")
	d.succeed("user", "list")
}

func TestABrokenBundleLeavesTheOthersServing(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.write("broken/plugin.json", `{"api_version": 2}`)
	d.write("page/plugin.json", page("Page"))
	s := d.serve("broken", "page")
	expectContains(t, s.logged(), "plugin=broken", "Unsupported plugin contract")
	expectContains(t, s.expect(200, d.signUp("owner@example.com"), "GET /api/plugins", ""), `"title":"Page"`, `"enabled":true`)
}

func TestStoppingLetsACallFinish(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	token := d.signUp("owner@example.com")
	s := d.serve(guesttest.Bundle(t, "testdata/guests/probe"))
	var call sync.WaitGroup
	call.Go(func() { s.expect(200, token, "POST /api/plugins/test.probe/actions/raise", `{"then":"nap"}`) })
	s.await("napping")
	s.stop(syscall.SIGTERM)
	call.Wait()
	if _, err := os.Stat(d.path(".deer-flow/control.json")); err == nil {
		t.Error("the control channel's file was left behind")
	}
}

// page is the declaration of a plugin with only browser code.
func page(title string) string {
	return `{"namespace":"acme.page","title":"` + title + `","frontend":{"module":"page.v1","code":"export default {};"}}`
}
