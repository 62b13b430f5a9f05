package agent_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// delegateTo returns a tool whose result is an outline of the other agent's conversation.
func delegateTo(other *at.Fixture) agent.Tool {
	return tool("ask", func(ctx context.Context, call agent.Call) (agent.Result, error) {
		last, err := call.Delegate(ctx, other.Agent(), "work", 0, nil)
		return agent.Result{Text: "<" + at.Outline(last.State.Messages) + ">"}, err
	})
}

func TestADelegateActsForTheSameCallerAndLeavesTheThreadAlone(t *testing.T) {
	project := agent.Field[string]{Name: "project"}
	f, other := at.New(t, at.Calls("ask"), modeltest.Say("done")), at.New(t, at.Calls("who"), modeltest.Say("report"))
	other.Threads = f.Threads
	other.Tools = []agent.Tool{tool("who", func(_ context.Context, call agent.Call) (agent.Result, error) {
		name, _ := project.Get(call.Run.State())
		return agent.Result{Text: fmt.Sprint(call.Run.Thread(), name)}, call.Run.Update(agent.Update{Fields: []agent.FieldUpdate{project.Set("changed")}})
	})}
	f.Tools = []agent.Tool{delegateTo(other)}
	in := at.Ask("go")
	in.Update.Fields = []agent.FieldUpdate{project.Set("tea")}
	f.Run(in)

	state := f.Stored().State
	name, _ := project.Get(state)
	at.Equal(t, at.Outline(state.Messages), "human:go ai[ask] tool:<human:work ai[who] tool:{owner thread}tea ai:report> ai:done")
	at.Equal(t, []string{name, f.Streamed()}, "[tea done]")
}

func TestEachOfADelegatesQuestionsIsPutToThePerson(t *testing.T) {
	f := at.New(t, at.Calls("ask"), modeltest.Say("done"))
	other := at.New(t, at.Calls("look", "pay", "pay"), at.Calls("sign"), at.Calls("sign"), modeltest.Say("report"))
	pay, paid := at.Counter("pay")
	look, looked := at.Counter("look")
	other.Middleware = []agent.Middleware{approval("owner")}
	other.Tools = []agent.Tool{pay, look, tool("sign", func(_ context.Context, call agent.Call) (agent.Result, error) {
		answer, err := call.Run.Suspend("name", "Whose name?")
		return agent.Result{Text: string(answer)}, err
	})}
	f.Tools = []agent.Tool{delegateTo(other)}

	f.Say("go")
	at.Equal(t, len(f.Run(agent.Input{}).Interrupts), 2)
	for i, answer := range []string{"true", "false", "1", "2"} {
		f.Threads = agent.NewThreads(f.Store)
		at.Equal(t, len(f.Stored().Interrupts), max(2-i, 1))
		f.Run(resume(answer))
	}
	at.Equal(t, f.Stored().State.Messages[2].Text, "<human:work ai[look][pay][pay] tool:look tool:pay tool:declined ai[sign] tool:1 ai[sign] tool:2 ai:report>")
	at.Equal(t, []int32{paid.Load(), looked.Load()}, "[1 1]")
}
