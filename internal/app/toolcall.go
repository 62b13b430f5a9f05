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
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/lead/hooks"
	"github.com/deerflow-wasm/deerflow/internal/schema"
	"github.com/deerflow-wasm/deerflow/internal/text/errcode"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// The text of each of these errors is fit for the caller to read. Only with ErrWithheld has the tool run.
var (
	// ErrRefused means that a guardrail forbids a call.
	ErrRefused = errors.New("the call was refused")
	// ErrNeedsApproval means that the call may be made again with Approved, once a person has agreed to it.
	ErrNeedsApproval = errors.New("this tool runs only after a person has approved the call")
	// ErrSwitchedOff means that the caller has switched the tool's plugin off.
	ErrSwitchedOff = errors.New("you have switched this plugin off")
	// ErrWithheld means that an after_tool hook failed.
	ErrWithheld = hooks.ErrWithheld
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
	if errors.Is(err, ErrRefused) || errors.Is(err, ErrNeedsApproval) || errors.Is(err, ErrSwitchedOff) || errors.Is(err, ErrWithheld) {
		return "Error: " + err.Error()
	}
	return tools.PluginFailure(err)
}

// PluginTools lists the enabled plugins' tools, but for those that the configured guardrails deny or the user has switched off.
func (a *App) PluginTools(ctx context.Context, userID string) (list []PluginTool, err error) {
	off, err := a.hooks.Off(ctx, userID)
	if err != nil {
		return nil, err
	}
	g := cmp.Or(a.Config.Guardrails, &config.Guardrails{})
	check := middleware.Allowlist(toolNames(g.Allowed), toolNames(g.Denied))
	for _, plugin := range a.Registry.Plugins() {
		c := plugin.Contribution()
		for _, tool := range c.HandlersOf(bundle.Tool) {
			// A list can't fail.
			if decision, _ := check(ctx, middleware.GuardrailRequest{Tool: tool.ModelName}); c.Enabled && !off[c.Namespace] && decision.Allow {
				list = append(list, PluginTool{
					Namespace: c.Namespace, Name: tool.Name, ModelName: tool.ModelName, Description: tool.Description,
					InputSchema: tool.InputSchema, NeedsApproval: slices.Contains(toolNames(g.Approval), tool.ModelName),
				})
			}
		}
	}
	return list, nil
}

// CallTool makes a call under the guardrails and the user's hooks. It needs no model, and stores no thread. An error
// that is none of this package's is the registry's, or agent.ErrInvalidInput for a bad thread ID.
func (a *App) CallTool(ctx context.Context, req ToolCall) (json.RawMessage, error) {
	thread := agent.ThreadKey{UserID: req.Principal.UserID, ThreadID: req.ThreadID}
	if req.ThreadID != "" {
		if _, err := a.ThreadFiles(thread); err != nil {
			return nil, err
		}
	}
	// A model's malformed call never reaches the guards either.
	if len(req.Input) > runtime.MaxInputBytes {
		return nil, runtime.ErrInputTooLarge
	} else if schema.CheckObject(req.Input) != nil {
		return nil, runtime.ErrNotObject
	}
	ctx, folders, release := a.lendFiles(ctx, thread)
	defer release()
	call := runtime.Call{
		Kind: bundle.Tool, Namespace: req.Namespace, Name: req.Name, Input: req.Input, Principal: req.Principal,
		ThreadID: req.ThreadID, Folders: folders, Depth: internalapi.DepthOf(ctx), Present: func(paths []string) { a.present(ctx, thread, paths) },
	}
	plugin, _ := a.Registry.Plugin(req.Namespace)
	var tool *bundle.Handler
	if plugin != nil {
		tool = plugin.Contribution().Handler(bundle.Tool, req.Name)
	}
	switch {
	case plugin == nil:
		return nil, fmt.Errorf("%w: %.80s", runtime.ErrNoPlugin, req.Namespace)
	case tool == nil:
		return nil, fmt.Errorf("%w: %.80s", runtime.ErrNoHandler, req.Name)
	}
	set, err := a.hooks.For(ctx, thread, folders)
	if err != nil {
		return nil, err
	}
	if call.Input, err = a.passChecks(ctx, set, tool, req); err != nil {
		return nil, err
	}
	output, err := a.Registry.Call(ctx, call)
	return afterTool(ctx, set, hooks.Use{Tool: tool.ModelName, Args: call.Input}, plugin.Contribution().Dialect != "", output, err)
}

// passChecks takes a call past the user's switch, the hooks and the guards, in the order that hooks.Place gives a run.
// It returns the input that the tool is to get.
func (a *App) passChecks(ctx context.Context, set *hooks.Set, tool *bundle.Handler, req ToolCall) (json.RawMessage, error) {
	if set.ToolIsOff(tool.ModelName) {
		return nil, ErrSwitchedOff
	}
	verdict, err := set.BeforeTool(ctx, hooks.Use{Tool: tool.ModelName, Args: req.Input}, tool.InputSchema)
	switch {
	case err != nil:
		return nil, err
	case verdict.Denial != "":
		return nil, errcode.With(fmt.Errorf("%w: %s", ErrRefused, verdict.Denial), "tool_denied_by_plugin", "why", verdict.Denial)
	case verdict.Args != nil: // What a person agreed to was another input.
		req.Input, req.Approved = verdict.Args, false
	}
	input, err := a.passGuards(ctx, req)
	if (err == nil || errors.Is(err, ErrNeedsApproval)) && len(verdict.Questions) > 0 && !req.Approved {
		err = Questions(verdict.Questions)
	}
	if errors.Is(err, ErrNeedsApproval) && verdict.Args != nil {
		return nil, fmt.Errorf("%w: it needs approval, and a hook changed its input; to approve what would run, call it with %.2000s", ErrRefused, verdict.Args)
	}
	return input, err
}

// Questions is an ErrNeedsApproval for which hooks have their own words.
type Questions []hooks.Question

// Text gives each question with its plugin's name.
func (q Questions) Text() string {
	var lines []string
	for _, question := range q {
		lines = append(lines, fmt.Sprintf("The plugin %s asks: %s", question.Plugin, question.Text))
	}
	return strings.Join(lines, "\n")
}

func (q Questions) Error() string { return fmt.Sprintf("%v. %s", ErrNeedsApproval, q.Text()) }
func (q Questions) Unwrap() error { return ErrNeedsApproval }

// afterTool shows the hooks a call's outcome as a model would read it, and returns what they leave of it.
func afterTool(ctx context.Context, set *hooks.Set, use hooks.Use, speaksMCP bool, output json.RawMessage, failure error) (json.RawMessage, error) {
	text := string(output)
	plain := speaksMCP && json.Unmarshal(output, &text) == nil
	if failure != nil {
		text = tools.PluginFailure(failure)
	}
	left, err := set.AfterTool(ctx, use, text, failure != nil)
	switch {
	case err != nil:
		return nil, err
	case left == text:
		return output, failure
	case errors.As(failure, new(*runtime.Refusal)):
		return nil, &runtime.Refusal{Text: left}
	case errors.As(failure, new(*runtime.ToolError)):
		return nil, &runtime.ToolError{Text: left}
	case failure != nil: // The caller learns only which of the host's own errors it is.
		return nil, failure
	case plain || schema.CheckJSON([]byte(left)) != nil:
		return json.Marshal(left)
	}
	return json.RawMessage(left), nil
}

// passGuards passes a call down the lead agent's own chain, so that no check can apply to a
// model's calls and not to these. It returns the input as the last middleware left it.
func (a *App) passGuards(ctx context.Context, req ToolCall) (json.RawMessage, error) {
	chain, err := a.chain(recipe{})
	if err != nil {
		return nil, err
	}
	// The first guards nothing, and would write to the thread's folder. CallTool runs the hooks itself, around the real call.
	chain = slices.DeleteFunc(chain, func(m agent.Middleware) bool {
		return m.Name == middleware.NameSandbox || m.Name == hooks.NameBeforeTool || m.Name == hooks.NameAfterTool
	})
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
