package middleware

import (
	"context"

	"github.com/deerflow-wasm/deerflow/agent"
)

// TokenUsage logs the tokens that each reply used.
func TokenUsage() agent.Middleware {
	return agent.Middleware{Name: NameTokenUsage, AfterModel: func(ctx context.Context, run *agent.Run, reply *agent.Message) error {
		if u := reply.Usage; u != (agent.Usage{}) {
			run.Logger().InfoContext(ctx, "token usage", "input", u.InputTokens, "output", u.OutputTokens, "total", u.TotalTokens)
		}
		return nil
	}}
}
