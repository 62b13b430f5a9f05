package runtime

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/logs"
	"github.com/deerflow-wasm/deerflow/internal/schema"
	"github.com/deerflow-wasm/deerflow/internal/tracing"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// maxHostSpans keeps a guest that calls the host in a loop from flooding a trace.
const maxHostSpans = 100

// Kind says which of a plugin's handlers a name belongs to.
type Kind string

const (
	// Action is a handler that the plugin's browser code calls.
	Action Kind = "action"
	// Tool is a handler that the model calls.
	Tool Kind = "tool"
)

// Call is one use of a plugin's action or tool.
type Call struct {
	// Kind is Action or Tool.
	Kind Kind
	// Namespace is the plugin's, and Name the handler's as the plugin declares it.
	Namespace, Name string
	// Input is a JSON object.
	Input []byte
	// Principal is the caller, who must have a UserID: it scopes the plugin's
	// storage. A tool sees nothing else of it.
	Principal identity.Principal
	// ThreadID and Folders are those of the conversation in which a tool is
	// called, if any. An action has neither.
	ThreadID string
	Folders  hostfuncs.Folders
}

// Call runs a handler and gives its result. If that succeeds, its writes to storage
// are durable; if not, none of them is kept. When ctx ends, the handler is stopped.
func (r *Registry) Call(ctx context.Context, call Call) (result json.RawMessage, err error) {
	p := r.use(call.Namespace)
	if p == nil {
		return nil, because(ErrNoPlugin, call.Namespace)
	}
	defer p.calls.Done()
	export := p.exportOf(call.Kind, call.Name)
	if export == "" {
		return nil, r.logged(ctx, call, because(ErrNoHandler, call.Name))
	}
	began := time.Now()
	ctx, end := tracing.Start(ctx, "plugin.call", "plugin.namespace", call.Namespace, "plugin.handler", call.Name)
	if err = p.check(ctx, call); err == nil {
		result, err = p.run(ctx, call, export)
	}
	end(err)
	if r.observe != nil {
		r.observe(call, time.Since(began), err)
	}
	return result, r.logged(ctx, call, err)
}

// check refuses a call that can't be run.
func (p *Plugin) check(ctx context.Context, call Call) error {
	switch {
	case !p.contribution.Enabled:
		return ErrDisabled
	case len(call.Input) > MaxInputBytes:
		return ErrInputTooLarge
	case call.Principal.UserID == "":
		return because(ErrFailed, "the caller has no user id")
	}
	if err := schema.CheckObject(call.Input); errors.Is(err, schema.ErrTooDeep) {
		return because(ErrInvalidInput, err)
	} else if err != nil {
		return ErrNotObject
	}
	if call.Kind == Action {
		return nil
	}
	i := slices.IndexFunc(p.contribution.Tools, func(t bundle.Tool) bool { return t.Name == call.Name })
	return classify(p.contribution.Tools[i].CheckInput(ctx, call.Input), ErrSchema)
}

// run takes a checked call through the sandbox, and commits its writes.
func (p *Plugin) run(ctx context.Context, call Call, export string) (json.RawMessage, error) {
	session := p.host.Begin(call.forHost(ctx))
	defer session.Close()
	returned, err := p.invoke(ctx, call, export, session)
	var result json.RawMessage
	if err == nil {
		result, err = p.resultOf(call.Kind, returned)
	}
	if err != nil && session.StorageFailed() {
		return nil, because(ErrUnavailable, err)
	} else if err != nil {
		return nil, err
	}
	// Giving up now would leave the caller not knowing whether the writes were kept.
	if err := session.Commit(context.WithoutCancel(ctx)); err != nil {
		return nil, because(ErrUnavailable, err)
	}
	return result, nil
}

// invoke holds a concurrency slot only while the guest runs, so that
// more calls than there are slots can share a commit.
func (p *Plugin) invoke(ctx context.Context, call Call, export string, session *hostfuncs.Session) (sandbox.Result, error) {
	if err := p.slots.Acquire(ctx, call.Principal.UserID); err != nil {
		return sandbox.Result{}, classify(err, ErrOverloaded)
	}
	defer p.slots.Release(call.Principal.UserID)
	ctx, cancel := context.WithTimeout(ctx, p.limits.Timeout)
	defer cancel()
	returned, err := p.guest.Call(tracing.Allow(ctx, maxHostSpans), export, p.inputOf(call), callHost{session})
	return returned, classify(err, ErrFailed)
}

// exportOf finds the export that handles an action or a tool. It is empty if there is none.
func (p *Plugin) exportOf(kind Kind, name string) string {
	switch kind {
	case Action:
		for _, action := range p.contribution.Actions {
			if action.Name == name {
				return action.Export
			}
		}
	case Tool:
		for i := range p.contribution.Tools {
			if tool := &p.contribution.Tools[i]; tool.Name == name {
				return tool.Export
			}
		}
	}
	return ""
}

func (c Call) forHost(ctx context.Context) hostfuncs.Call {
	call := hostfuncs.Call{Kind: string(c.Kind), Name: c.Name, Principal: c.Principal, RequestID: logs.RequestID(ctx)}
	if c.Kind == Tool {
		call.ThreadID, call.Folders = c.ThreadID, c.Folders
	}
	return call
}

// classify gives err the kind that it has in any step of a call, or else the step's own.
func classify(err, otherwise error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.Is(err, context.DeadlineExceeded):
		return ErrTimeout
	case errors.Is(err, sandbox.ErrOverBudget):
		return because(ErrOverloaded, err)
	}
	return because(otherwise, err)
}

// logged tells the operator of a failed call, and adds the plugin and the handler to the error.
func (r *Registry) logged(ctx context.Context, call Call, err error) error {
	if err == nil {
		return nil
	}
	level := slog.LevelDebug // for a fault of the caller's, who is told all there is
	switch {
	case errors.Is(err, ErrInvalidInput), errors.Is(err, ErrSchema):
		level = slog.LevelInfo
	case errors.Is(err, ErrFailed), errors.Is(err, ErrTimeout), errors.Is(err, ErrOverloaded), errors.Is(err, ErrResultTooLarge):
		level = slog.LevelWarn
	case errors.Is(err, ErrUnavailable):
		level = slog.LevelError
	}
	r.logger.Log(ctx, level, "plugin call failed",
		"plugin", call.Namespace, string(call.Kind), call.Name, "user", call.Principal.UserID, "error", err)
	return fmt.Errorf("plugin %q: %s %q: %w", call.Namespace, call.Kind, call.Name, err)
}
