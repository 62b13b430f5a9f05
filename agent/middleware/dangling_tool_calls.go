package middleware

import (
	"context"

	"github.com/deerflow-wasm/deerflow/agent"
)

// DanglingToolCalls gives each call in a request's history exactly one result, where a client
// has written or edited that history, so that the rest of the chain sees what the model will.
func DanglingToolCalls() agent.Middleware {
	return agent.Middleware{
		Name: NameDanglingToolCalls,
		WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
			return next(ctx, req.Repaired())
		},
	}
}
