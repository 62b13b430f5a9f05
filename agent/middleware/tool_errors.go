package middleware

import (
	"context"
	"fmt"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

const maxErrorChars = 500

// ToolErrors turns a tool's error or panic into a result, cut to 500 characters, so that the run goes on.
func ToolErrors() agent.Middleware {
	return agent.Middleware{Name: NameToolErrors, WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		result, err := next(ctx, call)
		if err == nil || passesThrough(ctx, err) {
			return result, err
		}
		logger := call.Run.Logger()
		logger.WarnContext(ctx, "tool failed", "tool", call.Name, logs.Private(logger, "error", err.Error()))
		return denial(fmt.Sprintf("tool %q failed: %s", call.Name, excerpt.Head(err.Error(), maxErrorChars))), nil
	}}
}
