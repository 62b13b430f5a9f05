package gateway

import (
	"context"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestAUserHasOnlySoManyRunsUnderWay(t *testing.T) {
	s := newSite(t, func(s *site) { s.app.Config.Server.MaxRunsPerUser = 2 })
	c := s.owner
	first, release := s.streaming(c.thread("a"))
	s.streaming(c.thread("b"))
	third := c.thread("c")

	refused := c.post(third+"/runs", say("too many"))
	refused.headers("Retry-After", "1").refused(429, "(2)")
	c.post("/api/runs/wait", say("too many")).is(429)
	c.post("/api/threads/count", "").is(200, "", "3")
	equal(t, c.texts(third), "[]")

	s.model.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Say("ok") })
	s.other.post("/api/runs/wait", say("another user")).is(200)
	c.post(third+"/state", `{"values":{"title":"no run"}}`).is(200)
	release()
	first.until("end")
	c.post(third+"/runs/wait", say("now there is room")).is(200)
}

func TestARunThatReplacesAnotherIsWithinTheLimit(t *testing.T) {
	s := newSite(t, func(s *site) { s.app.Config.Server.MaxRunsPerUser = 1 })
	thread := s.owner.thread("t")
	s.streaming(thread)
	s.owner.post(thread+"/runs/wait", say("second")).is(409)
	s.model.Push(modeltest.Say("ok"))
	s.owner.post(thread+"/runs/wait", say("second", `"multitask_strategy":"rollback"`)).is(200, "messages.*.content", `["second","ok"]`)
}

func TestDrainingRefusesNewRunsAndWaitsForTheRest(t *testing.T) {
	s := newSite(t)
	c, thread, spare := s.owner, s.owner.thread("t"), s.owner.thread("spare")
	events, release := s.streaming(thread)

	outOfTime, cancel := context.WithCancel(t.Context())
	cancel()
	s.Drain(outOfTime)
	c.post(thread+"/runs", say("late", `"multitask_strategy":"interrupt"`)).headers("Retry-After", "1").refused(503, "shutting down")
	c.get("/ready").is(503)
	c.do("DELETE", spare, "").is(200)

	statusWhenDrained := make(chan string)
	go func() {
		s.Drain(t.Context())
		statusWhenDrained <- string(must(s.store.Runs(t.Context(), "owner", "t"))[0].Status)
	}()
	c.get(events.run).is(200, "status", "running")
	release()
	equal(t, <-statusWhenDrained, "success")
}
