package middleware

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/deerflow-wasm/deerflow/agent"
)

// SubagentLimitOptions configures [SubagentLimit].
type SubagentLimitOptions struct {
	// PerReply is 3 by default, and is kept between 1 and 4.
	PerReply int
	// PerRun is 6 by default.
	PerRun int
}

// delegations are the IDs of the task calls that a run may make.
type delegations struct {
	mu      sync.Mutex
	allowed []string
}

// SubagentLimit lets only the first few calls of the tool named task run. The others are
// answered with an error, so the model learns that their work was not done.
func SubagentLimit(o SubagentLimitOptions) agent.Middleware {
	const tool = "task"
	perReply, perRun := min(max(cmp.Or(o.PerReply, 3), 1), 4), cmp.Or(o.PerRun, 6)
	withinLimits := func(call agent.Call) bool {
		d := agent.Local[delegations](call.Run)
		d.mu.Lock()
		defer d.mu.Unlock()
		// Calls arrive in any order, so whichever is first decides for the whole reply.
		tasks := slices.DeleteFunc(slices.Clone(call.Batch), func(c agent.ToolCall) bool { return c.Name != tool || c.Invalid != nil })
		for _, task := range tasks[:min(len(tasks), perReply)] {
			if len(d.allowed) < perRun && !slices.Contains(d.allowed, task.ID) {
				d.allowed = append(d.allowed, task.ID)
			}
		}
		return slices.Contains(d.allowed, call.ID)
	}
	return agent.Middleware{Name: NameSubagentLimit, WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		if call.Name == tool && !withinLimits(call) {
			return denial(fmt.Sprintf("this task was not started. The limit is %d subagents in a reply, and %d in a turn.", perReply, perRun)), nil
		}
		return next(ctx, call)
	}}
}
