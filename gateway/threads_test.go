package gateway

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestThereIsOneAssistant(t *testing.T) {
	c := newSite(t).owner
	c.post("/api/assistants/search", `{"limit":10,"offset":0}`).is(200, "*.graph_id", `["lead_agent"]`)
	c.post("/api/assistants/search", `{"graph_id":"another"}`).is(200, "", "[]")
	c.get("/api/langgraph/assistants/lead_agent").is(200, "name", "lead_agent")
	c.get("/api/assistants/another").is(404)
}

func TestCreatingAThreadAgainKeepsIt(t *testing.T) {
	c := newSite(t).owner
	c.post("/api/threads", "\ufeff"+`{"thread_id":"t","metadata":{"a":1}}`+"\r\n").is(200, "status", "idle", "values", "{}")
	c.post("/api/threads", `{"thread_id":"t","metadata":{"a":2}}`).is(200, "metadata", `{"a":1}`)
	c.post("/api/threads", `{"thread_id":"t","if_exists":"raise"}`).is(409)
	c.do("PATCH", "/api/threads/t", `{"metadata":{"b":"二"}}`).is(200, "metadata", `{"a":1,"b":"二"}`)
	equal(t, len(c.post("/api/threads", "").is(200).at("thread_id")), 36)
}

func TestBadBodiesAreRefusedWithTheCause(t *testing.T) {
	c := newSite(t).owner
	for body, words := range map[string]string{
		`{"thread_id":"../x"}`: "1 to 64",
		`{"thread_id":7}`:      "thread_id must be a string",
		`{"threadId":"t"}`:     `unknown field "threadId"`,
		`[]`:                   "must be a JSON object",
		`{"thread_id":`:        "unexpected EOF",
		`{} {}`:                "more after",
		`{"metadata":{"a":` + strings.Repeat("[", 20000): "max depth",
	} {
		c.post("/api/threads", body).refused(422, words)
	}
	c.post("/api/threads", fmt.Sprintf(`{"metadata":{"a":%q}}`, strings.Repeat("x", maxMetadata))).refused(413, "Metadata exceeds 64 KiB")
	c.post("/api/threads/search", strings.Repeat(" ", maxSmallBody+1)).refused(413, "64 KiB")
	unsized := c.open("POST", "/api/threads/search", io.MultiReader(strings.NewReader(strings.Repeat(" ", maxSmallBody+1))))
	defer unsized.Body.Close()
	equal(t, unsized.StatusCode, 413)
	c.post("/api/threads/count", "").is(200, "", "0")
}

func TestSearchFiltersSortsAndPages(t *testing.T) {
	s := newSite(t)
	for _, id := range []string{"a", "b", "c"} {
		s.owner.post("/api/threads", fmt.Sprintf(`{"thread_id":%q,"metadata":{"odd":{"is":%t,"n":1}}}`, id, id != "b")).is(200)
	}
	s.model.Push(modeltest.Say("hi"))
	s.owner.post("/api/threads/a/runs/wait", say("<Title>")).is(200)
	for query, want := range map[string]string{
		``: `["a","c","b"]`,
		`{"sort_by":"created_at","sort_order":"asc"}`: `["a","b","c"]`,
		`{"limit":1,"offset":1}`:                      `["c"]`,
		`{"offset":9}`:                                `[]`,
		`{"metadata":{"odd":{"n":1.0,"is":true}}}`:    `["a","c"]`,
		`{"ids":["b","z"],"status":"idle"}`:           `["b"]`,
		`{"status":"busy"}`:                           `[]`,
		`{"values":{"title":"<Title>"}}`:              `["a"]`,
	} {
		s.owner.post("/api/threads/search", query).is(200, "*.thread_id", want)
	}
	s.owner.post("/api/threads/search", `{"limit":-1}`).refused(422, "limit")
}

func TestHistoryPagesBackAndARunCanBranchFromIt(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	c.post(thread+"/history", "").is(200, "", "[]")
	c.get(thread+"/state").is(200, "checkpoint_id", "null", "next", "[]")
	s.model.Push(modeltest.Say("first"), modeltest.Say("second"))
	c.post(thread+"/runs/wait", say("question")).is(200)

	history := c.post(thread+"/history", "").is(200,
		"*.metadata.step", "[2,1,0]", "*.next", `[[],[],["model"]]`, "2.values.messages.*.content", `["question"]`)
	reply, input := history.at("1.checkpoint.checkpoint_id"), history.at("1.parent_checkpoint.checkpoint_id")
	for _, before := range []string{`%q`, `{"checkpoint_id":%q}`, `{"configurable":{"checkpoint_id":%q}}`} {
		c.post(thread+"/history", fmt.Sprintf(`{"before":`+before+`}`, reply)).is(200, "*.checkpoint_id", `["`+input+`"]`)
	}
	c.post(thread+"/history", `{"limit":1,"metadata":{"source":"input"}}`).is(200, "*.checkpoint_id", `["`+input+`"]`)
	c.get(thread+"/state/"+input).is(200, "metadata.step", "0")
	c.post(thread+"/state/checkpoint", `{"checkpoint":`+history.at("1.checkpoint")+`}`).is(200, "metadata.step", "1")
	c.get(thread + "/state/unknown").is(404)

	c.post(thread+"/runs/wait", `{"input":null,"checkpoint":`+history.at("2.checkpoint")+`}`).is(200)
	equal(t, c.texts(thread), `["question","second"]`)
}

func TestRenamingAThreadShowsInItsListing(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	r := c.post(thread+"/state", `{"values":{"title":"新标题"}}`).is(200, "values.title", "新标题", "configurable.thread_id", "t")
	c.get(thread+"/state").is(200, "checkpoint.checkpoint_id", r.at("checkpoint.checkpoint_id"))
	c.post("/api/threads/search", "").is(200, "0.values.title", "新标题")
	c.post(thread+"/state", `{"values":{"messages":[{"type":"robot"}]}}`).refused(422, "robot")

	s.held("busy")
	c.post(thread+"/runs", say("hello")).is(200)
	c.post(thread+"/state", `{"values":{"title":"late"}}`).is(409)
}

func TestDeletingAThreadEndsItsRunAndLeavesNothing(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	upload(c, thread, "a.txt", "text").is(200)
	s.held("busy")
	events := c.stream("POST", thread+"/runs/stream", say("hello", streamTokens))
	events.until("messages")

	c.do("DELETE", thread, "").is(200)

	events.until("end")
	c.get(thread).is(404)
	c.get(events.run + "/stream").is(404)
	if _, err := os.Stat(s.files(agent.ThreadKey{UserID: "owner", ThreadID: "t"}).HostDir()); !os.IsNotExist(err) {
		t.Errorf("its folder: %v", err)
	}
	equal(t, c.texts(c.thread("t")), "[]")
	c.get(thread+"/runs").is(200, "", "[]")
}
