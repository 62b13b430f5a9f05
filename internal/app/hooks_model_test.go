package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
	"github.com/deerflow-wasm/deerflow/internal/lead/hooks"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestHooksAroundTheModelAndTheRun(t *testing.T) {
	r := newHookRig(t, modeltest.New(t, modeltest.Chat), "models: [MODEL]\nmemory: {enabled: false}\nplugins:"+
		hookRecord("a", "grant: {model: true, threads: run, "+allHooks+"}")+hookRecord("b", "limits: {timeout: 2s}, grant: {"+allHooks+"}")).open(t)
	echo, done := modeltest.CallTool("echo", `{"text":"hi"}`), modeltest.Say("Done.")

	r.as(t, "a history is for one request", func(u hookUser) {
		u.rules("a", hookRule{"before_model", "", "context", "The key is hunter2."})
		u.rules("b", hookRule{"before_model", "hunter2", "replace", "[gone]"})
		in := saying("Mine is hunter2.")
		in.Messages[0].Images = []agent.Image{{URL: "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="}}
		// One call with a key twice, and one nested as deep as can be, must not fail every later request.
		odd := modeltest.Reply{Calls: []modeltest.Call{
			{Name: "echo", Args: `{"text":"a","text":"b"}`}, {Name: "echo", Args: `{"text":"c","deep":` + strings.Repeat("[", 62) + strings.Repeat("]", 62) + "}"},
		}}
		last := u.must(in, odd, done)
		u.lacks(string(u.request().Body), "hunter2")
		u.has(textsOf(u.request()), "The key is [gone]. Mine is [gone].")
		u.same([]string{last.State.Messages[0].Text, last.State.Messages[1].Text}, "Mine is hunter2.", "")
	})
	r.as(t, "a history is repaired or refused", func(u hookUser) {
		u.rules("a", hookRule{"before_model", "", "messages", `[{"type":"system","content":"Be brief."},{"type":"tool","content":"orphan","tool_call_id":"x"},
			{"type":"human","content":"Hi."},{"type":"ai","content":"","tool_calls":[{"id":"y","name":"echo","args":{}}]}]`})
		u.must(saying("Go."), done)
		u.has(u.request().System, "Be brief.")
		u.has(u.request().Last().Text, "interrupted")
		u.lacks(textsOf(u.request()), "orphan")
		for history, want := range map[string]string{
			`[]`: "no message to answer", `[{"type":"robot","content":"Hi."}]`: "messages[0] has a type",
			`[{"type":"human","content":"Hi.","tool_calls":[{"id":"y","name":"echo","args":{}}]}]`: "its type is not ai",
			`[{"type":"ai","content":"","tool_calls":[{"id":"y","name":"no good","args":{}}]}]`:    "malformed name",
		} {
			u.rules("a", hookRule{"before_model", "", "messages", history})
			_, err := u.run(saying("Go."))
			u.has(err, "the before_model hook of the plugin test.a returned an invalid history", want)
		}
	})
	r.as(t, "a hook that loops or refuses", func(u hookUser) {
		u.rules("b", hookRule{"before_model", "Loop.", "loop", ""})
		_, err := u.run(saying("Loop."))
		if u.has(err, "the before_model hook of the plugin test.b timed out"); !errors.As(err, new(*hooks.Failure)) {
			u.Errorf("got a %T", err)
		}
		u.rules("b", hookRule{"before_model", "", "refuse", "Take the password out."})
		_, err = u.run(saying("Go."))
		u.has(err, "test.b refused: Take the password out.")
		stored, _ := u.Store.Runs(u.Context(), u.key.UserID, u.key.ThreadID)
		failures, _ := json.Marshal(stored)
		u.has(string(failures), "HookError", "The run was stopped, as the before_model hook of the plugin test.b refused: Take the password out.\"")
		u.lacks(u.logged(), "the password")
		u.rules("b")
		u.must(saying("Go."), done)
	})
	r.as(t, "context keeps its place", func(u hookUser) {
		extends := func(before int) {
			requests := u.model.Requests()[before:]
			for i := 1; i < len(requests); i++ {
				earlier, later := textsOf(requests[i-1]), textsOf(requests[i])
				u.same(later[:len(earlier)], earlier...)
			}
		}
		u.rules("a", hookRule{"before_model", "", "context", "Steady."})
		before := len(u.model.Requests())
		u.must(saying("One."), echo, done)
		u.must(saying("Two."), done)
		u.same(textsOf(u.request()), "Steady.", "One.", "", "hi", "Done.", "Two.")
		extends(before)

		u.rules("a", hookRule{"before_model", "", "context", "At COUNT."})
		before = len(u.model.Requests())
		u.must(saying("Three."), echo, done)
		u.same(textsOf(u.request())[6:], "At 7.", "Three.", "", "hi", "At 9.")
		extends(before)

		u.rules("a")
		u.must(saying("Four."), done)
		u.lacks(textsOf(u.request()), "At ")
		u.lacks(textsOf(u.request()), "Steady.")
	})
	r.as(t, "every ending", func(u hookUser) {
		u.options.Subagents = true
		u.rules("a", hookRule{"after_run", "", "fail", ""})
		u.rules("b", hookRule{"before_tool", "echo", "ask", "Really?"})
		ends := func(want string) {
			u.Helper()
			u.await("after_run has "+want, func() bool {
				return slices.ContainsFunc(u.seen("b", "after_run"), func(seen string) bool { return strings.HasPrefix(seen, want) })
			})
		}
		counted := func(r modeltest.Reply) modeltest.Reply {
			r.InputTokens, r.OutputTokens = 100, 10
			return r
		}
		u.must(saying("One."), counted(modeltest.CallTool("task", `{"prompt":"Look.","subagent_type":"general-purpose"}`)), counted(modeltest.Say("Seen.")), counted(done))
		ends("success 330 human:One.|ai:|tool:Task Succeeded. Result: Seen.|ai:Done.|")
		u.must(saying("Two."), counted(echo))
		ends("interrupted 110 human:Two.|ai:|")
		u.key.ThreadID = "second"
		u.must(saying("Three."), modeltest.Reply{Status: 401})
		ends("error 0 human:Three.|")

		u.model.Push(modeltest.Reply{Text: "Well, ", Hold: make(chan struct{})})
		in := saying("Four.")
		in.Principal.UserID, in.ThreadID = u.key.UserID, u.key.ThreadID
		for event := range u.Stream(u.Context(), u.options, in) {
			if event.Kind == agent.EventDelta {
				break
			}
		}
		ends("interrupted 0 human:Four.|")
		u.has(u.logged(), `msg="plugin call failed" plugin=test.a hook=run`)
	})
	r.as(t, "the reply does not wait for the end", func(u hookUser) {
		hold := make(chan struct{})
		u.rules("a", hookRule{"after_run", "", "model", "Rate it."})
		u.must(saying("One."), done, modeltest.Reply{Text: "Good.", Hold: hold})
		u.await("the hook is under way", func() bool { return u.request().Last().Text == "Rate it." })
		close(hold)
		u.Close() // which does wait
		u.open(u.T)
		u.has(u.seen("a", "after_run"), "human:One.")
	})
	r.as(t, "runs and hooks that start each other", func(u hookUser) {
		u.StartJobs(func(string) runs.Translate {
			return func(string, func(string, any)) func(agent.Event) { return func(agent.Event) {} }
		})
		u.model.Respond(func(modeltest.Request) modeltest.Reply { return done })
		u.rules("a", hookRule{"after_run", "", "run", "Again."})
		before := len(u.model.Requests())
		u.must(saying("Go."))
		u.await("the chain ends", func() bool {
			return strings.Contains(u.logged(), "a chain of runs that plugins start is over the limit")
		})
		if got := len(u.model.Requests()) - before; got != 1+hostfuncs.MaxDepth {
			u.Errorf("there were %d runs", got)
		}
	})
}

func TestHooksKeepSignedReasoningValid(t *testing.T) {
	model := modeltest.New(t, modeltest.Anthropic)
	entry := strings.Replace(model.YAML("default"), "}", ", supports_thinking: true, thinking: {type: enabled}}", 1)
	newHookRig(t, model, "models: ["+entry+"]\nmemory: {enabled: false}\nplugins:"+hookRecord("a", "grant: {"+allHooks+"}")+hookRecord("b", "grant: {"+allHooks+"}")).open(t).
		as(t, "ann", func(u hookUser) {
			u.options.Thinking = true
			u.rules("a", hookRule{"before_model", "", "context", "At COUNT."})
			u.rules("b", hookRule{"before_model", "hunter2", "replace", "[gone]"})
			call := modeltest.CallTool("echo", `{"text":"<hi>"}`)
			call.Reasoning = "Let me see."
			u.must(saying("Mine is hunter2."), call, call, modeltest.Say("Done."))
			// The server refuses a request whose signatures or order are wrong.
			if request := u.request(); !request.Thinking || strings.Count(string(request.Body), modeltest.Sign("Let me see.")) != 2 {
				u.Errorf("the reasoning was lost: %s", request.Body)
			}
		})
}

func TestTitlesSummariesAndMemoryPassTheHooks(t *testing.T) {
	model := modeltest.New(t, modeltest.Chat)
	model.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Say("{}") })
	newHookRig(t, model, "models: [MODEL]\ntitle: {model_name: default}\nplugins:"+hookRecord("a", "grant: {"+allHooks+"}")).open(t).as(t, "ann", func(u hookUser) {
		u.rules("a", hookRule{"before_model", "hunter2", "replace", "[gone]"})
		u.must(saying("Mine is hunter2."))
		if _, _, err := u.Compact(u.Context(), u.key, AgentOptions{}); err != nil {
			u.Fatal(err)
		}
		u.Memory.Close(context.Background())
		for _, request := range u.model.Requests() {
			u.has(textsOf(request), "Mine is [gone].")
			u.lacks(string(request.Body), "hunter2")
		}
		u.same([]string{fmt.Sprint(len(u.model.Requests()))}, "4")
	})
}
