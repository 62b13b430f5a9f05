package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/schema"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// With either of these errors the tool has not run, and the text is fit for the caller to read.
var (
	// ErrRefused means that a guardrail forbids a call.
	ErrRefused = errors.New("the call was refused")
	// ErrNeedsApproval means that the call may be made again with Approved, once a person has agreed to it.
	ErrNeedsApproval = errors.New("this tool runs only after a person has approved the call")
)

// ToolCall is a call of a plugin's tool that a person or a program makes, with no model.
type ToolCall struct {
	Principal identity.Principal
	// Namespace is the plugin's, and Name the tool's as the plugin declares it.
	Namespace, Name string
	// Input is a JSON object.
	Input json.RawMessage
	// ThreadID, if not empty, gives the tool the files of that thread of the principal's.
	ThreadID string
	// Approved says that a person was shown this tool and this input, and said yes.
	// Never set it by default.
	Approved bool
}

// PluginTool is a plugin's tool that the guardrails let be called.
type PluginTool struct {
	Namespace, Name string
	// ModelName is the name that a model sees.
	ModelName     string
	Description   string
	InputSchema   json.RawMessage
	NeedsApproval bool
}

// ToolFailure is all that a caller learns of a failed call. The cause is in the registry's log.
func ToolFailure(err error) string {
	if errors.Is(err, ErrRefused) || errors.Is(err, ErrNeedsApproval) {
		return "Error: " + err.Error()
	}
	return tools.PluginFailure(err)
}

// PluginTools lists the enabled plugins' tools, but for those that the configured guardrails deny.
func (a *App) PluginTools() (list []PluginTool) {
	g := cmp.Or(a.Config.Guardrails, &config.Guardrails{})
	check := middleware.Allowlist(toolNames(g.Allowed), toolNames(g.Denied))
	for _, plugin := range a.Registry.Plugins() {
		c := plugin.Contribution()
		for _, tool := range c.HandlersOf(bundle.Tool) {
			// A list can't fail.
			if decision, _ := check(context.Background(), middleware.GuardrailRequest{Tool: tool.ModelName}); c.Enabled && decision.Allow {
				list = append(list, PluginTool{
					Namespace: c.Namespace, Name: tool.Name, ModelName: tool.ModelName, Description: tool.Description,
					InputSchema: tool.InputSchema, NeedsApproval: slices.Contains(toolNames(g.Approval), tool.ModelName),
				})
			}
		}
	}
	return list
}

// CallTool makes a call under the guardrails. It needs no model, and stores no thread. An error that is
// neither ErrRefused nor ErrNeedsApproval is the registry's, or agent.ErrInvalidInput for a bad thread ID.
func (a *App) CallTool(ctx context.Context, req ToolCall) (json.RawMessage, error) {
	call := runtime.Call{
		Kind: bundle.Tool, Namespace: req.Namespace, Name: req.Name, Input: req.Input,
		Principal: req.Principal, ThreadID: req.ThreadID, Folders: hostfuncs.Folders{Skills: a.Config.SkillsDir, HiddenSkills: a.Skills.Hidden},
	}
	if req.ThreadID != "" {
		files, err := a.ThreadFiles(agent.ThreadKey{UserID: req.Principal.UserID, ThreadID: req.ThreadID})
		if err != nil {
			return nil, err
		}
		call.Folders.UserData, call.Folders.Quota = files.HostDir(), files.Quota()
		disk := a.Store.ClaimDisk(agent.ThreadKey{UserID: req.Principal.UserID, ThreadID: req.ThreadID})
		defer disk.Close() // a sweep settles what this can't
		ctx = diskroom.With(ctx, disk.TakeAfresh)
	}
	// A model's malformed call never reaches the guards either.
	if len(req.Input) > runtime.MaxInputBytes {
		return nil, runtime.ErrInputTooLarge
	} else if schema.CheckObject(req.Input) != nil {
		return nil, runtime.ErrNotObject
	}
	input, err := a.passGuards(ctx, req)
	if err != nil {
		return nil, err
	}
	call.Input = input
	return a.Registry.Call(ctx, call)
}

// passGuards passes a call down the lead agent's own chain, so that no check can apply to a
// model's calls and not to these. It returns the input as the last middleware left it.
func (a *App) passGuards(ctx context.Context, req ToolCall) (json.RawMessage, error) {
	chain, err := a.chain(recipe{})
	if err != nil {
		return nil, err
	}
	// This one guards nothing, and would write to the thread's folder.
	chain = slices.DeleteFunc(chain, func(m agent.Middleware) bool { return m.Name == middleware.NameSandbox })
	var passed atomic.Pointer[json.RawMessage]
	last := agent.Tool{Name: bundle.ToolName(req.Namespace, req.Name), Run: func(_ context.Context, call agent.Call) (agent.Result, error) {
		passed.CompareAndSwap(nil, &call.Args)
		return agent.Result{}, nil
	}}
	in := agent.Input{Principal: req.Principal, ThreadID: cmp.Or(req.ThreadID, "none")}
	if req.Approved {
		in.Resume = json.RawMessage("true")
	}
	config := agent.Config{Middleware: chain, Tools: []agent.Tool{last}, Logger: a.Logger}
	result, err := agent.CallTool(ctx, config, in, agent.ToolCall{Name: last.Name, Args: req.Input})
	switch {
	case errors.Is(err, agent.ErrSuspended):
		return nil, ErrNeedsApproval
	case err != nil && !errors.Is(err, agent.ErrStop):
		return nil, err
	case passed.Load() == nil:
		return nil, fmt.Errorf("%w: %s", ErrRefused, strings.TrimPrefix(result.Text, "Error: "))
	}
	return *passed.Load(), nil
}
