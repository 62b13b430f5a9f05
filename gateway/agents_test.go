package gateway

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestAnAgentIsItsMakersAlone(t *testing.T) {
	s := newSite(t)
	c, admin := s.owner, s.user("admin", true)
	c.get("/api/agents/check?name=Coder").is(200, "available", "true", "name", "coder")
	c.post("/api/agents", `{"name":"Coder","display_name":" 程序员\n","soul":"Be exact.","skills":[],"tool_groups":["file:read"]}`).
		is(201, "name", "coder", "display_name", "程序员", "model", "null", "skills", "[]", "editable", "true")
	c.post("/api/agents", `{"name":"coder"}`).is(409, "code", "agent_exists")
	c.get("/api/agents/check?name=coder").is(200, "available", "false")
	c.get("/api/agents/check?name=check").is(200, "available", "false")
	c.post("/api/agents", `{"name":"Check"}`).is(409, "code", "agent_exists")
	c.post("/api/memory/facts?agent_name=coder", `{"content":"Likes Go"}`).is(200)

	for _, stranger := range []*client{s.other, admin} {
		stranger.get("/api/agents").is(200, "agents", "[]")
		for _, method := range []string{"GET", "PUT", "DELETE"} {
			stranger.do(method, "/api/agents/coder", "").is(404)
		}
		stranger.post("/api/runs/wait", say("Hi", `"context":{"agent_name":"coder"}`)).is(404, "code", "agent_not_found")
	}

	// An edit changes only what it names, and null lifts a limit.
	c.do("PUT", "/api/agents/coder", `{"skills":null,"model":"vendor/small","soul":null}`).
		is(200, "skills", "null", "tool_groups", `["file:read"]`, "soul", "Be exact.")
	c.get("/api/agents").is(200, "agents.*.model", `["vendor/small"]`)

	c.do("DELETE", "/api/agents/coder", "").is(204)
	c.post("/api/agents", `{"name":"coder"}`).is(201)
	c.get("/api/memory?agent_name=coder").is(200, "facts", "[]")
	must(0, s.store.RemoveUser(t.Context(), "owner"))
	equal(t, len(must(s.store.Agents(t.Context(), "owner"))), 0)
}

func TestABadAgentIsRefused(t *testing.T) {
	c := newSite(t).owner
	for body, want := range map[string]string{
		`{"name":""}`: "a name is", `{"name":"../x"}`: "a name is", `{"name":"lead_agent"}`: "a name is",
		`{"name":"a","model":"large"}`: "large", `{"name":"a","skills":["none"]}`: "no skill", `{"name":"a","toolgroups":[]}`: "toolgroups",
		`{"name":"a","tool_groups":["files"]}`: "file:read", `{"name":"a","soul":"` + strings.Repeat("字", 32_001) + `"}`: "soul",
	} {
		c.post("/api/agents", body).refused(422, want)
	}
	c.post("/api/agents", `{"name":"a","soul":"`+strings.Repeat("a", 32_001)+`"}`).is(422, "code", "agent_too_long", "values.max", "32000")
	for i := range store.MaxAgents {
		c.post("/api/agents", fmt.Sprintf(`{"name":"a%d"}`, i)).is(201)
	}
	c.post("/api/agents", `{"name":"more"}`).is(409, "code", "agent_limit")
}

func TestAFolderIsAnAgentThatAllShareAndNoneChanges(t *testing.T) {
	s := newSite(t)
	s.other.post("/api/agents", `{"name":"editor","soul":"Mine."}`).is(201)
	writeFile(filepath.Join(s.dir, "agents/editor/SOUL.md"), "Edit.")
	writeFile(filepath.Join(s.dir, "agents/broken/config.yaml"), "tool_groups: [")

	s.owner.get("/api/agents").is(200, "agents.*.soul", `["Edit."]`, "agents.0.editable", "false")
	s.other.get("/api/agents").is(200, "agents.*.soul", `["Mine."]`)
	s.owner.post("/api/agents", `{"name":"editor"}`).is(409)
	s.owner.do("PUT", "/api/agents/editor", `{"soul":"x"}`).is(409, "code", "agent_shared")
	s.owner.do("DELETE", "/api/agents/editor", "").is(409)
}

func TestAThreadKeepsTheAgentThatItsRunsMetadataNamed(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	c.post("/api/agents", `{"name":"coder"}`).is(201)
	s.model.Push(modeltest.Say("One"), modeltest.Say("Two"), modeltest.Say("Three"))
	c.post(thread+"/runs/wait", say("Hi", `"metadata":{"agent_name":"coder"}`)).is(200)
	c.get(thread).is(200, "metadata.agent_name", "coder")
	c.post(thread+"/runs/wait", say("Again")).is(200)

	c.do("DELETE", "/api/agents/coder", "").is(204)
	c.post(thread+"/runs/wait", say("Still there?")).is(404, "code", "agent_not_found")
	c.post(thread+"/runs/wait", say("Then you", `"metadata":{"agent_name":"lead_agent"}`)).is(200)
}

func TestAnApprovedRunGoesOnWithItsUsersOwnAgent(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	c.post("/api/agents", `{"name":"coder"}`).is(201)
	s.model.Push(modeltest.CallTool("approve", "{}"), modeltest.Say("Done"))
	c.post(thread+"/runs/wait", say("Go", `"metadata":{"agent_name":"coder"}`)).is(200)
	c.post(thread+"/runs/wait", `{"command":{"resume":true}}`).is(200, "messages.3.content", "Done")
	c.get(thread+"/runs").is(200, "*.kwargs.context.agent_name", `["coder","coder"]`)
}
