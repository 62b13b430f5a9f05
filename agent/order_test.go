package agent_test

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// ledger has tools that note when they run. "read" waits for one other read, so two must overlap.
type ledger struct {
	mu   sync.Mutex
	ran  []string
	meet chan struct{}
}

func (l *ledger) tools() []agent.Tool {
	l.meet = make(chan struct{})
	note := func(ctx context.Context, call agent.Call) (agent.Result, error) {
		if call.Name == "read" {
			select {
			case l.meet <- struct{}{}:
			case <-l.meet:
			case <-ctx.Done():
			}
		}
		runtime.Gosched()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.ran = append(l.ran, call.Name)
		return agent.Result{}, nil
	}
	return []agent.Tool{{Name: "read", Run: note}, {Name: "write", Ordered: true, Run: note}, {Name: "append", Ordered: true, Run: note}}
}

func TestOrderedCallsKeepTheirPlaceAndReadsStillOverlap(t *testing.T) {
	const calls = "read read write append read read write"
	for range 20 {
		var l ledger
		f := at.New(t, at.Calls(strings.Fields(calls)...), modeltest.Say("done"))
		f.Tools = l.tools()
		f.Say("go")
		at.Equal(t, strings.Join(l.ran, " "), calls)
	}
}

func TestACallDoesNotOvertakeOneThatWaitsForAPerson(t *testing.T) {
	var l ledger
	f := at.New(t, at.Calls("write", "append", "write"), modeltest.Say("done"))
	f.Tools = l.tools()
	f.Middleware = []agent.Middleware{{WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		if call.Name == "write" {
			if _, err := call.Run.Suspend(call.ID, "Write?"); err != nil {
				return agent.Result{}, err
			}
		}
		return next(ctx, call)
	}}}
	asked := f.Say("go").Interrupts
	at.Equal(t, []any{len(asked), l.ran}, "[2 []]")

	f.Run(agent.Input{Resume: []byte(`{"` + asked[1].ID + `":true}`)})
	at.Equal(t, l.ran, "[]")
	f.Run(agent.Input{Resume: []byte(`true`)})
	at.Equal(t, l.ran, "[write append write]")
}

func TestHooksAndToolsSeeArgumentsInTheSchemasTypes(t *testing.T) {
	f := at.New(t, at.Calls(`read {"start_line":"2","all":"true"}`), modeltest.Say("done"))
	var seen []string
	note := func(call agent.Call) { seen = append(seen, string(call.Args)) }
	f.Tools = []agent.Tool{{
		Name: "read", Schema: []byte(`{"type":"object","properties":{"start_line":{"type":"integer"},"all":{"type":"boolean"}}}`),
		Run: func(_ context.Context, call agent.Call) (agent.Result, error) { note(call); return agent.Result{}, nil },
	}}
	f.Middleware = []agent.Middleware{{WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		note(call)
		return next(ctx, call)
	}}}
	f.Say("go")
	at.Equal(t, seen, `[{"start_line":2,"all":true} {"start_line":2,"all":true}]`)
}
