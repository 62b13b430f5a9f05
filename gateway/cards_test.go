package gateway

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/runtime"
)

const errandsCard = "/api/plugins/test.errands/me"

func TestACardIsItsUsersOwn(t *testing.T) {
	s := newSite(t).load(errands(t))
	c := s.owner
	c.do("PATCH", errandsCard+"/settings", `{"repo":"a/b","pages":2}`).is(200, "settings.*.value", `["a/b",2]`)
	for _, body := range []string{`{"pages":3,"repo":"longer than ten"}`, `{"pages":"3"}`, `{"enabled":false}`} {
		c.do("PATCH", errandsCard+"/settings", body).is(422, "code", "setting_invalid")
	}
	c.do("PATCH", errandsCard+"/settings", `{"repo":null}`).is(200, "settings.*.value", `["",2]`)

	// These are more than one page of records.
	var jobs []string
	for i := range 130 {
		jobs = append(jobs, fmt.Sprintf(`{"key":"a/%03d?","after_ms":3600000,"do":{"log":"in the payload"}}`, i))
	}
	c.post(doErrand, `{"schedule":[`+strings.Join(jobs, ",")+`]}`).is(200)
	const job = errandsCard + "/jobs?key=a%2F129%3F"
	card := c.do("PATCH", job, `{"paused":true}`).is(200, "jobs.0.key", "a/000?", "jobs.129.paused", "true")
	equal(t, strings.Contains(card.at("jobs"), "in the payload"), false)
	c.post(errandsCard+"/webhooks/none", "").is(404)
	equal(t, c.post(errandsCard+"/webhooks/open", "").is(200).at("webhooks.0.url") != "", true)
	c.do("PUT", errandsCard+"/switch", `{}`).is(422)
	c.do("PUT", errandsCard+"/switch", `{"on":false}`).is(200, "on", "false")

	s.other.get(errandsCard).is(200, "on", "true", "settings.*.value", `["",1]`, "jobs", "[]", "finished", "[]", "webhooks.0.url", "")
	s.other.do("DELETE", job, "").is(404)
	c.do("DELETE", job, "").is(200)
	c.do("DELETE", job, "").is(404, "code", "card_item_gone")
}

func TestOnlyAnAdministratorLearnsWhyAPluginFailed(t *testing.T) {
	s := newSite(t)
	lacking := errands(t)
	lacking.Grant.Jobs = false
	for _, node := range s.nodes {
		must(node.app.Reload(t.Context(), []runtime.Source{lacking, {Path: "/no/such/folder"}}))
	}
	s.owner.get("/api/plugin-states").is(200, "plugins.*.name", `["folder"]`)
	equal(t, strings.Contains(s.owner.get("/api/plugin-states").at("plugins"), "such"), false)
	s.owner.post("/api/plugin-states/reload", "").is(403)
	states := s.user("admin", true).post("/api/plugin-states/reload", "").is(200, "plugins.0.lacks", "grant: {jobs: true}")
	equal(t, strings.Contains(states.at("plugins.1.failure"), "/no/such/folder"), true)
}
