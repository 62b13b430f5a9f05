//go:build !wasip1

package pdktest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/author/standin"
	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const (
	maxInput      = 256 << 10
	maxToolResult = 64 << 10
)

// Caller calls a plugin as one user. Change its fields to change who that is.
type Caller struct {
	pdk.Principal
	// ThreadID is the conversation of its tools and hooks.
	ThreadID string
	host     *Host
}

// As gives a caller who is an ordinary user.
func (h *Host) As(userID string) Caller {
	return Caller{Principal: pdk.Principal{UserID: userID}, ThreadID: "thread", host: h}
}

// Action calls an action. The input is JSON text if it is a string, {} if it is
// nil, and otherwise encoded. The result is decoded into output, unless that is
// nil. The error is the handler's own, so errors.Is works on it.
func (c Caller) Action(name string, input, output any) error {
	return c.call(bundle.Action, name, input, output)
}

// Tool calls a tool by its declared name, as Action calls an action.
func (c Caller) Tool(name string, input, output any) error {
	return c.call(bundle.Tool, name, input, output)
}

// Hook calls a hook, as Action calls an action. The input and the output are the ABI's, such as
// {"tool": "bash", "args": {}} and {"deny": "why"}. Keys that the input lacks are added.
func (c Caller) Hook(name string, input, output any) error {
	return c.call(bundle.Hook, name, input, output)
}

// Refusal gives the text that a server would tell the caller of a call that failed with err, or "" if it is private.
func Refusal(err error) string {
	public, _ := errors.AsType[refused](err)
	return public.text
}

// refused is a handler's error, and the part of it that is public.
type refused struct {
	error
	text string
}

func (r refused) Unwrap() error { return r.error }

func (h *Host) handler(kind bundle.Kind, name string) (*bundle.Handler, error) {
	switch handler := h.plugin.Handler(kind, name); {
	case handler == nil:
		return nil, fmt.Errorf("the plugin has no handler %s/%s", kind, name)
	case !handler.AllowedBy(h.allowed):
		return nil, fmt.Errorf("%s/%s is %w: pdktest.Options.Grant does not allow it", kind, name, pdk.ErrDenied)
	default:
		return handler, nil
	}
}

func (c Caller) call(kind bundle.Kind, name string, input, output any) error {
	payload, err := payloadOf(input, cmp.Or(kind.Traits().MaxBytes, maxInput))
	if err != nil {
		return err
	}
	handler, err := c.host.handler(kind, name)
	if err == nil {
		payload, err = standin.Input(handler, payload)
	}
	if err != nil {
		return err
	}
	result, err := c.send(handler, payload)
	if err != nil || output == nil {
		return err
	}
	return json.Unmarshal(result, output)
}

// send gives a handler only as much of the caller as its kind may see.
func (c Caller) send(handler *bundle.Handler, payload []byte) ([]byte, error) {
	traits := handler.Kind.Traits()
	call := hostfuncs.Call{Kind: string(handler.Kind), Name: handler.Name, Principal: identity.Principal(c.Principal), SeesRoles: traits.SeesRoles}
	if traits.InThread && c.ThreadID != "" {
		call.ThreadID, call.Folders.UserData = c.ThreadID, c.host.options.UserData
	}
	c.host.server.Meet(c.UserID)
	if err := c.host.migrate(c.UserID); err != nil {
		return nil, err
	}
	return c.host.run(call, payload)
}

func payloadOf(input any, limit int) (payload []byte, err error) {
	switch input := input.(type) {
	case nil:
		payload = []byte("{}")
	case string:
		payload = []byte(input)
	default:
		payload, err = json.Marshal(input)
		if err != nil {
			return nil, err
		}
	}
	if len(payload) > limit {
		return nil, pdk.Invalid("the input is over the limit of %d KiB", limit>>10)
	}
	if !json.Valid(payload) || bytes.TrimSpace(payload)[0] != '{' {
		return nil, pdk.Invalid("the input is not a JSON object")
	}
	return payload, nil
}

func (h *Host) run(call hostfuncs.Call, payload []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), h.options.Timeout)
	defer cancel()
	session := h.funcs.Begin(call)
	defer session.Close()
	files := h.mount(call)
	own, done := h.ownFolders(ctx, session)
	defer done()
	if call.Kind == string(bundle.Migrate) {
		from, err := session.BeginMigration(ctx)
		if err != nil {
			return nil, err
		} else if from == 0 {
			return nil, session.Commit(ctx)
		}
		payload = fmt.Appendf(nil, `{"from":%d,"to":%d}`, from, h.plugin.DataVersion)
	}
	var mu sync.Mutex // A guest's single thread makes one request at a time.
	path := func(name string) string {
		mu.Lock()
		defer mu.Unlock()
		if real, ok := own.path(name); ok {
			return real
		}
		return files.path(name)
	}

	result, err := h.invoke(host.Conn{Run: runner(ctx, session, &mu), Path: path}, func() []byte { return payload })
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the call ran past its deadline: %w", ctx.Err())
	case err != nil && session.Refusal() != "":
		return nil, refused{err, session.Refusal()}
	case err != nil:
		return nil, err
	case !json.Valid(result):
		return nil, errors.New("the result is not JSON")
	case call.Kind == "tool" && len(result) > maxToolResult:
		return nil, errors.New("the result is over a tool's limit of 64 KiB")
	}
	if err := cmp.Or(h.plugin.Handler(bundle.Kind(call.Kind), call.Name).CheckResult(result), files.checkUnchanged()); err != nil {
		return nil, err
	}
	err = cmp.Or(own.save(), session.FinishJob(ctx, result))
	if err == nil {
		err = session.Commit(ctx)
	}
	if err == nil {
		h.present(call, session.Presented())
	}
	if err != nil && session.StorageFull() != nil {
		return nil, fmt.Errorf("%w: %w", pdk.ErrLimit, session.StorageFull())
	}
	return result, err
}

func runner(ctx context.Context, session *hostfuncs.Session, mu *sync.Mutex) func(string, ...[]byte) []byte {
	funcs := hostfuncs.Funcs()
	return func(name string, args ...[]byte) []byte {
		mu.Lock()
		defer mu.Unlock()
		if ctx.Err() != nil {
			panic("the pdk.Call was used after its deadline, or after its handler returned")
		}
		f := funcs[slices.IndexFunc(funcs, func(f hostfuncs.Func) bool { return f.Name == name })]
		value, err := f.Call(ctx, session, args)
		if err != nil {
			value = []byte(err.Error())
		}
		return append([]byte{hostfuncs.Status(err)}, value...)
	}
}
