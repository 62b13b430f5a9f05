package middleware_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestTheSameCallIsWarnedOfAtThreeAndStoppedAtFive(t *testing.T) {
	for _, protocol := range modeltest.Protocols {
		t.Run(string(protocol), func(t *testing.T) {
			a, b := at.Calls(`ping {"x":1,"y":2}`), at.Calls(`ping {"y":2, "x":1}`)
			f := at.Speaking(t, protocol, a, b, a, b, a, modeltest.Say("I found nothing."), a, modeltest.Say("next"))
			ping, calls := at.Counter("ping")
			f.Tools, f.Middleware = []agent.Tool{ping}, middleware.Standard(middleware.Options{})
			const round = "ai[ping] tool:ping "
			at.Equal(t, at.Outline(f.Say("go").State.Messages), "human:go "+round+round+round+"human(loop_warning) "+round+
				"ai:I found nothing.\n\n[Stopped: the same call was made 5 times.]")
			at.Equal(t, calls.Load(), 4)
			f.Say("once more") // a new turn starts a new count
			at.Equal(t, calls.Load(), 5)
		})
	}
}

func TestAModelThatWillNotStopIsStoppedAnyway(t *testing.T) {
	for _, last := range []modeltest.Reply{at.Calls("ping"), {Status: 500}} {
		o := middleware.Options{LoopDetection: middleware.LoopDetectionOptions{HardLimit: 2}}
		f := standard(t, o, at.Calls("ping"), at.Calls("ping"), last)
		at.Equal(t, at.Outline(f.Say("go").State.Messages), "human:go ai[ping] tool:ping ai:[Stopped: the same call was made 2 times.]")
		at.Contains(t, string(f.LastRequest().Body), `"tool_choice":"none"`)
	}
}

func TestWhatCountsAsTheSameCall(t *testing.T) {
	for name, c := range map[string]struct {
		calls  []string
		warned bool
	}{
		"reads of nearby lines":   {[]string{`read_file {"path":"a"}`, `read_file {"path":"a","start_line":200,"description":"again"}`}, true},
		"reads of distant lines":  {[]string{`read_file {"path":"a"}`, `read_file {"path":"a","start_line":201}`}, false},
		"writes of other content": {[]string{`write_file {"path":"a","content":"1"}`, `write_file {"path":"a","content":"2"}`}, false},
		"large ids":               {[]string{`ping {"id":9007199254740993}`, `ping {"id":9007199254740992}`}, false},
		"outside the window":      {[]string{"ping", "a", "b", "ping"}, false},
		"one tool too often":      {[]string{`ping {"n":1}`, `ping {"n":2}`, `ping {"n":3}`}, true},
	} {
		f := standard(t, middleware.Options{LoopDetection: middleware.LoopDetectionOptions{WarnThreshold: 2, WindowSize: 3, ToolFreqWarn: 3}})
		for _, call := range c.calls {
			f.Server.Push(at.Calls(call))
		}
		f.Server.Push(modeltest.Say("done"))
		if got := at.Outline(f.Say("go").State.Messages); strings.Contains(got, "loop_warning") != c.warned {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestOneToolIsStoppedAtFiftyCalls(t *testing.T) {
	f := standard(t, middleware.Options{})
	f.Server.Respond(func(r modeltest.Request) modeltest.Reply {
		return at.Calls(fmt.Sprintf(`ping {"n":%d}`, len(r.Messages)))
	})
	outline := at.Outline(f.Say("go").State.Messages)
	before, after, _ := strings.Cut(outline, "loop_warning")
	at.Equal(t, []int{strings.Count(before, "tool:"), strings.Count(after, "tool:")}, "[30 19]")
	at.Contains(t, after, "[Stopped: ping was called 50 times.]")
}

func TestFiveTasksWithALimitOfThree(t *testing.T) {
	five := func(round int) modeltest.Reply {
		return at.Calls(slices.Repeat([]string{fmt.Sprintf(`task {"round":%d}`, round)}, 5)...)
	}
	f := standard(t, middleware.Options{Subagents: true, SubagentLimit: middleware.SubagentLimitOptions{PerRun: 4}}, five(1), five(2), modeltest.Say("done"))
	f.Tools = []agent.Tool{answering("task", "ok")}
	const asked = " ai[task][task][task][task][task] "
	at.Equal(t, at.Outline(f.Say("go").State.Messages), "human:go"+asked+"tool:ok tool:ok tool:ok tool! tool!"+asked+"tool:ok tool! tool! tool! tool! ai:done")
}

func TestAClarificationEndsTheRunAndNothingBesideItRuns(t *testing.T) {
	for _, protocol := range modeltest.Protocols {
		t.Run(string(protocol), func(t *testing.T) {
			f := at.Speaking(t, protocol,
				at.Calls(`write_file {"path":"a"}`, `ask_clarification {"clarification_type":"suggestion"}`),
				at.Calls(`write_file {"path":"a"}`, `ask_clarification {"question":"Which?","clarification_type":"approach_choice","context":"Two fit.","options":["A","B"],"fields":[{"name":"size"}]}`),
				modeltest.Say("A it is."))
			write, writes := at.Counter("write_file")
			f.Tools, f.Middleware = []agent.Tool{write}, middleware.Standard(middleware.Options{})
			end := f.Say("go")
			at.Equal(t, at.Outline(end.State.Messages), "human:go ai[ask_clarification] tool! ai[ask_clarification] tool:Two fit.\n\nWhich?\n\n1. A\n2. B\n- size")
			at.Equal(t, []any{writes.Load(), end.Next, end.Interrupts}, "[0  []]")
			f.Say("A")
			at.Equal(t, f.Streamed(), "A it is.")
		})
	}
}

func TestAToolsErrorOrPanicBecomesAShortResult(t *testing.T) {
	f := standard(t, middleware.Options{}, at.Calls("fails", "panics"), modeltest.Say("sorry"))
	f.Tools = []agent.Tool{
		{Name: "fails", Run: func(context.Context, agent.Call) (agent.Result, error) {
			return agent.Result{}, errors.New(strings.Repeat("错", 900))
		}},
		{Name: "panics", Run: func(context.Context, agent.Call) (agent.Result, error) { panic("on purpose") }},
	}
	m := f.Say("go").State.Messages
	at.Equal(t, at.Outline(m), "human:go ai[fails][panics] tool! tool! ai:sorry")
	at.Equal(t, m[2].Text, `Error: tool "fails" failed: `+strings.Repeat("错", 500))
	at.Contains(t, m[3].Text, "on purpose")
}

func TestAToolCanSuspendThroughTheWholeChain(t *testing.T) {
	f := standard(t, middleware.Options{DataDir: t.TempDir()}, at.Calls("ask"), modeltest.Say("done"))
	f.Tools = []agent.Tool{{Name: "ask", Run: func(_ context.Context, call agent.Call) (agent.Result, error) {
		answer, err := call.Run.Suspend(call.ID, "Sure?")
		return agent.Result{Text: string(answer)}, err
	}}}
	at.Equal(t, len(f.Say("go").Interrupts), 1)
	at.Equal(t, at.Outline(f.Run(agent.Input{Resume: []byte("true")}).State.Messages), "human:go ai[ask] tool:true ai:done")
}

func TestGuardrails(t *testing.T) {
	broken := func(context.Context, middleware.GuardrailRequest) (middleware.Decision, error) {
		return middleware.Decision{Allow: true}, errors.New("no policy server")
	}
	byCaller := func(_ context.Context, r middleware.GuardrailRequest) (middleware.Decision, error) {
		return middleware.Decision{Reason: fmt.Sprintf("%s/%s/%s/%d", r.Principal.UserID, r.ThreadID, r.Args, len(r.State.Messages))}, nil
	}
	for name, c := range map[string]struct {
		options middleware.GuardrailOptions
		want    string
	}{
		"no lists":      {middleware.GuardrailOptions{Check: middleware.Allowlist(nil, nil)}, "ran"},
		"allowed":       {middleware.GuardrailOptions{Check: middleware.Allowlist([]string{"act"}, nil)}, "ran"},
		"empty list":    {middleware.GuardrailOptions{Check: middleware.Allowlist([]string{}, nil)}, `"act" is not allowed`},
		"on both lists": {middleware.GuardrailOptions{Check: middleware.Allowlist([]string{"act"}, []string{"act"})}, `"act" is not allowed`},
		"fails closed":  {middleware.GuardrailOptions{Check: broken}, "could not check"},
		"fails open":    {middleware.GuardrailOptions{Check: broken, FailOpen: true}, "ran"},
		"custom":        {middleware.GuardrailOptions{Check: byCaller}, "owner/thread/{}/2"},
	} {
		t.Run(name, func(t *testing.T) {
			f := standard(t, middleware.Options{Guardrail: c.options}, at.Calls("act"), modeltest.Say("done"))
			f.Tools = []agent.Tool{answering("act", "ran")}
			f.Say("go")
			at.Contains(t, f.LastRequest().Last().Text, c.want)
			at.Equal(t, strings.Contains(f.Log(), "audit=denial tool=act"), c.want != "ran")
		})
	}
}

// The tool named bash here only answers: no command is ever run.
func TestTheShellAuditBlocksWarnsAndLogs(t *testing.T) {
	f := standard(t, middleware.Options{}, at.Calls(`bash {"command":"ls"}`, `bash {"command":"sudo ls"}`, `bash {"command":"mkfs.ext4 disk"}`,
		`bash {"command":"ls","Command":"mkfs disk"}`, `bash {"command":["ls"]}`), modeltest.Say("done"))
	bash, calls := at.Counter("bash")
	f.Tools = []agent.Tool{bash}
	m := f.Say("go").State.Messages
	at.Equal(t, at.Outline(m[2:]), "tool:bash tool:bash\n\nWarning: this command is risky, because it runs as another user. tool! tool! tool! ai:done")
	at.Equal(t, calls.Load(), 2)
	at.Contains(t, f.Log(), "verdict=pass", `verdict=warn reason="it runs as another user"`, `verdict=block reason="it formats a disk"`)
	at.Equal(t, strings.Count(f.Log(), "audit=denial tool=bash"), 3)
}

func TestADeferredToolIsOnlyANameUntilItIsFound(t *testing.T) {
	f := standard(t, middleware.Options{ToolSearch: true}, at.Calls("mail_send"), at.Calls(`tool_search {"query":"send"}`), at.Calls("mail_send"),
		modeltest.Say("sent"), modeltest.Say("still there"))
	for _, name := range []string{"mail_send", "mail_read"} {
		tool := answering(name, "ran")
		tool.Deferred = true
		f.Tools = append(f.Tools, tool)
	}
	m := f.Say("go").State.Messages
	first := f.Server.Requests()[0]
	at.Equal(t, first.Tools, "[ping ask_clarification tool_search]")
	at.Contains(t, string(first.Body), "mail_send, mail_read")
	at.Contains(t, m[2].Text, "select:mail_send")
	at.Equal(t, m[6].Text, "ran")
	f.Say("and now?")
	at.Equal(t, f.LastRequest().Tools, "[ping mail_send ask_clarification tool_search]")
}
