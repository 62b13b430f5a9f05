package middleware

import (
	"context"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/statetools"
)

// Clarification brings ask_clarification, and ends the turn with the question as that tool's
// result. The reply's other calls are dropped unrun, since they were made without the answer.
// It must be last in a chain, so that no other middleware can put a call back.
func Clarification() agent.Middleware {
	tool := statetools.AskClarification()
	return agent.Middleware{
		Name:  NameClarification,
		Tools: []agent.Tool{tool},
		AfterModel: func(_ context.Context, _ *agent.Run, reply *agent.Message) error {
			if i := slices.IndexFunc(reply.ToolCalls, func(c agent.ToolCall) bool { return c.Name == tool.Name }); i >= 0 {
				// A provider that signs a reply's calls puts the signature on the first.
				question := reply.ToolCalls[i]
				if question.Opaque == nil {
					question.Opaque = reply.ToolCalls[0].Opaque
				}
				reply.ToolCalls = []agent.ToolCall{question}
			}
			return nil
		},
		WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
			result, err := next(ctx, call)
			if call.Name == tool.Name && err == nil && !result.IsError {
				err = agent.ErrStop
			}
			return result, err
		},
	}
}
