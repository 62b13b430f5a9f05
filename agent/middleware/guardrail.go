package middleware

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/identity"
)

// GuardrailOptions configures [Guardrail].
type GuardrailOptions struct {
	Check GuardrailFunc
	// FailOpen lets a call run when Check returns an error. By default it is denied.
	FailOpen bool
}

// GuardrailFunc decides whether a tool call may run.
type GuardrailFunc func(ctx context.Context, req GuardrailRequest) (Decision, error)

// GuardrailRequest describes a call that is about to run.
type GuardrailRequest struct {
	Principal identity.Principal
	ThreadID  string
	// Tool is the name that the model sees.
	Tool  string
	Args  json.RawMessage
	State agent.State
}

// Decision is a guardrail's answer. The zero Decision denies.
type Decision struct {
	Allow bool
	// Reason is shown to the model when the call is denied.
	Reason string
}

// Guardrail checks each tool call first. One that is denied does not run, and the model is told why.
func Guardrail(o GuardrailOptions) agent.Middleware {
	return agent.Middleware{Name: NameGuardrail, WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		run := call.Run
		decision, err := o.Check(ctx, GuardrailRequest{run.Principal(), run.Thread().ThreadID, call.Name, call.Args, run.State()})
		if err != nil {
			if passesThrough(ctx, err) {
				return denial("a guardrail stopped this call."), err
			}
			run.Logger().ErrorContext(ctx, "guardrail failed", "tool", call.Name, "fail_open", o.FailOpen, "error", err)
			decision = Decision{Allow: o.FailOpen, Reason: "the guardrail could not check it"}
		}
		if decision.Allow {
			return next(ctx, call)
		}
		run.Logger().WarnContext(ctx, "guardrail denied a tool call", "audit", "denial", "tool", call.Name, "reason", decision.Reason)
		return denial(fmt.Sprintf("a guardrail denied this call: %s. Do not try it again.", cmp.Or(decision.Reason, "no reason was given"))), nil
	}}
}

// Allowlist returns a check that passes the tools in allowed, but for those in denied.
// A nil allowed stands for every tool, and an empty one for none.
func Allowlist(allowed, denied []string) GuardrailFunc {
	return func(_ context.Context, req GuardrailRequest) (Decision, error) {
		if slices.Contains(denied, req.Tool) || allowed != nil && !slices.Contains(allowed, req.Tool) {
			return Decision{Reason: fmt.Sprintf("the tool %q is not allowed", req.Tool)}, nil
		}
		return Decision{Allow: true}, nil
	}
}
