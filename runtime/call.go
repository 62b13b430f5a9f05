package runtime

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/schema"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/tracing"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// maxHostSpans keeps a guest that calls the host in a loop from flooding a trace.
const maxHostSpans = 100

// Call is one use of a plugin's handler.
type Call struct {
	// Kind is the handler's, such as bundle.Action or bundle.Tool.
	Kind bundle.Kind
	// Namespace is the plugin's, and Name the handler's as the plugin declares it.
	Namespace, Name string
	// Input is a JSON object.
	Input []byte
	// Principal is the caller, who must have a UserID: it scopes the plugin's
	// storage. Only an action sees more of it.
	Principal identity.Principal
	// ThreadID and Folders are those of the conversation in which a tool or
	// a hook is called, if any. Other kinds have neither.
	ThreadID string
	Folders  hostfuncs.Folders
	// Depth counts the runs that plugins started in the chain that led to this call.
	Depth int
	// Present, if set, is given the files that a tool presents, once it has succeeded.
	Present func(paths []string)

	job *hostfuncs.Job
}

// Call runs a handler and gives its result. If that succeeds, its writes to storage
// are durable; if not, none of them is kept, unless the error is ErrOutcomeUnknown.
// When ctx ends, the handler is stopped.
// If there is no room for the call, an action waits two seconds, and a tool until ctx ends.
func (r *Registry) Call(ctx context.Context, call Call) (result json.RawMessage, err error) {
	p := r.use(call.Namespace)
	if p == nil {
		return nil, because(ErrNoPlugin, call.Namespace)
	}
	defer p.calls.Done()
	handler := p.contribution.Handler(call.Kind, call.Name)
	if handler == nil {
		return nil, r.logged(ctx, call, because(ErrNoHandler, call.Name))
	}
	began := time.Now()
	ctx, end := tracing.Start(ctx, "plugin.call", "plugin.namespace", call.Namespace, "plugin.handler", call.Name)
	err = p.check(ctx, call, handler)
	if err == nil {
		err = p.migrate(ctx, call)
	}
	if err == nil {
		result, err = p.run(ctx, call, handler, call.Kind.Traits())
	}
	end(err)
	if r.observe != nil {
		r.observe(call, time.Since(began), err)
	}
	return result, r.logged(ctx, call, err)
}

// check refuses a call that can't be run.
func (p *Plugin) check(ctx context.Context, call Call, handler *bundle.Handler) error {
	switch limit := cmp.Or(call.Kind.Traits().MaxBytes, MaxInputBytes); {
	case !p.contribution.Enabled:
		return ErrDisabled
	case !handler.AllowedBy(p.allowed):
		return ErrNotGranted
	case len(call.Input) > limit:
		return because(ErrInputTooLarge, "the limit is "+humanize.IBytes(uint64(limit)))
	case call.Folders.Quota < 0:
		return because(ErrFailed, "the folder's quota is negative")
	case call.Principal.UserID == "":
		return because(ErrFailed, "the caller has no user id")
	}
	if err := schema.CheckObject(call.Input); errors.Is(err, schema.ErrTooDeep) {
		return because(ErrInvalidInput, err)
	} else if err != nil {
		return ErrNotObject
	}
	err := handler.CheckInput(ctx, call.Input)
	if err != nil && ctx.Err() == nil {
		return &SchemaError{err.Error()}
	}
	return classify(err, ErrSchema)
}

// run takes a checked call through the sandbox, and commits its writes.
func (p *Plugin) run(ctx context.Context, call Call, handler *bundle.Handler, traits bundle.Traits) (json.RawMessage, error) {
	input := p.inputOf(call)
	account, err := p.shares.open(ctx, call.Principal.UserID, p.code.startsWith+int64(len(input)), traits.CallerRetries)
	if err != nil {
		return nil, classify(cmp.Or(ctx.Err(), err), ErrOverloaded)
	}
	defer account.close()
	session := p.host.Begin(call.forHost(ctx, traits))
	defer session.Close()
	returned, err := p.invoke(ctx, account, handler, input, session)
	var result json.RawMessage
	if err == nil {
		result, err = p.resultOf(handler, returned)
	}
	switch {
	case err != nil && session.StorageFailed():
		return nil, because(ErrUnavailable, err)
	case returned.Code != codeSuccess && session.Refusal() != "":
		return nil, &Refusal{session.Refusal()}
	case errors.Is(err, ErrFailed) && session.StorageFull() != nil:
		return nil, fmt.Errorf("%w: %w", session.StorageFull(), err)
	case err != nil:
		return nil, account.blame(err)
	}
	if err := commit(ctx, session, result); err != nil {
		return nil, err
	}
	if paths := session.Presented(); paths != nil && call.Present != nil {
		call.Present(paths)
	}
	return result, nil
}

func commit(ctx context.Context, session *hostfuncs.Session, result json.RawMessage) error {
	err := session.FinishJob(ctx, result)
	if err == nil {
		// Giving up now would leave the caller not knowing whether the writes were kept.
		err = session.Commit(context.WithoutCancel(ctx))
	}
	switch {
	case err == nil, errors.Is(err, ErrNoRoom), errors.Is(err, hostfuncs.ErrJobGone):
		return err
	case errors.Is(err, ErrOutcomeUnknown):
		return because(ErrOutcomeUnknown, err)
	case errors.Is(err, ErrStorageFull):
		return fmt.Errorf("%w: %w", err, ErrFailed)
	}
	return because(ErrUnavailable, err)
}

// invoke runs the guest. Its time starts when the call has what it needs, and the code is loaded.
func (p *Plugin) invoke(ctx context.Context, account *account, handler *bundle.Handler, input []byte, session *hostfuncs.Session) (sandbox.Result, error) {
	defer account.stop()
	guest, err := p.code.acquire(ctx)
	if err != nil {
		return sandbox.Result{}, classify(err, ErrFailed)
	}
	defer p.code.release()
	ctx, cancel := internalapi.RelayOf(ctx).Clock.WithTimeout(internalapi.WithAccount(ctx, account), p.limits.Timeout)
	defer cancel()
	host := &callHost{Session: session, ctx: tracing.Allow(ctx, maxHostSpans), plugin: p, guest: guest}
	if handler.Kind == bundle.Migrate {
		return host.migrate(handler)
	}
	returned, err := host.call(handler.Export, input)
	return returned, guestFailure(ctx, err)
}

// guestFailure classifies the error of a guest that ran under ctx.
func guestFailure(ctx context.Context, err error) error {
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		err = context.DeadlineExceeded
	}
	return classify(err, ErrFailed)
}

// forHost gives the host functions only as much of the call as its kind may see.
func (c Call) forHost(ctx context.Context, traits bundle.Traits) hostfuncs.Call {
	call := hostfuncs.Call{
		Kind: string(c.Kind), Name: c.Name, Principal: c.Principal, SeesRoles: traits.SeesRoles,
		Depth: c.Depth, Job: c.job, RequestID: logs.RequestID(ctx),
	}
	if traits.InThread {
		call.ThreadID, call.Folders = c.ThreadID, c.Folders
		call.Reserve = func(bytes, entries int64) error { return diskroom.Take(ctx, bytes+entries*diskroom.PerEntry) }
	}
	return call
}

// classify maps cancellation and a deadline to the same errors in every step of a
// call. Any other error is wrapped in otherwise.
func classify(err, otherwise error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.Is(err, context.DeadlineExceeded):
		return ErrTimeout
	}
	return because(otherwise, err)
}

// logged tells the operator of a failed call, and adds the plugin and the handler to the error.
func (r *Registry) logged(ctx context.Context, call Call, err error) error {
	if err == nil {
		return nil
	}
	level := slog.LevelDebug // The caller is at fault, and the error tells them all that is known.
	switch {
	case errors.Is(err, ErrInvalidInput), errors.Is(err, ErrSchema):
		level = slog.LevelInfo
	case errors.Is(err, ErrFailed), errors.Is(err, ErrTimeout), errors.Is(err, ErrOverloaded), errors.Is(err, ErrResultTooLarge):
		level = slog.LevelWarn
	case errors.Is(err, ErrUnavailable), errors.Is(err, ErrOutcomeUnknown):
		level = slog.LevelError
	}
	cause := err
	if errors.Is(err, ErrSchema) && !r.logger.Enabled(ctx, slog.LevelDebug) {
		cause = ErrSchema // The validator quotes the input, which a user or a model wrote.
	}
	r.logger.Log(ctx, level, "plugin call failed",
		"plugin", call.Namespace, string(call.Kind), call.Name, "user", call.Principal.UserID, "error", cause)
	return fmt.Errorf("plugin %q: %s %q: %w", call.Namespace, call.Kind, call.Name, err)
}
