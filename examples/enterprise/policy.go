package main

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
)

// The custom state. It is stored with the thread, so it survives a restart.
var (
	organizationID = agent.Field[string]{Name: "organization_id"}
	projectID      = agent.Field[string]{Name: "project_id"}
	userRole       = agent.Field[string]{Name: "user_role"}
	// A later entry for the same call takes the place of the earlier one.
	approvalQueue = agent.Field[[]approval]{Name: "approval_queue", Reduce: func(queue, changes []approval) []approval {
		for _, change := range changes {
			queue = append(slices.DeleteFunc(queue, func(a approval) bool { return a.CallID == change.CallID }), change)
		}
		return queue
	}}
	auditTrail = agent.Field[[]auditEntry]{Name: "audit_trail", Reduce: func(trail, added []auditEntry) []auditEntry {
		return append(trail, added...)
	}}
)

type approval struct {
	CallID string          `json:"call_id"`
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args"`
	Status string          `json:"status"` // pending, approved or rejected
}

type auditEntry struct {
	User    string `json:"user"`
	Project string `json:"project"`
	Tool    string `json:"tool"`
	OK      bool   `json:"ok"`
}

func set(run *agent.Run, update agent.FieldUpdate) error {
	return run.Update(agent.Update{Fields: []agent.FieldUpdate{update}})
}

// roles lets each role call only its own tools. Authority comes from the
// principal; the state's copy of the role is only for display.
func roles(toolsOf map[string][]string) agent.Middleware {
	return agent.Middleware{
		Name: "roles",
		BeforeRun: func(_ context.Context, run *agent.Run) error {
			held := run.Principal().Roles
			if len(held) == 0 || toolsOf[held[0]] == nil {
				return errors.New("this user has no role that may use the agent")
			}
			return set(run, userRole.Set(held[0]))
		},
		WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
			if role := call.Run.Principal().Roles[0]; !slices.Contains(toolsOf[role], call.Name) {
				return agent.Result{Text: "The role " + role + " may not use this tool.", IsError: true}, nil
			}
			return next(ctx, call)
		},
	}
}

// approvals suspends the run before each call of the given tools. When the
// answer comes, the hook runs again and Suspend returns it.
func approvals(tools ...string) agent.Middleware {
	wrap := func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		if !slices.Contains(tools, call.Name) {
			return next(ctx, call)
		}
		request := approval{CallID: call.ID, Tool: call.Name, Args: call.Args, Status: "pending"}
		answer, suspended := call.Run.Suspend("approve-"+call.ID, request)
		if string(answer) == "true" {
			request.Status = "approved"
		} else if suspended == nil {
			request.Status = "rejected"
		}
		if err := set(call.Run, approvalQueue.Set([]approval{request})); err != nil {
			return agent.Result{}, err
		}
		if request.Status != "approved" {
			return agent.Result{Text: "A manager rejected this call.", IsError: true}, suspended
		}
		return next(ctx, call)
	}
	return agent.Middleware{Name: "approvals", WrapTool: wrap}
}

// audit records how each call ended. It must come before the middleware that
// refuse calls, or it would not see those.
func audit() agent.Middleware {
	wrap := func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		result, err := next(ctx, call)
		if errors.Is(err, agent.ErrSuspended) {
			return result, err
		}
		project, _ := projectID.Get(call.Run.State())
		entry := auditEntry{User: call.Run.Principal().UserID, Project: project, Tool: call.Name, OK: err == nil && !result.IsError}
		return result, errors.Join(err, set(call.Run, auditTrail.Set([]auditEntry{entry})))
	}
	return agent.Middleware{Name: "audit", WrapTool: wrap}
}
