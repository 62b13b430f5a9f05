// Package hooks calls plugins' hooks from the agent's loop.
//
// A hook can tighten the operator's guardrails and never loosen them. That follows from where
// [Hooks.Place] puts each point in the chain: arguments change before any guard sees them, a
// hook's question comes after the guards, and a history changes only in the request that is leaving.
package hooks

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// The names of the middleware that [Hooks.Place] adds.
const (
	NameBeforeTool  = "hooks_before_tool"
	NameAfterTool   = "hooks_after_tool"
	NameBeforeModel = "hooks_before_model"
)

// Hooks runs the hooks of a registry's plugins, as those are at each moment. It is safe for concurrent use.
type Hooks struct {
	Registry *runtime.Registry
	// SwitchedOff says which of some plugins a user has switched off.
	SwitchedOff func(ctx context.Context, userID string, namespaces ...string) (map[string]bool, error)
	// Folders gives a thread's files, for the plugins that have the grant.
	Folders func(agent.ThreadKey) hostfuncs.Folders
	Logger  *slog.Logger

	endings endings
}

// Place returns a chain that has the hooks in it. The chain must have the standard middleware's names.
// app.CallTool keeps the same order for a call outside a run.
func (h *Hooks) Place(chain []agent.Middleware) ([]agent.Middleware, error) {
	chain, err := middleware.InsertBefore(chain, middleware.NameGuardrail, agent.Middleware{Name: NameBeforeTool, WrapTool: h.aroundGuards})
	if err == nil {
		chain, err = middleware.InsertBefore(chain, middleware.NameToolErrors, agent.Middleware{Name: NameAfterTool, WrapTool: h.aroundTool})
	}
	if err == nil {
		chain, err = middleware.InsertAfter(chain, middleware.NameLoopDetection, agent.Middleware{Name: NameBeforeModel, WrapModel: h.aroundModel})
	}
	return chain, err
}

// hook is one handler of a plugin.
type hook struct {
	plugin *runtime.Plugin
	name   string
}

func (k hook) namespace() string { return k.plugin.Contribution().Namespace }
func (k hook) id() string        { return k.namespace() + "/" + k.name }

// Set is the hooks that apply to one user in one thread, in the order of the configuration.
type Set struct {
	registry *runtime.Registry
	logger   *slog.Logger
	thread   agent.ThreadKey
	folders  hostfuncs.Folders
	plugins  []*runtime.Plugin // those that it was made from
	at       map[hostfuncs.HookPoint][]hook
	// off has the names, as a model sees them, of the tools of the plugins that the user has switched off.
	off map[string]bool
}

// For returns a user's hooks. thread.ThreadID may be empty.
func (h *Hooks) For(ctx context.Context, thread agent.ThreadKey, folders hostfuncs.Folders) (*Set, error) {
	s := &Set{
		registry: h.Registry, logger: h.Logger, thread: thread, folders: folders, plugins: h.Registry.Plugins(),
		at: map[hostfuncs.HookPoint][]hook{}, off: map[string]bool{},
	}
	off, err := h.switches(ctx, thread.UserID, s.plugins)
	if err != nil {
		return nil, err
	}
	for _, p := range s.plugins {
		c := p.Contribution()
		for i := range c.Handlers {
			switch handler := &c.Handlers[i]; {
			case !c.Enabled:
			case handler.Kind == bundle.Tool && off[c.Namespace]:
				s.off[handler.ModelName] = true
			case handler.Kind == bundle.Hook && handler.AllowedBy(p.Allowed()) && (!off[c.Namespace] || p.HooksRequired()):
				s.at[handler.On] = append(s.at[handler.On], hook{p, handler.Name})
			}
		}
	}
	return s, nil
}

// Off says which plugins a user has switched off, by namespace.
func (h *Hooks) Off(ctx context.Context, userID string) (map[string]bool, error) {
	return h.switches(ctx, userID, h.Registry.Plugins())
}

func (h *Hooks) switches(ctx context.Context, userID string, plugins []*runtime.Plugin) (map[string]bool, error) {
	namespaces := make([]string, len(plugins))
	for i, p := range plugins {
		namespaces[i] = p.Contribution().Namespace
	}
	return h.SwitchedOff(ctx, userID, namespaces...)
}

// ToolIsOff reports whether the user has switched off the plugin of a tool, given the name that a model sees.
func (s *Set) ToolIsOff(tool string) bool { return s.off[tool] }

// runHooks is a run's Set. The user's switches are read once for a run, and again after a reload.
type runHooks struct {
	mu  sync.Mutex
	set *Set
}

func (h *Hooks) of(ctx context.Context, run *agent.Run) (_ *Set, err error) {
	held := agent.Local[runHooks](run.Root())
	held.mu.Lock()
	defer held.mu.Unlock()
	if held.set == nil || !slices.Equal(held.set.plugins, h.Registry.Plugins()) {
		held.set, err = h.For(ctx, run.Thread(), h.Folders(run.Thread()))
	}
	return held.set, err
}

func encode(input any) ([]byte, error) {
	return json.Marshal(input, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// call runs one hook. Unless ctx has ended, an error is a *Failure.
func (s *Set) call(ctx context.Context, k hook, on hostfuncs.HookPoint, input []byte) (result bundle.HookResult, err error) {
	output, err := s.registry.Call(ctx, runtime.Call{
		Kind: bundle.Hook, Namespace: k.namespace(), Name: k.name, Input: input,
		Principal: identity.Principal{UserID: s.thread.UserID}, ThreadID: s.thread.ThreadID, Folders: s.folders, Depth: internalapi.DepthOf(ctx),
	})
	if err == nil && string(output) != "null" {
		result, err = bundle.ReadHookResult(on, output)
	}
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return bundle.HookResult{}, ctx.Err()
	}
	failure := &Failure{plugin: k.namespace(), on: on, how: "failed"} // The registry has logged the cause.
	if refusal, ok := errors.AsType[*runtime.Refusal](err); ok {
		failure.how, failure.words = "refused", refusal.Text
	} else if errors.Is(err, runtime.ErrTimeout) {
		failure.how = "timed out"
	} else if errors.Is(err, runtime.ErrInputTooLarge) {
		failure.how = fmt.Sprintf("can't be given more than %d MiB", bundle.MaxHookBytes>>20)
	}
	return bundle.HookResult{}, failure
}

// audit records what a hook did. It holds nothing that a user, a model or a plugin wrote.
func (s *Set) audit(ctx context.Context, message, kind, plugin, tool string) {
	s.logger.WarnContext(ctx, message, "audit", kind, "plugin", plugin, "tool", tool, "user", s.thread.UserID, "thread", s.thread.ThreadID)
}

// Failure is a hook that gave no usable answer. Its text names the plugin, and is fit for the user and the model.
type Failure struct {
	plugin string
	on     hostfuncs.HookPoint
	how    string
	// words are those of a refusal, which are for one user and so are not logged.
	words string
}

func (f *Failure) Error() string {
	if f.words != "" {
		return f.summary() + ": " + f.words
	}
	return f.summary()
}

func (f *Failure) summary() string {
	return fmt.Sprintf("the %s hook of the plugin %s %s", f.on, f.plugin, f.how)
}

// LogValue leaves the plugin's own words out.
func (f *Failure) LogValue() slog.Value { return slog.StringValue(f.summary()) }
