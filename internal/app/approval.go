package app

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/lead/hooks"
)

// approval suspends the run before each call of the given tools, until a person
// answers. Any answer but a yes refuses the call, and is passed on to the model.
func approval(tools []string) agent.Middleware {
	type question struct {
		Type string          `json:"type"`
		Tool string          `json:"tool"`
		Args json.RawMessage `json:"args"`
	}
	wrap := func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		if !slices.Contains(tools, call.Name) {
			return next(ctx, call)
		}
		answer, err := call.Run.Suspend("approve-"+call.ID, question{"tool_approval", call.Name, call.Args})
		if err != nil {
			return agent.Result{}, err
		}
		if hooks.IsYes(answer) {
			return next(ctx, call)
		}
		call.Run.Logger().WarnContext(ctx, "a person refused a tool call", "audit", "denial", "tool", call.Name)
		return agent.Result{Text: fmt.Sprintf("Error: the user did not approve this call. Their answer: %.2000s", answer), IsError: true}, nil
	}
	return agent.Middleware{Name: "tool_approval", WrapTool: wrap}
}
