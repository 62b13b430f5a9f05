package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// approval asks before each call of the tool named pay.
func approval(name string) agent.Middleware {
	return agent.Middleware{Name: name, WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		if call.Name != "pay" {
			return next(ctx, call)
		}
		answer, err := call.Run.Suspend(name+call.ID, map[string]any{"asks": name, "args": call.Args})
		if err != nil {
			return agent.Result{}, fmt.Errorf("wrapped: %w", err)
		}
		if string(answer) != "true" {
			return agent.Result{Text: "declined"}, nil
		}
		return next(ctx, call)
	}}
}

func resume(answer string) agent.Input { return agent.Input{Resume: json.RawMessage(answer)} }

func TestASuspendedRunResumesAfterARestartWithoutRepeatingATool(t *testing.T) {
	f := at.New(t, at.Calls(`pay {"sum":5}`, "look"), modeltest.Say("paid"))
	pay, paid := at.Counter("pay")
	look, looked := at.Counter("look")
	f.Tools, f.Middleware = []agent.Tool{pay, look}, []agent.Middleware{approval("owner"), approval("finance")}

	f.Say("go")
	for _, asker := range []string{"owner", "finance"} {
		f.Threads = agent.NewThreads(f.Store)
		waiting := f.Stored()
		at.Equal(t, fmt.Sprintf("%s %d %s", waiting.Next, len(waiting.Interrupts), waiting.Interrupts[0].Value), `tools 1 {"args":{"sum":5},"asks":"`+asker+`"}`)
		at.Equal(t, paid.Load(), 0)
		f.Run(resume("true"))
	}
	at.Equal(t, at.Outline(f.Stored().State.Messages), "human:go ai[pay][look] tool:look tool:pay ai:paid")
	at.Equal(t, []int32{paid.Load(), looked.Load()}, "[1 1]")
	_, err := f.Try(t.Context(), resume("true"))
	at.Equal(t, err, agent.ErrNotSuspended)
}

func TestOneAnswerNeverApprovesTwoQuestions(t *testing.T) {
	f := at.New(t, at.Calls("pay", "pay", "pay"), modeltest.Say("done"))
	pay, paid := at.Counter("pay")
	f.Tools, f.Middleware = []agent.Tool{pay}, []agent.Middleware{approval("owner")}
	at.Equal(t, len(f.Say("go").Interrupts), 3)
	left := f.Run(resume("true")).Interrupts
	at.Equal(t, []int{len(left), int(paid.Load())}, "[2 1]")
	end := f.Run(resume(fmt.Sprintf(`{%q:false,%q:true}`, left[0].ID, left[1].ID)))
	at.Equal(t, at.Outline(end.State.Messages), "human:go ai[pay][pay][pay] tool:pay tool:declined tool:pay ai:done")
}

func TestANewMessageGivesUpASuspendedTurn(t *testing.T) {
	f := at.New(t, at.Calls("pay"), modeltest.Say("fine"))
	pay, paid := at.Counter("pay")
	f.Tools, f.Middleware = []agent.Tool{pay}, []agent.Middleware{approval("owner")}
	f.Say("go")
	end := f.Say("never mind")
	at.Equal(t, at.Outline(end.State.Messages), "human:go ai[pay] tool! human:never mind ai:fine")
	at.Equal(t, []int{len(end.Interrupts), int(paid.Load())}, "[0 0]")
}

func TestASuspendedCallCanBeEditedBeforeItIsApproved(t *testing.T) {
	f := at.New(t, at.Calls(`pay {"sum":500}`), modeltest.Say("done"))
	f.Middleware = []agent.Middleware{approval("owner")}
	f.Tools = []agent.Tool{tool("pay", func(_ context.Context, call agent.Call) (agent.Result, error) {
		return agent.Result{Text: string(call.Args)}, nil
	})}
	reply := f.Say("go").State.Messages[1]
	reply.ToolCalls = []agent.ToolCall{{ID: reply.ToolCalls[0].ID, Name: "pay", Args: []byte(`{"sum":5}`)}}
	edited, err := f.Threads.Update(t.Context(), at.Key, "", agent.Update{Messages: []agent.Message{reply}})
	at.Equal(t, []any{err, len(edited.Interrupts)}, "[<nil> 1]")
	in := resume("true")
	in.Messages = []agent.Message{agent.Human("less")}
	at.Equal(t, at.Outline(f.Run(in).State.Messages), `human:go ai[pay] tool:{"sum":5} human:less ai:done`)
}

func TestEveryHookCanSuspendAndTheModelIsAskedOnce(t *testing.T) {
	ask := func(_ context.Context, run *agent.Run) error {
		answer, err := run.Suspend("title", "Which title?")
		if err != nil {
			return err
		}
		return run.Update(agent.Update{Title: string(answer)})
	}
	for name, m := range map[string]agent.Middleware{
		"BeforeRun": {BeforeRun: ask}, "BeforeModel": {BeforeModel: ask}, "AfterRun": {AfterRun: ask},
		"AfterModel": {AfterModel: func(ctx context.Context, run *agent.Run, _ *agent.Message) error { return ask(ctx, run) }},
	} {
		t.Run(name, func(t *testing.T) {
			f := at.New(t, modeltest.Say("hello"))
			f.Middleware = []agent.Middleware{m}
			at.Equal(t, len(f.Say("hi").Interrupts), 1)
			f.Run(resume("7"))
			end := f.Stored()
			at.Equal(t, []any{at.Outline(end.State.Messages), end.State.Title, end.Interrupts}, "[human:hi ai:hello 7 []]")
		})
	}
}

func TestARejectedResumeLeavesTheQuestionOpen(t *testing.T) {
	f := at.New(t, at.Calls("pay"))
	pay, _ := at.Counter("pay")
	f.Tools, f.Middleware = []agent.Tool{pay}, []agent.Middleware{approval("owner")}
	waiting := f.Say("go")
	denied := errors.New("not your role")
	f.Middleware = append(f.Middleware, agent.Middleware{BeforeRun: func(context.Context, *agent.Run) error { return denied }})
	_, err := f.Try(t.Context(), resume("true"))
	at.Equal(t, errors.Is(err, denied), true)
	at.Equal(t, f.Stored(), waiting)
}

func TestAToolStaysBehindAQuestionThatNothingAsksAgain(t *testing.T) {
	ask := func(_ context.Context, run *agent.Run) error {
		_, err := run.Suspend("go-on", "Go on?")
		return err
	}
	lenient := agent.Middleware{Name: "owner", WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		return next(ctx, call)
	}}
	for name, asker := range map[string]agent.Middleware{
		"WrapTool": approval("owner"), "BeforeRun": {BeforeRun: ask}, "BeforeModel": {BeforeModel: ask},
		"AfterModel": {AfterModel: func(ctx context.Context, run *agent.Run, _ *agent.Message) error { return ask(ctx, run) }},
	} {
		t.Run(name, func(t *testing.T) {
			f := at.New(t)
			f.Server.Respond(func(modeltest.Request) modeltest.Reply { return at.Calls("pay") })
			paid := 0
			f.Tools = []agent.Tool{tool("pay", func(context.Context, agent.Call) (agent.Result, error) {
				paid++
				return agent.Result{}, agent.ErrStop
			})}
			f.Middleware = []agent.Middleware{asker}
			question := f.Say("go").Interrupts

			f.Middleware = []agent.Middleware{lenient}
			for _, in := range []agent.Input{resume("false"), {}} {
				_, err := f.Try(t.Context(), in)
				at.Equal(t, []any{errors.Is(err, agent.ErrInvalidInput), paid, f.Stored().Interrupts}, []any{true, 0, question})
			}

			f.Middleware = []agent.Middleware{asker}
			at.Equal(t, []int{len(f.Run(resume("true")).Interrupts), paid}, "[0 1]")
		})
	}
}

func TestAQuestionAskedInOrAfterAToolDoesNotHoldItBack(t *testing.T) {
	f := at.New(t, at.Calls("draft"), modeltest.Say("done"))
	f.Tools = []agent.Tool{tool("draft", func(_ context.Context, call agent.Call) (agent.Result, error) {
		answer, err := call.Run.Suspend("to", "To whom?")
		return agent.Result{Text: string(answer)}, err
	})}
	f.Middleware = []agent.Middleware{{WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		result, err := next(ctx, call)
		if err == nil {
			_, err = call.Run.Suspend("review", result.Text)
		}
		return result, err
	}}}
	f.Say("go")
	f.Run(resume("7"))
	at.Equal(t, at.Outline(f.Run(resume("true")).State.Messages), "human:go ai[draft] tool:7 ai:done")
}
