package gateway

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func (s *site) withJobs(sources ...runtime.Source) *site {
	s.load(sources...)
	for _, node := range s.nodes {
		node.StartJobs()
	}
	return s
}

// pluginRun is a run that the errands plugin has asked for.
type pluginRun struct {
	user       *client
	thread, id string
}

func (c *client) startRun(request string) pluginRun {
	c.t.Helper()
	r := c.post(doErrand, `{"runs":[`+request+`]}`).is(200, "0.status", "pending")
	return pluginRun{c, r.at("0.thread_id"), r.at("0.run_id")}
}

func (r pluginRun) status() string {
	return r.user.look("run", fmt.Sprintf(`"thread":%q,"name":%q`, r.thread, r.id)).is(200).at("status")
}

func (r pluginRun) await(status string) {
	r.user.t.Helper()
	eventually(r.user.t, "the plugin's run is "+status, func() bool { return r.status() == status })
}

func (s *site) awaitAttempts(outcome string) {
	s.t.Helper()
	admin := s.user("admin", true)
	eventually(s.t, "a run's start has "+outcome, func() bool {
		return strings.Contains(string(admin.get("/metrics").raw), `deerflow_job_attempts_total{outcome="`+outcome+`",plugin="test.errands",queue="run"}`)
	})
}

func TestAPluginsRunIsMarkedAndStreamed(t *testing.T) {
	s := newSite(t).withJobs(errands(t))
	release := s.held("the news")
	run := s.owner.startRun(`{"prompt":"What is new?","title":"Digest"}`)
	run.await("running")
	thread := "/api/threads/" + run.thread
	s.owner.get(thread).is(200, "metadata.plugin", errandsNamespace, "status", "busy", "values.title", "Digest")
	events := s.owner.stream("GET", thread+"/runs/"+run.id+"/stream", "")
	events.until("messages").has("0.content", "the ")
	release()
	run.await("success")
	s.owner.get(thread+"/runs").is(200, "*.metadata.plugin", `["test.errands"]`)
	s.owner.get(thread+"/state").is(200, "values.messages.*.content", `["What is new?","the news"]`, "values.messages.0.additional_kwargs.plugin", errandsNamespace)
	s.other.get(thread).is(404)
	equal(t, strings.Count(s.pluginLog.String(), "audit=plugin_run"), 1)
}

func TestARunStartsOnlyIfItsCallCommits(t *testing.T) {
	s := newSite(t).withJobs(errands(t))
	s.other.thread("theirs")
	s.owner.post(doErrand, `{"runs":[{"prompt":"lost"}],"fail":true}`).is(502)
	for request, why := range map[string]string{
		`{"prompt":" "}`:                                        "needs a prompt",
		`{"prompt":"p","thread_id":"theirs"}`:                   "no such conversation",
		`{"prompt":"p","agent":"nobody"}`:                       "nobody",
		strings.Repeat(`{"prompt":"p"},`, 8) + `{"prompt":"p"}`: "limit of 8 a call",
	} {
		s.owner.post(doErrand, `{"runs":[`+request+`]}`).refused(422, why)
	}
	s.model.Push(modeltest.Say("done"))
	s.owner.startRun(`{"prompt":"kept"}`).await("success")
	s.owner.post("/api/threads/count", "").is(200, "", "1")
}

func TestARunIsStartedOnceHoweverOftenItIsAskedFor(t *testing.T) {
	s := newSite(t).load(errands(t))
	s.model.Push(modeltest.Say("once"))
	run := s.owner.startRun(`{"prompt":"go"}`)
	// Each is a gateway that takes itself for the only one, as one would that had lost its lease.
	var attempts sync.WaitGroup
	for i := range 6 {
		attempts.Go(func() {
			_ = s.nodes[i%len(s.nodes)].app.Registry.RunDue(t.Context(), errandsNamespace, "owner", "run/"+run.id)
		})
	}
	attempts.Wait()
	s.StartJobs()
	run.await("success")
	eventually(t, "no run waits", func() bool { key, _, err := s.errandsOf("owner").Next(t.Context()); return key == "" && err == nil })
	equal(t, s.owner.texts("/api/threads/"+run.thread), `["go","once"]`)
	s.owner.get("/api/threads/"+run.thread+"/runs").is(200, "*.run_id", `["`+run.id+`"]`)
}

func TestAPluginsRunWaitsForABusyThread(t *testing.T) {
	s := newLoneSite(t).withJobs(errands(t))
	thread, release := s.owner.thread("t"), s.held("first")
	s.model.Push(modeltest.Say("second"))
	s.owner.post(thread+"/runs", say("mine")).is(200)
	run := s.owner.startRun(`{"prompt":"the plugin's","thread_id":"t"}`)
	s.awaitAttempts("failed")
	equal(t, run.status(), "pending")
	release()
	run.await("success")
	equal(t, s.owner.texts(thread), `["mine","first","the plugin's","second"]`)
}

func TestARunWhoseThreadWasDeletedIsGivenUp(t *testing.T) {
	s := newSite(t).load(errands(t))
	thread := s.owner.thread("t")
	run := s.owner.startRun(`{"prompt":"p","thread_id":"t"}`)
	s.owner.do("DELETE", thread, "")
	s.StartJobs()
	run.await("error")
	s.owner.get(thread).is(404)
}

func TestAnApprovalWaitsForThePersonAndKeepsTheDepth(t *testing.T) {
	depths := make(chan int, 10)
	s := newLoneSite(t, func(s *site) {
		s.chain = []agent.Middleware{{WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
			depths <- internalapi.DepthOf(ctx)
			return next(ctx, req)
		}}}
	}).withJobs(errands(t))
	s.model.Push(modeltest.CallTool("approve", "{}"), modeltest.Say("approved"), modeltest.Say("next"), modeltest.Say("hello"))
	first := s.owner.startRun(`{"prompt":"ask"}`)
	thread := "/api/threads/" + first.thread
	s.owner.awaitStatus(thread, "interrupted")

	second := s.owner.startRun(fmt.Sprintf(`{"prompt":"never mind","thread_id":%q}`, first.thread))
	s.awaitAttempts("failed")
	s.owner.get(thread).is(200, "status", "interrupted")
	s.owner.post(thread+"/runs/wait", `{"command":{"resume":"yes"}}`).is(200, "messages.2.content", `answer: "yes"`)
	second.await("success")
	s.owner.post(thread+"/runs/wait", say("hi")).is(200)
	equal(t, fmt.Sprint(<-depths, <-depths, <-depths, <-depths), "1 1 1 0")
}

func TestPluginsLeaveThePersonHalfOfTheirRuns(t *testing.T) {
	s := newLoneSite(t, func(s *site) { s.app.Config.Server.MaxRunsPerUser = 2 }).withJobs(errands(t))
	release := s.held("slow")
	s.owner.startRun(`{"prompt":"one"}`).await("running")
	eventually(t, "the model is asked", func() bool { return len(s.model.Requests()) == 1 })
	s.model.Push(modeltest.Say("a"), modeltest.Say("b"))
	second := s.owner.startRun(`{"prompt":"two"}`)
	s.awaitAttempts("failed")
	s.owner.post(s.owner.thread("mine")+"/runs/wait", say("hi")).is(200, "messages.1.content", "a")
	release()
	second.await("success")
}

func TestAPluginReadsOnlyItsCallersConversations(t *testing.T) {
	source := errands(t)
	source.Grant.Threads = hostfuncs.ThreadsRead
	s := newSite(t).load(source)
	s.owner.thread("old")
	thread := s.owner.thread("t")
	s.owner.post(thread+"/state", `{"values":{"title":"Plans","artifacts":["/mnt/user-data/outputs/a.txt"],"messages":[
		{"type":"human","id":"1","content":"one"},
		{"type":"human","id":"note","content":"recalled","additional_kwargs":{"hide_from_ui":true}},
		{"type":"ai","id":"2","content":"","tool_calls":[{"id":"c","name":"ls","args":{"path":"."}}]},
		{"type":"tool","id":"3","content":"three","name":"ls","tool_call_id":"c"}]}}`).is(200)
	upload(s.owner, thread, "private.txt", "not an output").is(200)
	files := s.app.Files.Of("owner", "t")
	must(0, files.WriteFile(t.Context(), "/mnt/user-data/outputs/a.txt", []byte("made")))
	must(0, files.WriteFile(t.Context(), "/mnt/user-data/outputs/large", make([]byte, hostfuncs.MaxThreadBytes+1)))

	s.owner.look("threads").is(200, "*.thread_id", `["t","old"]`, "0.title", "Plans", "0.status", "idle", "0.messages", "null")
	s.owner.look("threads", `"limit":1,"offset":1`).is(200, "*.thread_id", `["old"]`)
	s.owner.look("threads", `"offset":9`).is(200, "", "[]")
	s.owner.look("thread", `"thread":"t","limit":2`).is(200, "messages.*.id", `["2","3"]`, "more", "true",
		"messages.0.tool_calls.0.args.path", ".", "messages.1.tool_call_id", "c", "outputs", `["/mnt/user-data/outputs/a.txt"]`)
	s.owner.look("thread", `"thread":"t","name":"2"`).is(200, "messages.*.content", `["one"]`, "more", "null")
	s.owner.look("thread", `"thread":"t","name":"none"`).refused(422, "no message")
	s.owner.look("file", `"thread":"t","name":"/mnt/user-data/outputs/a.txt"`).is(200, "", "made")
	s.owner.look("file", `"thread":"t","name":"/mnt/user-data/outputs/../uploads/private.txt"`).refused(422, "only a file under")
	s.owner.look("file", `"thread":"t","name":"/mnt/user-data/outputs/none"`).refused(422, "has no file")
	s.owner.look("file", `"thread":"t","name":"/mnt/user-data/outputs/large"`).refused(422, "8 MiB")
	s.owner.look("run", `"thread":"t","name":"none"`).refused(422, "no such run")
	s.owner.post(doErrand, `{"runs":[{"prompt":"p"}]}`).refused(422, "starting a run is denied")

	s.other.look("threads").is(200, "", "[]")
	s.other.look("thread", `"thread":"t"`).refused(422, "no such conversation")
	s.other.look("file", `"thread":"t","name":"/mnt/user-data/outputs/a.txt"`).refused(422, "no such conversation")
}
