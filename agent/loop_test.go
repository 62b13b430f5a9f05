package agent_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func tool(name string, run agent.ToolFunc) agent.Tool { return agent.Tool{Name: name, Run: run} }

func TestATurnAlternatesModelAndTools(t *testing.T) {
	f := at.New(t, at.Calls(`add {"a":1,"b":2}`), modeltest.Say("It is 3."))
	f.Tools = []agent.Tool{agent.NewTool("add", "Adds.", func(_ context.Context, _ agent.Call, args struct {
		A int `json:"a"`
		B int `json:"b"`
	}) (agent.Result, error) {
		return agent.Result{Text: fmt.Sprint(args.A + args.B)}, nil
	})}
	end := f.Say("sum")
	at.Equal(t, at.Outline(end.State.Messages), "human:sum ai[add] tool:3 ai:It is 3.")
	at.Equal(t, f.Stored(), end)
	at.Equal(t, f.Streamed(), "It is 3.")

	var steps []string
	var usage agent.Usage
	for _, e := range f.Events {
		switch e.Kind {
		case agent.EventCheckpoint:
			steps = append(steps, fmt.Sprintf("%s>%s+%d=%d", e.Node, e.Checkpoint.Next, len(e.Update.Messages), len(e.Checkpoint.State.Messages)))
		case agent.EventDelta:
			usage = usage.Add(e.Delta.Usage)
			if e.Delta.Text != "" {
				at.Equal(t, e.Delta.MessageID, end.State.Messages[3].ID)
			}
		}
	}
	at.Equal(t, steps, "[start>model+1=1 model>tools+1=2 tools>model+1=3 model>+1=4]")
	if want := end.State.Messages[1].Usage.Add(end.State.Messages[3].Usage); usage != want || usage.TotalTokens == 0 {
		t.Errorf("the deltas' usage is %v, want %v", usage, want)
	}
}

func TestTheCallsOfOneReplyRunAtOnceAndAreStoredInOrder(t *testing.T) {
	f := at.New(t, at.Calls("first", "second"), modeltest.Say("done"))
	secondReported := make(chan struct{})
	second, _ := at.Counter("second")
	f.Tools = []agent.Tool{second, tool("first", func(_ context.Context, call agent.Call) (agent.Result, error) {
		<-secondReported
		return agent.Result{Text: "first"}, call.Run.Update(agent.Update{Messages: []agent.Message{agent.Human("aside")}})
	})}
	end, err := f.Agent().Run(t.Context(), at.Ask("go"), func(e agent.Event) {
		if e.Kind == agent.EventMessage && e.Message.Name == "second" {
			close(secondReported)
		}
	})
	at.Equal(t, err, nil)
	at.Equal(t, at.Outline(end.State.Messages), "human:go ai[first][second] tool:first tool:second human:aside ai:done")
}

func TestAMalformedCallRunsNothingAndTheNextRequestIsValid(t *testing.T) {
	for _, protocol := range modeltest.Protocols {
		t.Run(string(protocol), func(t *testing.T) {
			f := at.Speaking(t, protocol, at.Calls(`save {"path": "a`, `save [1]`, `missing`, `bad.name`), modeltest.Say("sorry"), modeltest.Say("bye"))
			save, calls := at.Counter("save")
			f.Tools = []agent.Tool{save}
			f.Say("go")
			end := f.Say("again")
			at.Equal(t, at.Outline(end.State.Messages), "human:go ai[save][save][missing][invalid_tool] tool! tool! tool! tool! ai:sorry human:again ai:bye")
			at.Equal(t, end.State.Messages[1].ToolCalls[0].Invalid.Args, `{"path": "a`)
			at.Equal(t, calls.Load(), 0)
		})
	}
}

func TestRepeatedCallIDsAreMadeUnique(t *testing.T) {
	same := modeltest.Call{ID: "call_0", Name: "ping", Args: "{}"}
	f := at.New(t, modeltest.Reply{Calls: []modeltest.Call{same}}, modeltest.Say("one"), modeltest.Reply{Calls: []modeltest.Call{same}}, modeltest.Say("two"))
	ping, _ := at.Counter("ping")
	f.Tools = []agent.Tool{ping}
	f.Say("a")
	m := f.Say("b").State.Messages
	if m[1].ToolCalls[0].ID != "call_0" || m[5].ToolCalls[0].ID == "call_0" || m[6].ToolCallID != m[5].ToolCalls[0].ID {
		t.Errorf("calls %v and %v, the second answered as %s", m[1].ToolCalls, m[5].ToolCalls, m[6].ToolCallID)
	}
}

func TestCancellingASlowToolLeavesAPlaceholderAndTheNextTurnWorks(t *testing.T) {
	for name, heedsContext := range map[string]bool{"heeds its context": true, "ignores it": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := at.New(t, at.Calls("slow", "quick"), modeltest.Say("on"))
			ctx, cancel := context.WithCancel(t.Context())
			release, late := make(chan struct{}), make(chan error, 1)
			quick, _ := at.Counter("quick")
			f.Tools = []agent.Tool{quick, tool("slow", func(ctx context.Context, call agent.Call) (agent.Result, error) {
				cancel()
				if !heedsContext {
					<-release
					late <- call.Run.Update(agent.Update{Title: "late"})
				}
				return agent.Result{}, ctx.Err()
			})}
			_, err := f.Try(ctx, at.Ask("go"))
			at.Equal(t, err, context.Canceled)
			close(release)
			if !heedsContext {
				at.Equal(t, <-late, "the run has ended")
			}
			at.Equal(t, at.Outline(f.Say("go on").State.Messages), "human:go ai[slow][quick] tool:quick tool! human:go on ai:on")
			at.Contains(t, f.LastRequest().Messages[2].Text, "interrupted")
		})
	}
}

func TestTheRecursionLimitEndsARunWithEveryCallAnswered(t *testing.T) {
	f := at.New(t, at.Calls("ping"), at.Calls("ping"))
	ping, _ := at.Counter("ping")
	f.Tools = []agent.Tool{ping}
	in := at.Ask("go")
	in.RecursionLimit = 3
	end, err := f.Try(t.Context(), in)
	at.Equal(t, errors.Is(err, agent.ErrRecursionLimit), true)
	at.Equal(t, at.Outline(end.State.Messages), "human:go ai[ping] tool:ping ai[ping] tool!")
}

func TestAPanicFailsOnlyItsRun(t *testing.T) {
	hook := func(context.Context, *agent.Run) error { panic("on purpose") }
	for name, m := range map[string]agent.Middleware{
		"BeforeRun": {BeforeRun: hook}, "BeforeModel": {BeforeModel: hook}, "AfterRun": {AfterRun: hook},
		"AfterModel": {AfterModel: func(context.Context, *agent.Run, *agent.Message) error { panic("on purpose") }},
		"WrapModel": {WrapModel: func(context.Context, *agent.Run, agent.Request, agent.ModelFunc) (agent.Message, error) {
			panic("on purpose")
		}},
		"WrapTool": {WrapTool: func(context.Context, agent.Call, agent.ToolFunc) (agent.Result, error) { panic("on purpose") }},
		"tool":     {Tools: []agent.Tool{tool("ping", func(context.Context, agent.Call) (agent.Result, error) { panic("on purpose") })}},
	} {
		t.Run(name, func(t *testing.T) {
			f := at.New(t, at.Calls("ping"))
			f.Server.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Say("fine") })
			f.Middleware = []agent.Middleware{m}
			_, err := f.Try(t.Context(), at.Ask("go"))
			at.Contains(t, fmt.Sprint(err), "panic: on purpose")
			f.Middleware = nil
			f.Say("again")
			at.Equal(t, f.Streamed(), "fine")
		})
	}
}

func TestAThreadHasOneRunAtATimeAndOneOwner(t *testing.T) {
	f := at.New(t, at.Calls("meddle"), modeltest.Say("theirs"), modeltest.Say("mine"))
	f.Tools = []agent.Tool{tool("meddle", func(ctx context.Context, call agent.Call) (agent.Result, error) {
		in := at.Ask("second")
		in.Principal, in.ThreadID = call.Run.Principal(), call.Run.Thread().ThreadID
		_, err := f.Agent().Run(ctx, in, nil)
		at.Equal(t, err, agent.ErrBusy)
		_, err = f.Threads.Update(ctx, at.Key, "", agent.Update{Title: "x"})
		at.Equal(t, err, agent.ErrBusy)
		at.Equal(t, f.Threads.Delete(ctx, at.Key), agent.ErrBusy)

		in.Principal = identity.Principal{UserID: "other"}
		theirs, err := f.Agent().Run(ctx, in, nil)
		at.Equal(t, at.Outline(theirs.State.Messages), "human:second ai:theirs")
		return agent.Result{}, err
	})}
	at.Equal(t, at.Outline(f.Say("first").State.Messages), "human:first ai[meddle] tool:(no output) ai:mine")
}

func TestWithoutThreadsRunsAreIndependent(t *testing.T) {
	f := at.New(t, modeltest.Say("one"), modeltest.Say("two"))
	f.Threads = nil
	f.Say("a")
	at.Equal(t, at.Outline(f.Say("b").State.Messages), "human:b ai:two")
}

func TestLeavingAStreamCancelsItsRunAndFreesTheThread(t *testing.T) {
	f := at.New(t, modeltest.Reply{Text: "never ends", Hold: make(chan struct{})}, modeltest.Reply{Status: 400, Error: "refused"})
	in := at.Ask("go")
	in.ThreadID = "t"
	for e, err := range f.Agent().Stream(t.Context(), in) {
		at.Equal(t, err, nil)
		if e.Kind == agent.EventDelta {
			break
		}
	}
	var last error
	for _, last = range f.Agent().Stream(t.Context(), in) {
	}
	at.Contains(t, fmt.Sprint(last), "HTTP 400")
}

func TestHooksRunInOrderAndErrStopEndsTheTurn(t *testing.T) {
	f := at.New(t, at.Calls("ping"), modeltest.Reply{Text: "more", Calls: at.Calls("ping").Calls})
	var mu sync.Mutex
	var trace []string
	step := func(word string) {
		mu.Lock()
		defer mu.Unlock()
		trace = append(trace, word)
	}
	for _, name := range []string{"a", "b"} {
		f.Middleware = append(f.Middleware, agent.Middleware{
			Name: name, Instructions: "Rule " + name + ".",
			BeforeRun: func(context.Context, *agent.Run) error { step("start" + name); return nil },
			AfterRun:  func(context.Context, *agent.Run) error { step("end" + name); return nil },
			WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
				step("<" + name)
				defer step(name + ">")
				return next(ctx, call)
			},
			AfterModel: func(_ context.Context, _ *agent.Run, reply *agent.Message) error {
				step("reply" + name)
				if reply.Text == "" {
					return nil
				}
				reply.Text += " [enough]"
				return agent.ErrStop
			},
		})
	}
	ping, _ := at.Counter("ping")
	f.Tools, f.Instructions = []agent.Tool{ping}, "Base."
	end := f.Say("go")
	at.Equal(t, strings.Join(trace, " "), "starta startb replya replyb <a <b b> a> replya enda endb")
	at.Equal(t, at.Outline(end.State.Messages), "human:go ai[ping] tool:ping ai[ping]:more [enough] tool!")
	at.Equal(t, f.Streamed(), "more [enough]")
	at.Equal(t, f.LastRequest().System, "Base.\n\nRule a.\n\nRule b.")
}

func TestRefusedInputStoresNothing(t *testing.T) {
	f := at.New(t)
	for name, c := range map[string]struct {
		in   agent.Input
		want error
	}{
		"no input":       {agent.Input{}, agent.ErrInvalidInput},
		"blank message":  {at.Ask(" \n"), agent.ErrInvalidInput},
		"no role":        {agent.Input{Messages: []agent.Message{{Text: "hi"}}}, agent.ErrInvalidInput},
		"idle resume":    {agent.Input{Resume: []byte("true")}, agent.ErrNotSuspended},
		"bad checkpoint": {agent.Input{From: "nope"}, agent.ErrNoCheckpoint},
		"reserved field": {agent.Input{Update: agent.Update{Fields: []agent.FieldUpdate{agent.Field[int]{Name: "title"}.Set(1)}}}, agent.ErrInvalidInput},
	} {
		if _, err := f.Try(t.Context(), c.in); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	at.Equal(t, f.Stored().ID, "")
}

func TestNewRefusesABadConfig(t *testing.T) {
	model := at.New(t).Model
	ping, _ := at.Counter("ping")
	spaced, _ := at.Counter("a b")
	for want, config := range map[string]agent.Config{
		"no model":        {},
		"a name is":       {Model: model, Tools: []agent.Tool{spaced}},
		"no Run function": {Model: model, Tools: []agent.Tool{{Name: "idle"}}},
		"not JSON":        {Model: model, Tools: []agent.Tool{{Name: "x", Run: ping.Run, Schema: []byte("{")}}},
		"two tools":       {Model: model, Tools: []agent.Tool{ping}, Middleware: []agent.Middleware{{Tools: []agent.Tool{ping}}}},
		"two middleware":  {Model: model, Middleware: []agent.Middleware{{Name: "a"}, {Name: "a"}}},
	} {
		_, err := agent.New(config)
		at.Contains(t, fmt.Sprint(err), want)
	}
}

func TestNewToolChecksItsArguments(t *testing.T) {
	search := agent.NewTool("search", "", func(_ context.Context, _ agent.Call, args struct {
		Query string `json:"query" jsonschema_description:"Words, in any order."`
		Sort  string `json:"sort,omitempty" jsonschema:"enum=new,enum=old"`
	}) (agent.Result, error) {
		return agent.Result{Text: "ran " + args.Query + args.Sort}, nil
	})
	at.Equal(t, string(search.Schema), `{"properties":{"query":{"type":"string","description":"Words, in any order."},"sort":{"type":"string","enum":["new","old"]}},"type":"object","required":["query"]}`)
	for args, want := range map[string]string{
		`{"query":"a","sort":null,"description":"extra"}`: "ran a",
		`{"sort":"new"}`:              "missing property 'query'",
		`{"query":1}`:                 "ran 1",
		`{"query":true}`:              "want string",
		`{"query":"a","sort":"best"}`: "must be one of",
	} {
		result, err := search.Run(t.Context(), agent.Call{ToolCall: agent.ToolCall{Args: []byte(args)}})
		at.Equal(t, err, nil)
		at.Contains(t, result.Text, want)
	}
}
