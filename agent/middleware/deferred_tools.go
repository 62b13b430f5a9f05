package middleware

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/statetools"
)

// foundTools are the deferred tools that the model has loaded in this thread.
var foundTools = agent.Field[[]string]{Name: "found_tools", Reduce: func(found, more []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(found, more...))))
}}

// DeferredTools brings tool_search, and shows the model only the name of a deferred tool
// until it has loaded that tool. If the agent has none, the model is not shown tool_search.
func DeferredTools() agent.Middleware {
	search := statetools.Search(foundTools)
	return agent.Middleware{
		Name:  NameDeferredTools,
		Tools: []agent.Tool{search},
		WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
			found, _ := foundTools.Get(run.State())
			var shown []agent.Tool
			var deferred []string
			for _, tool := range req.Tools {
				if tool.Deferred {
					deferred = append(deferred, tool.Name)
				}
				if tool.Name != search.Name && (!tool.Deferred || slices.Contains(found, tool.Name)) {
					shown = append(shown, tool)
				}
			}
			if req.Tools = shown; deferred != nil {
				listed := search
				listed.Description += " These can be loaded: " + strings.Join(deferred, ", ")
				req.Tools = append(shown, listed)
			}
			return next(ctx, req)
		},
		WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
			if slices.ContainsFunc(call.Run.Tools(), func(t agent.Tool) bool { return t.Deferred && t.Name == call.Name }) {
				if found, _ := foundTools.Get(call.Run.State()); !slices.Contains(found, call.Name) {
					return refusal(fmt.Sprintf("this tool is not loaded. Call %s with the query \"select:%s\" first.", search.Name, call.Name)), nil
				}
			}
			return next(ctx, call)
		},
	}
}
