package middleware_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// standard returns a fixture with the standard chain, and tools that answer with their names.
func standard(t *testing.T, o middleware.Options, replies ...modeltest.Reply) *at.Fixture {
	f := at.New(t, replies...)
	f.Middleware = middleware.Standard(o)
	ping, _ := at.Counter("ping")
	f.Tools = []agent.Tool{ping}
	return f
}

func answering(name, text string) agent.Tool {
	return agent.Tool{Name: name, Run: func(context.Context, agent.Call) (agent.Result, error) { return agent.Result{Text: text}, nil }}
}

func names(chain []agent.Middleware) string {
	var all []string
	for _, m := range chain {
		all = append(all, m.Name)
	}
	return strings.Join(all, " ")
}

func TestTheStandardChainHasItsEighteenInOrder(t *testing.T) {
	at.Equal(t, names(middleware.Standard(middleware.Options{})), "thread_data uploads sandbox dangling_tool_calls model_errors guardrail shell_audit tool_errors "+
		"summarization todo_list token_usage title memory view_image deferred_tools subagent_limit loop_detection clarification")
}

func TestOthersGoBesideAnyBuiltInButClarificationStaysLast(t *testing.T) {
	chain, _ := middleware.InsertAfter(middleware.Standard(middleware.Options{}), middleware.NameClarification, agent.Middleware{Name: "LATE"})
	chain, _ = middleware.InsertAfter(chain, middleware.NameThreadData, agent.Middleware{Name: "ROLES"})
	chain, _ = middleware.InsertBefore(chain, middleware.NameGuardrail, agent.Middleware{Name: "APPROVAL"})
	at.Contains(t, names(chain), "thread_data ROLES uploads", "APPROVAL guardrail", "LATE clarification")
	_, err := middleware.InsertBefore(chain, "guardrails")
	at.Contains(t, fmt.Sprint(err), `no middleware is named "guardrails"`, "shell_audit")
}

func TestSwitchesDecideWhatTheModelIsOffered(t *testing.T) {
	f := standard(t, middleware.Options{ToolSearch: true, Vision: true, NoTitle: true, NoTokenUsage: true}, modeltest.Say("a"), modeltest.Say("b"))
	at.Equal(t, f.Say("hi").State.Title, "")
	at.Equal(t, f.LastRequest().Tools, "[ping ask_clarification]")
	at.Equal(t, f.LastRequest().System, time.Now().Format("Today is Monday, 2 January 2006."))
	at.Lacks(t, f.Log(), "token usage")

	f.Middleware = middleware.Standard(middleware.Options{DataDir: t.TempDir(), PlanMode: true, Vision: true})
	f.Say("hi")
	at.Equal(t, f.LastRequest().Tools, "[ping present_files write_todos view_image ask_clarification]")
	at.Contains(t, f.LastRequest().System, "write_todos", "/mnt/user-data/outputs")
	at.Contains(t, f.Log(), `msg="token usage" user=owner thread=thread`, "total=")
}

func TestAHistoryThatAClientBrokeIsWholeForLaterMiddleware(t *testing.T) {
	f := standard(t, middleware.Options{}, modeltest.Say("fine"))
	f.Middleware, _ = middleware.InsertAfter(f.Middleware, middleware.NameDanglingToolCalls, agent.Middleware{
		WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
			at.Equal(t, at.Outline(req.Messages), "human:a ai[ping] tool! human:b")
			return next(ctx, req)
		},
	})
	f.Run(agent.Input{Messages: []agent.Message{
		agent.Human("a"), {Role: agent.RoleAI, ToolCalls: []agent.ToolCall{{ID: "1", Name: "ping"}}},
		{Role: agent.RoleSystem, Text: "Be brief."}, agent.Human("b"),
	}})
	at.Contains(t, f.LastRequest().System, "Today is", "Be brief.")
}
