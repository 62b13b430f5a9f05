package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/auth/vault"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

const (
	doErrand   = "POST /api/plugins/test.errands/actions/do"
	lookErrand = "POST /api/plugins/test.errands/actions/look"
)

// withErrands puts that guest in the folder "errands", and gives a function that makes the arguments to install it with a config.
func (d *deployment) withErrands() (install func(config string, flags ...string) []string) {
	must(d.t, os.CopyFS(d.path("errands"), os.DirFS(guesttest.Bundle(d.t, "testdata/guests/errands"))))
	cache := d.t.TempDir()
	shareCache(d.t, cache+"/deerflow/compiled")
	d.env = append(d.env, "XDG_CACHE_HOME="+cache)
	return func(config string, flags ...string) []string {
		d.write("settings.yaml", "config: {"+config+"}\ngrant: {jobs: true, webhooks: true, threads: run, hooks: [after_run]}")
		return append([]string{"plugin", "install", "errands", "--yes", "--plugin-config", "settings.yaml"}, flags...)
	}
}

func (s *server) webhookRoute(token string) string {
	var address string
	must(s.t, json.Unmarshal([]byte(s.expect(200, token, lookErrand, `{"what":"url","name":"open"}`)), &address))
	path, isOurs := strings.CutPrefix(address, s.url)
	if !isOurs {
		s.t.Fatalf("the URL is %s", address)
	}
	return "POST " + path
}

func TestJobsAndURLsOutlastARestoreAndEndWithTheirPlugin(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	install, token := d.withErrands(), d.signUp("ann@example.com")
	d.succeed(install("")...)
	s := d.serve()
	webhook := s.webhookRoute(token)
	const later = `{"count":"n","schedule":[{"key":"later","after_ms":3600000}]}`
	s.expect(200, "", webhook+"?do="+url.QueryEscape(later), "")
	s.stop(syscall.SIGTERM)

	// A command schedules a job, and leaves it to a server.
	d.succeed("plugin", "call", "errands", "action/do", `{"schedule":[{"do":{"count":"n"}}]}`, "--data-dir", ".deer-flow", "--plugin-config", "settings.yaml")
	d.succeed("backup", "backup.tar.gz")
	d.succeed("restore", "backup.tar.gz", "--data-dir", "restored")
	shareCache(t, d.path("restored/cache"))
	s = d.serve("--data-dir", "restored")
	s.await(`audit=job plugin=test.errands handler=do user=\S+ outcome=(ok)`)
	s.expect(404, "", webhook, "")
	meanwhile := s.webhookRoute(token)
	s.stop(syscall.SIGTERM)

	// When the old key turns up, a URL that was given out without it keeps working too.
	must(t, vault.CopyKeys(d.path(".deer-flow"), d.path("restored")))
	s = d.serve("--data-dir", "restored")
	s.expect(200, "", webhook, "")
	s.expect(200, "", meanwhile, "")

	// The server has the plugin until it reloads, and what that schedules meanwhile ends too.
	d.succeed("plugin", "remove", "test.errands", "--data-dir", "restored")
	s.expect(404, "", webhook, "")
	expectLacks(t, s.expect(200, token, lookErrand, `{"what":"jobs"}`), "later")
	s.expect(200, token, doErrand, later)
	webhook = s.webhookRoute(token)
	d.succeed(install("", "--data-dir", "restored")...)
	d.succeed("reload", "--data-dir", "restored")
	s.expect(404, "", webhook, "")
	expectLacks(t, s.expect(200, token, lookErrand, `{"what":"jobs"}`), "later")
	expectContains(t, s.expect(200, token, lookErrand, `{"what":"counts"}`), `"n":2`)

	s.expect(200, token, doErrand, later)
	d.succeed("reload", "--data-dir", "restored")
	expectContains(t, s.expect(200, token, lookErrand, `{"what":"jobs"}`), "later")
}

func TestAnOlderPluginIsRefusedOverNewerData(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	install, token := d.withErrands(), d.signUp("ann@example.com")
	upgrade := func(config string, flags ...string) {
		t.Helper()
		d.succeed(install(config, flags...)...)
		d.succeed("reload")
	}
	d.succeed(install("version: 3.0.0")...)
	s := d.serve()
	upgrade("version: 1.10.0") // There is no data yet.
	s.expect(200, token, doErrand, `{"count":"n"}`)
	d.fail("this is version 1.9.0 of test.errands, and its data is from 1.10.0", install("version: 1.9.0")...)

	// An upgrade that has migrated nobody can be undone.
	upgrade("version: 2.0.0, data_version: 2")
	d.fail("--downgrade", install("version: 1.10.0, data_version: 1")...)
	upgrade("version: 1.10.0, data_version: 1", "--downgrade")

	upgrade("version: 2.0.0, data_version: 2")
	s.expect(200, token, doErrand, `{"count":"n"}`)
	const refusal = "has been migrated to data_version 2, and this version of the plugin knows only 1"
	d.fail(refusal, install("version: 1.10.0, data_version: 1", "--downgrade")...)
	config, err := os.ReadFile(d.path("config.yaml"))
	must(t, err)
	d.write("config.yaml", strings.Replace(string(config), "data_version: 2", "data_version: 1", 1))
	d.fail(refusal, "reload")
	expectContains(t, s.expect(200, token, lookErrand, `{"what":"counts"}`), `{"migrated 1 to 2":1,"n":2}`)

	d.succeed("plugin", "remove", "test.errands", "--purge")
	upgrade("version: 1.0.0")
}

func TestRunsAndHooksThatStartEachOtherStop(t *testing.T) {
	t.Parallel()
	d, model := newDeployment(t), modeltest.New(t, modeltest.Chat)
	model.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Say("done") })
	d.write("config.yaml", fmt.Sprintf("models: [{name: m, use: openai, model: m, base_url: %q, api_key: %s}]\ntitle: {enabled: false}\n", model.URL, modeltest.Key))
	install, token := d.withErrands(), d.signUp("ann@example.com")
	d.succeed(install("after_run: {runs: [{prompt: I keep bees., thread_id: t}]}")...)
	s := d.serve()
	s.expect(200, token, "POST /api/threads/t/runs/wait", `{"if_not_exists":"create","input":{"messages":[{"role":"user","content":"I keep goats."}]}}`)
	s.await(`audit=plugin_run .* depth=(3)`)
	s.await(`(chain of runs that plugins start is over the limit)`)
	if runs := s.expect(200, token, "GET /api/threads/t/runs", ""); strings.Count(runs, `"run_id"`) != 4 {
		t.Errorf("the runs are %s", runs)
	}

	// As it stops, the server asks the model what to remember. Only the person's words are in that.
	s.stop(syscall.SIGTERM)
	requests := model.Requests()
	if len(requests) != 5 {
		t.Fatalf("the model was asked %d times", len(requests))
	}
	expectContains(t, string(requests[4].Body), "goats")
	expectLacks(t, string(requests[4].Body), "bees")
}

func TestTheExampleOfJobsPassesItsTest(t *testing.T) {
	t.Parallel()
	newAuthor(t).follow("jobs.md")
}
