//go:build !wasip1

package pdktest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
)

const (
	maxInput      = 256 << 10
	maxToolResult = 64 << 10
)

// Caller calls a plugin as one user. Change its fields to change who that is.
type Caller struct {
	pdk.Principal
	// ThreadID is the conversation of its tool calls.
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
	return c.call(hostfuncs.Call{Kind: "action", Name: name, SeesRoles: true}, input, output)
}

// Tool calls a tool by its declared name, as Action calls an action.
func (c Caller) Tool(name string, input, output any) error {
	return c.call(hostfuncs.Call{Kind: "tool", Name: name, ThreadID: c.ThreadID}, input, output)
}

func (c Caller) call(call hostfuncs.Call, input, output any) error {
	payload, err := payloadOf(input)
	if err != nil {
		return err
	}
	call.Principal = identity.Principal(c.Principal)
	result, err := c.host.run(call, payload)
	if err != nil || output == nil {
		return err
	}
	return json.Unmarshal(result, output)
}

func payloadOf(input any) (payload []byte, err error) {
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
	if len(payload) > maxInput {
		return nil, pdk.Invalid("the input is over the limit of 256 KiB")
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
	var mu sync.Mutex // A guest's single thread makes one request at a time.
	path := func(name string) string {
		mu.Lock()
		defer mu.Unlock()
		if real, ok := own.path(name); ok {
			return real
		}
		return files.path(name)
	}

	result, err := h.invoke(host.Conn{Run: runner(ctx, session, &mu), Path: path}, payload)
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the call ran past its deadline: %w", ctx.Err())
	case err != nil:
		return nil, err
	case !json.Valid(result):
		return nil, errors.New("the result is not JSON")
	case call.Kind == "tool" && len(result) > maxToolResult:
		return nil, errors.New("the result is over a tool's limit of 64 KiB")
	}
	if err := files.checkUnchanged(); err != nil {
		return nil, err
	}
	err = own.save()
	if err == nil {
		err = session.Commit(ctx)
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
