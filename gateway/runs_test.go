package gateway

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

const (
	streamTokens = `"stream_mode":"messages-tuple"`
	keepGoing    = `"on_disconnect":"continue"`
)

// streaming starts a run whose model has sent the word "partial" and waits for release.
func (s *site) streaming(thread string, more ...string) (events *stream, release func()) {
	release = s.held("partial")
	events = s.owner.stream("POST", thread+"/runs/stream", say("first", append(more, streamTokens)...))
	events.until("messages")
	return events, release
}

func TestABackgroundRunCanBeJoinedListedAndDeleted(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	release := s.held("answer")
	run := c.post(thread+"/runs", say("question", `"metadata":{"a":1}`)).is(200, "status", "running", "metadata.a", "1").header.Get("Content-Location")
	c.get(thread).is(200, "status", "busy")
	c.do("DELETE", run, "").is(409)
	release()

	c.get(run+"/join").is(200, "messages.*.content", `["question","answer"]`)
	c.get(thread).is(200, "status", "idle", "values.title", "question")
	c.post(run+"/cancel", "").is(409)
	s.model.Push(modeltest.Say("again"))
	c.post(thread+"/runs/wait", say("more", `"metadata":{"a":2}`)).is(200)
	c.get(thread+"/runs").is(200, "*.metadata.a", "[2,1]", "*.status", `["success","success"]`)
	c.get(thread+"/runs?limit=1&offset=1").is(200, "*.metadata.a", "[1]")
	c.get(thread+"/runs?status=error").is(200, "", "[]")
	c.do("DELETE", run, "").is(204)
	c.get(run).is(404)
}

func TestOptionsComeFromContextOverConfigOverDefaults(t *testing.T) {
	s := newSite(t)
	s.model.Push(modeltest.Say("ok"))
	s.owner.post(s.owner.thread("t")+"/runs", say("hello",
		`"config":{"configurable":{"is_plan_mode":true,"reasoning_effort":"low","api_key":"private"}},"context":{"reasoning_effort":"high","mode":"pro"}`,
	)).is(200, "kwargs.context",
		`{"is_plan_mode":true,"max_concurrent_subagents":3,"reasoning_effort":"high","subagent_enabled":false,"thinking_enabled":true}`)
}

func TestARefusedRunLeavesNothing(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	for _, bad := range []struct {
		body   string
		status int
		words  string
	}{
		{say("x", `"strem_mode":"values"`), 422, "strem_mode"},
		{say("x", `"stream_mode":["events"]`), 422, "messages-tuple"},
		{say("x", `"multitask_strategy":"enqueue"`), 422, "reject, interrupt, rollback"},
		{say("x", `"webhook":"/hook"`), 422, "webhook is not supported"},
		{say("x", `"interrupt_before":["tools"]`), 422, "interrupt_before is not supported"},
		{say("x", `"interrupt_after":"*"`), 422, "interrupt_after is not supported"},
		{say("x", `"context":{"thinking_enabled":"yes"}`), 422, "thinking_enabled must be true or false"},
		{say("x", `"context":{"model_name":"large"}`), 422, `no model is named "large"`},
		{say("x", `"context":{"agent_name":"../x"}`), 404, "no such agent"},
		{say("x", `"assistant_id":"nobody"`), 404, "no such agent"},
		{say("x", `"checkpoint_id":"unknown"`), 404, "no such checkpoint"},
		{say(" "), 422, "empty"},
		{`{}`, 422, "no message"},
		{`{"command":{"resume":true}}`, 409, "not waiting"},
	} {
		c.post(thread+"/runs/stream", bad.body).refused(bad.status, bad.words)
		c.post("/api/runs/wait", bad.body).refused(bad.status, bad.words)
	}
	c.get(thread+"/runs").is(200, "", "[]")
	c.post("/api/threads/search", "").is(200, "*.status", `["idle"]`)
	equal(t, c.texts(thread), "[]")
}

func TestARunMakesOrKeepsAThreadOnlyWhenAsked(t *testing.T) {
	s := newSite(t)
	c := s.owner
	s.model.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Say("ok") })
	c.post("/api/threads/new/runs/wait", say("hello")).is(404)
	c.post("/api/runs/wait", say("hello")).is(200, "messages.1.content", "ok")
	c.stream("POST", "/api/runs/stream", say("hello")).until("end")
	c.post("/api/threads/count", "").is(200, "", "0")

	c.post("/api/threads/new/runs/wait", say("hello", `"if_not_exists":"create"`)).is(200)
	c.post("/api/runs/wait", say("hello", `"on_completion":"keep"`)).is(200)
	c.post("/api/threads/count", "").is(200, "", "2")
}

func TestAFailedRunIsReportedAsTheClientsExpect(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	s.model.Push(modeltest.Reply{Status: 400, Error: "bad day"}, modeltest.CallTool("missing", "{}"))

	events := c.stream("POST", thread+"/runs/stream", say("hello"))
	failure := events.until("error")
	failure.has("name", "ModelError", "error", "ModelError")
	equal(t, strings.Contains(failure.at("message"), "bad day"), true)
	equal(t, names(events.rest()), "end")
	c.get(events.run).is(200, "status", "error")
	c.get(thread).is(200, "status", "error")

	c.post(thread+"/runs/wait", say("again", `"config":{"recursion_limit":1}`)).is(200, "__error__.error", "GraphRecursionError")
}

func TestARunThatOnlyExplainsAModelsFailureIsNoSuccess(t *testing.T) {
	s := newSite(t, func(s *site) { s.chain = []agent.Middleware{middleware.ModelErrors(middleware.ModelErrorOptions{})} })
	c, thread := s.owner, s.owner.thread("t")
	s.model.Push(modeltest.Reply{Status: 401, Error: "wrong key"}, modeltest.Say("hello"))

	c.post(thread+"/runs/wait", say("hello")).is(200, "messages.1.additional_kwargs.deerflow_error_fallback", "true")
	c.get(thread+"/runs").is(200, "0.status", "error")
	c.get(thread).is(200, "status", "error")

	c.post(thread+"/runs/wait", say("again")).is(200, "messages.3.content", "hello")
	c.get(thread+"/runs").is(200, "0.status", "success")
	c.get(thread).is(200, "status", "idle")
}

func TestASuspendedRunResumesWithTheAnswer(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	s.model.Push(modeltest.CallTool("approve", "{}"), modeltest.Say("done"))

	c.post(thread+"/runs/wait", say("do it")).is(200, "__interrupt__", `[{"id":"approval","value":"Go ahead?"}]`)
	task := c.get(thread+"/state").is(200, "next", `["tools"]`, "tasks.0.interrupts.0.value", "Go ahead?").at("tasks.0.id")
	c.get(thread).is(200, "status", "interrupted", "interrupts."+task+".0.id", "approval")

	c.post(thread+"/runs/wait", `{"command":{"resume":false}}`).is(200, "messages.*.content", `["do it","","answer: false","done"]`)
	c.get(thread).is(200, "status", "idle", "interrupts", "{}")
}

func TestCancellingKeepsOrDropsTheRunsSteps(t *testing.T) {
	for action, want := range map[string]string{"interrupt": `["first","partial"]`, "rollback": `[]`} {
		s := newSite(t)
		c, thread := s.owner, s.owner.thread("t")
		events, _ := s.streaming(thread)
		c.post(events.run+"/cancel?action=undo", "").is(422)
		c.post(events.run+"/cancel?wait=1&action="+action, "").is(204)
		c.get(events.run).is(200, "status", "interrupted")
		c.get(thread).is(200, "status", "idle")
		equal(t, names(events.rest()), "messages end") // the last piece says that the reply was cancelled
		equal(t, c.texts(thread), want)
	}
}

func TestPostingToAStreamWithAnActionCancelsTheRunFirst(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	events, _ := s.streaming(thread)
	c.post(events.run+"/stream?action=undo", "").is(422)
	c.get(events.run+"/stream?action=interrupt").refused(422, "POST") // a GET has no CSRF check
	c.get(events.run).is(200, "status", "running")
	for range 2 { // the second time, it has ended
		c.stream("POST", events.run+"/stream?action=rollback", "").until("end")
		c.get(events.run).is(200, "status", "interrupted")
	}
	equal(t, c.texts(thread), "[]")
}

func TestCancellingWithoutWaitingIsAccepted(t *testing.T) {
	s := newSite(t)
	events, _ := s.streaming(s.owner.thread("t"))
	s.owner.post(events.run+"/cancel?wait=0", "").is(202)
	s.owner.get(events.run+"/join").is(200, "messages.*.content", `["first","partial"]`)
}

func TestASecondRunFollowsItsStrategy(t *testing.T) {
	for strategy, want := range map[string]string{"interrupt": `["first","partial","second","ok"]`, "rollback": `["second","ok"]`} {
		s := newSite(t)
		c, thread := s.owner, s.owner.thread("t")
		first, _ := s.streaming(thread)
		c.post(thread+"/runs/wait", say("second")).refused(409, "busy")

		s.model.Push(modeltest.Say("ok"))
		c.post(thread+"/runs/wait", say("second", `"multitask_strategy":"`+strategy+`"`)).is(200, "messages.*.content", want)
		c.get(first.run).is(200, "status", "interrupted")
	}
}

func TestRacingRunsOnAThreadAllEndAndLeaveItIdle(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	s.model.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Say("ok") })
	var wg sync.WaitGroup
	for _, strategy := range strings.Fields(strings.Repeat("interrupt rollback ", 8)) {
		wg.Go(func() {
			equal(t, c.post(thread+"/runs/wait", say("go", `"multitask_strategy":"`+strategy+`"`)).status, 200)
		})
	}
	wg.Wait()
	c.get(thread+"/runs?status=running").is(200, "", "[]")
	c.get(thread+"/runs?status=error").is(200, "", "[]")
	c.get(thread).is(200, "status", "idle")
}

func TestAClientThatLeavesCancelsItsRun(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	events, _ := s.streaming(thread)
	events.body.Close()
	c.awaitStatus(events.run, "interrupted")

	s.held("slow")
	ctx, leave := context.WithCancel(t.Context())
	request := must(http.NewRequestWithContext(ctx, "POST", s.url+thread+"/runs/wait", strings.NewReader(say("second"))))
	request.Header = c.header
	go c.http.Do(request) //nolint:errcheck // it is abandoned
	c.awaitStatus(thread, "busy")
	leave()
	c.awaitStatus(thread, "idle")

	events, _ = s.streaming(thread, keepGoing)
	c.stream("GET", events.run+"/stream?cancel_on_disconnect=1", "").body.Close()
	c.awaitStatus(events.run, "interrupted")
}

func TestClosingInterruptsRunsAndRefusesNewOnes(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	events, _ := s.streaming(thread, keepGoing)
	s.Close()
	events.until("end")
	c.get(thread+"/runs").is(200, "*.status", `["interrupted"]`)
	c.post(thread+"/runs", say("late")).is(503).headers("Retry-After", "1")
}
