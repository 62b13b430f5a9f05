package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/schema"
	"github.com/deerflow-wasm/deerflow/internal/toolcall"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// PluginTools lists the enabled plugins' tools, but for those that the configured guardrails deny.
func (a *App) PluginTools() (list []toolcall.Tool) {
	g := cmp.Or(a.Config.Guardrails, &config.Guardrails{})
	check := middleware.Allowlist(toolNames(g.Allowed), toolNames(g.Denied))
	for _, plugin := range a.Registry.Plugins() {
		c := plugin.Contribution()
		for _, tool := range c.HandlersOf(bundle.Tool) {
			// A list can't fail.
			if decision, _ := check(context.Background(), middleware.GuardrailRequest{Tool: tool.ModelName}); c.Enabled && decision.Allow {
				list = append(list, toolcall.Tool{
					Namespace: c.Namespace, Name: tool.Name, ModelName: tool.ModelName, Description: tool.Description,
					InputSchema: tool.InputSchema, NeedsApproval: slices.Contains(toolNames(g.Approval), tool.ModelName),
				})
			}
		}
	}
	return list
}

// warnOfIdleGuardrails names each plugin's tool that is denied or needs approval and is not
// there. A slip, or an upgrade that renames the tool, would leave the real one free to run.
func (a *App) warnOfIdleGuardrails() {
	g := cmp.Or(a.Config.Guardrails, &config.Guardrails{})
	loaded := map[string]bool{}
	for _, plugin := range a.Registry.Plugins() {
		for _, tool := range plugin.Contribution().HandlersOf(bundle.Tool) {
			loaded[tool.ModelName] = true
		}
	}
	written := slices.Concat(g.Denied, g.Approval)
	for i, name := range toolNames(written) {
		if strings.HasPrefix(name, "ext_") && !loaded[name] {
			a.options.Logger.Warn("a guardrail names a tool that no loaded plugin has; `deerflow plugin inspect` lists a plugin's tools", "tool", written[i])
		}
	}
}

// CallTool is a [toolcall.Func]. It needs no model, and stores no thread.
func (a *App) CallTool(ctx context.Context, req toolcall.Request) (json.RawMessage, error) {
	call := runtime.Call{
		Kind: bundle.Tool, Namespace: req.Namespace, Name: req.Name, Input: req.Input,
		Principal: req.Principal, ThreadID: req.ThreadID, Folders: hostfuncs.Folders{Skills: a.Config.SkillsDir},
	}
	if req.ThreadID != "" {
		files, err := a.Files(agent.ThreadKey{UserID: req.Principal.UserID, ThreadID: req.ThreadID})
		if err != nil {
			return nil, err
		}
		call.Folders.UserData = files.HostDir()
	}
	// A model's malformed call never reaches the guards either.
	if len(req.Input) > runtime.MaxInputBytes {
		return nil, runtime.ErrInputTooLarge
	} else if schema.CheckObject(req.Input) != nil {
		return nil, runtime.ErrNotObject
	}
	var err error
	if call.Input, err = a.admit(ctx, req); err != nil {
		return nil, err
	}
	return a.Registry.Call(ctx, call)
}

// admit passes a call down the lead agent's own chain, to a tool that only notes its arrival,
// so that no check can apply to a model's calls and not to these. It returns the input that arrived.
func (a *App) admit(ctx context.Context, req toolcall.Request) (json.RawMessage, error) {
	guards, err := a.guards()
	if err != nil {
		return nil, err
	}
	name, arrived := bundle.ToolName(req.Namespace, req.Name), make(chan json.RawMessage, 1)
	trial, err := agent.New(agent.Config{
		Model: oneCall{Name: name, Args: req.Input}, Middleware: guards,
		Tools: []agent.Tool{{Name: name, Run: func(_ context.Context, call agent.Call) (agent.Result, error) {
			select {
			case arrived <- call.Args:
			default: // a middleware tried again
			}
			return agent.Result{}, nil
		}}},
		Threads: agent.NewThreads(new(agent.MemoryCheckpointer)), Logger: a.options.Logger,
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %.80q", runtime.ErrNoHandler, req.Name) // no plugin may declare such a name
	}
	in := agent.Input{Principal: req.Principal, ThreadID: cmp.Or(req.ThreadID, "none"), Messages: []agent.Message{agent.Human(name)}}
	last, err := trial.Run(ctx, in, nil)
	if err == nil && len(last.Interrupts) > 0 && req.Approved {
		in.Messages, in.Resume = nil, json.RawMessage("true")
		last, err = trial.Run(ctx, in, nil)
	}
	switch {
	case err != nil:
		return nil, err
	case len(last.Interrupts) > 0:
		return nil, toolcall.ErrNeedsApproval
	case len(arrived) == 0:
		const result = 2 // after the message and the call
		return nil, fmt.Errorf("%w: %s", toolcall.ErrRefused, strings.TrimPrefix(last.State.Messages[result].Text, "Error: "))
	}
	return <-arrived, nil
}

// guards are the chain's hooks around a tool call.
func (a *App) guards() (guards []agent.Middleware, err error) {
	chain, err := a.chain(recipe{})
	for _, m := range chain {
		if m.Name != middleware.NameSandbox { // which guards nothing, and would write to the thread's folder
			guards = append(guards, agent.Middleware{Name: m.Name, WrapTool: m.WrapTool})
		}
	}
	return guards, err
}

// oneCall is a model that makes one call, and then ends the turn.
type oneCall agent.ToolCall

func (c oneCall) Generate(_ context.Context, req agent.Request, _ func(agent.Delta)) (agent.Message, error) {
	if len(req.Messages) > 1 {
		return agent.Message{Text: "Done."}, nil
	}
	return agent.Message{ToolCalls: []agent.ToolCall{agent.ToolCall(c)}}, nil
}
