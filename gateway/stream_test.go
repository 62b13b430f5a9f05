package gateway

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestAStreamIsFramedAndNumbered(t *testing.T) {
	s := newSite(t)
	s.owner.thread("t")
	s.model.Push(modeltest.Say("line one\nline two"))
	events := s.owner.stream("POST", "/api/langgraph/threads/t/runs/stream", say("hello"))
	all := events.rest()

	equal(t, names(all), "metadata values values values end")
	run := all[0].at("run_id")
	all[0].has("thread_id", "t")
	all[3].has("title", "hello", "messages.1.content", "line one\nline two")
	equal(t, string(all[4].raw), "null")
	for i, e := range all {
		equal(t, regexp.MustCompile(`^\d{13}-`+strconv.Itoa(i)+`$`).MatchString(e.id), true)
	}
	reply{document: document{t: t}, header: events.header}.headers("X-Accel-Buffering", "no",
		"Content-Location", "/api/threads/t/runs/"+run, "Location", "/threads/t/runs/"+run+"/stream")
}

func TestEachModeHasItsEvents(t *testing.T) {
	s := newSite(t)
	close(s.gate)
	s.model.Push(modeltest.CallTool("flood", `{"Events":1,"Bytes":1}`), modeltest.Say("all done"))
	events := s.owner.stream("POST", s.owner.thread("t")+"/runs/stream",
		say("hello", `"stream_mode":["messages-tuple","updates","custom","tasks","checkpoints","debug"]`))
	events.rest()
	replay := func(mode, path string) string {
		all := s.owner.stream("GET", events.run+"/stream?stream_mode="+mode, "").rest()
		return strings.Join(each(all[1:len(all)-1], func(e event) string { return e.at(path) }), "|")
	}

	equal(t, replay("custom", ""), `[0,"x"]`)
	equal(t, replay("values", ""), "")
	equal(t, replay("updates", "tools.messages.0.type"), "null|null|tool|null|null")
	equal(t, replay("tasks", "name"), "model|model|tools|tools|model|model")
	equal(t, replay("checkpoints", "next"), `["model"]|["tools"]|["model"]|[]|[]`)
	equal(t, strings.HasPrefix(replay("debug", "type"), "checkpoint|task|task_result|checkpoint|"), true)
	equal(t, strings.ReplaceAll(replay("messages-tuple", "0.content"), "|", ""), "(no output)all done")
	equal(t, strings.Contains(replay("messages-tuple", "1.langgraph_node"), "model|tools|model"), true)
	equal(t, replay("%5B%22custom%22%2C%22values%22%5D", "0"), "0")
}

func TestTheModeMessagesSendsEachMessageSoFar(t *testing.T) {
	s := newSite(t)
	close(s.gate)
	s.model.Push(modeltest.CallTool("flood", `{"Events":1,"Bytes":1}`), modeltest.Say("all done"))
	all := s.owner.stream("POST", s.owner.thread("t")+"/runs/stream", say("hello", `"stream_mode":"messages"`)).rest()

	reply := `messages/metadata (messages/partial )+messages/complete `
	equal(t, regexp.MustCompile(`^metadata `+reply+`messages/metadata messages/complete `+reply+`end$`).MatchString(names(all)), true)
	all[1].has(all[2].at("0.id")+".metadata.langgraph_node", "model")
	all[2].has("0.type", "ai", "0.tool_calls.0.name", "flood")
	texts := each(all[len(all)-5:len(all)-1], func(e event) string { return e.at("0.content") })
	equal(t, strings.Join(texts, "|"), "all |all done|all done|all done")
}

func TestTheModeMessagesCostsNoMoreThanAMultipleOfTheReply(t *testing.T) {
	s := newSite(t)
	text := strings.Repeat("word ", 20_000)
	s.model.Push(modeltest.Say(text))
	all := s.owner.stream("POST", s.owner.thread("t")+"/runs/stream", say("hello", `"stream_mode":"messages"`)).rest()
	sent := 0
	for _, e := range all {
		sent += len(e.raw)
	}
	equal(t, sent < 150*len(text), true)
	all[len(all)-3].has("0.content", text)
}

func TestTheModeToolsSendsEachCallsStartAndEnd(t *testing.T) {
	s := newSite(t)
	close(s.gate)
	s.model.Push(modeltest.CallTool("flood", `{"Events":1,"Bytes":1}`), modeltest.CallTool("absent", `{}`), modeltest.Say("done"))
	all := s.owner.stream("POST", s.owner.thread("t")+"/runs/stream", say("hello", `"stream_mode":["tools","lifecycle"]`)).rest()

	equal(t, names(all), "metadata tools tools tools tools end")
	all[1].has("event", "on_tool_start", "name", "flood", "input.Events", "1")
	all[2].has("event", "on_tool_end", "toolCallId", all[1].at("toolCallId"), "output.content", "(no output)")
	all[4].has("event", "on_tool_error", "toolCallId", all[3].at("toolCallId"), "name", "absent")
	equal(t, strings.Contains(all[4].at("error"), "no tool named"), true)
}

func TestReconnectingContinuesAfterTheLastEvent(t *testing.T) {
	for _, option := range []string{keepGoing, `"stream_resumable":true`} {
		s := newSite(t)
		c := s.owner
		release := s.held("one two")
		first := c.stream("POST", c.thread("t")+"/runs/stream", say("hello", streamTokens, option))
		seen := first.until("messages")
		first.body.Close()

		second := c.with("Last-Event-ID", seen.id).stream("GET", "/api/langgraph"+first.header.Get("Location"), "")
		second.until("messages").has("0.content", "two", "0.id", seen.at("0.id"))
		release()
		end := second.until("end")

		c.get(first.run).is(200, "status", "success")
		equal(t, names(c.with("Last-Event-ID", end.id).stream("GET", first.run+"/stream", "").rest()), "")
		equal(t, names(c.with("Last-Event-ID", "-1").stream("POST", first.run+"/stream", "").rest()), "metadata messages messages messages end")
	}
}

// flooding gives the request for a run that emits custom events between two passes of the gate.
func (s *site) flooding(events, bytes int) (path, body string) {
	s.model.Push(modeltest.CallTool("flood", fmt.Sprintf(`{"Events":%d,"Bytes":%d}`, events, bytes)), modeltest.Say("done"))
	return s.owner.thread("t") + "/runs/stream", say("hello", `"stream_mode":"custom"`)
}

func TestAnEventIDThatIsNoLongerHeldGetsAGap(t *testing.T) {
	s := newSite(t)
	c := s.owner
	path, body := s.flooding(2000, 1)
	live := c.stream("POST", path, body)
	first := live.until("metadata")
	s.gate <- struct{}{}
	for i := range 2000 { // a reader that stays connected loses nothing to the burst
		live.until("custom").has("0", strconv.Itoa(i))
	}
	s.gate <- struct{}{}
	end := live.until("end")

	for _, id := range []string{first.id, "1700000000000-1900", "nonsense"} {
		events := c.with("Last-Event-ID", id).stream("GET", live.run+"/stream", "").rest()
		equal(t, names(events), "gap")
		events[0].has("code", "stream_replay_gap", "run_id", first.at("run_id"))
		equal(t, events[0].id, end.id)
	}
	equal(t, len(c.stream("GET", live.run+"/stream", "").rest()), 256)

	for _, node := range s.nodes {
		node.app.Runs.Forget(first.at("run_id"))
	}
	equal(t, names(c.with("Last-Event-ID", first.id).stream("GET", live.run+"/stream", "").rest()), "gap")
	equal(t, names(c.stream("GET", live.run+"/stream", "").rest()), "end")
	c.get(live.run+"/join").is(200, "messages.3.content", "done")
}

func TestQuickTurnsDoNotPileUpCopiesOfAThread(t *testing.T) {
	s := newLoneSite(t)
	c, thread := s.owner, s.owner.thread("t")
	s.model.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Say("ok") })
	var paths []string
	for range 5 {
		paths = append(paths, c.post(thread+"/runs/wait", say("hello")).is(200).header.Get("Content-Location"))
	}
	equal(t, names(c.stream("GET", paths[0]+"/stream", "").rest()), "end")
	equal(t, names(c.stream("GET", paths[1]+"/stream", "").rest()), "metadata values values values end")
}

func TestAReaderThatStopsReadingDoesNotStallTheRun(t *testing.T) {
	s := newSite(t)
	close(s.gate)
	path, body := s.flooding(20000, 32<<10) // far more than a socket buffers
	stalled := s.owner.stream("POST", path, body)

	s.owner.awaitStatus(stalled.run, "success")

	stalled.until("gap")
	equal(t, names(stalled.rest()), "")
}

func TestAnIdleStreamHasHeartbeats(t *testing.T) {
	s := newSite(t, func(s *site) { s.heartbeat = time.Millisecond })
	events, release := s.streaming(s.owner.thread("t"))
	events.until("heartbeat")
	events.until("heartbeat")
	release()
	events.until("end")
}
