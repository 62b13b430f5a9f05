package builtin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Tool offers the guest's handler of that name to a model. Args gives the schema,
// as for agent.NewTool, and is what the handler gets.
func Tool[Args any](g *Guest, name, group, description string) agent.Tool {
	tool := agent.NewTool(name, description, func(ctx context.Context, call agent.Call, args Args) (agent.Result, error) {
		return g.Run(ctx, call.Run.Thread(), name, args)
	})
	tool.Group = group
	return tool
}

// Run calls a handler that returns a wire.Reply. Any failure is
// a result that says what happened, unless ctx has ended.
func (g *Guest) Run(ctx context.Context, thread agent.ThreadKey, handler string, input any) (agent.Result, error) {
	var reply wire.Reply
	switch err := g.Call(ctx, thread, handler, input, &reply); {
	case err == nil:
		return agent.Result{Text: reply.Text + string(reply.Output), IsError: reply.Error}, nil
	case ctx.Err() != nil:
		return agent.Result{}, ctx.Err()
	default:
		return Failed(err), nil
	}
}

// Failed is the result that tells a model of err.
func Failed(err error) agent.Result {
	return agent.Result{Text: "Error: " + err.Error(), IsError: true}
}

// Call runs a tool handler on a thread's files, once the guest is loaded, and
// decodes its result into output. The text of an error is fit for a model.
func (g *Guest) Call(ctx context.Context, thread agent.ThreadKey, handler string, input, output any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // or markup would count six times toward the limit on input
	if err := encoder.Encode(input); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.closed, cancel)()
	l := g.loading()
	defer g.release()
	if err := g.await(ctx, l); err != nil {
		return err
	}
	if errors.Is(l.err, pythonpack.ErrCompileMemory) {
		return pythonpack.ErrCompileMemory
	} else if l.err != nil {
		return errors.New("this tool could not be loaded; the server's log has the cause")
	}
	folders := hostfuncs.Folders{Skills: g.options.SkillsDir, HiddenSkills: g.options.HiddenSkills, BuiltinSkills: g.options.BuiltinSkills}
	if g.options.DataDir != "" {
		files := g.options.Files().Of(thread.UserID, thread.ThreadID)
		folders.UserData, folders.Quota = files.HostDir(), files.Quota()
	}
	result, err := l.registry.Call(ctx, runtime.Call{
		Kind: bundle.Tool, Namespace: g.namespace(), Name: handler, Input: encoded.Bytes(),
		Principal: identity.Principal{UserID: thread.UserID}, ThreadID: thread.ThreadID, Folders: folders,
	})
	if err != nil {
		return failure{g.explain(err), err}
	}
	return json.Unmarshal(result, output)
}

// Load compiles and starts the guest, and calls nothing. Its error is for an operator.
func (g *Guest) Load(ctx context.Context) error {
	l := g.loading()
	defer g.release()
	if err := g.await(ctx, l); err != nil {
		return err
	}
	return l.err
}

// await waits for a load to end, whether it succeeds or not. That takes none of the time of the caller's job.
func (g *Guest) await(ctx context.Context, l *load) error {
	defer internalapi.RelayOf(ctx).Clock.Stop()()
	for compiling := l.compiling; ; compiling = nil {
		select {
		case <-l.done:
			return nil
		default:
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-l.done:
		case <-compiling:
			defer g.spec.Compiling(ctx)()
		}
	}
}

// ErrNoRoom tells a model that the server is overloaded.
var ErrNoRoom = errors.New("the server has no room for this call now; try again shortly")

// failure has the words for a model, and the runtime's error for errors.Is.
type failure struct {
	text  string
	cause error
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return f.cause }

func (g *Guest) explain(err error) string {
	limits, cause := g.spec.Limits, err.Error()
	if inner := errors.Unwrap(err); inner != nil {
		cause = inner.Error() // without the names of the plugin and the handler
	}
	switch {
	case errors.Is(err, runtime.ErrTimeout):
		return fmt.Sprintf("stopped at the time limit of %g seconds", limits.Timeout.Seconds())
	case errors.Is(err, runtime.ErrOverloaded):
		return ErrNoRoom.Error()
	case errors.Is(err, runtime.ErrInputTooLarge):
		return fmt.Sprintf("the arguments are over the limit of %d KiB", runtime.MaxInputBytes>>10)
	case strings.Contains(cause, "over the memory limit"):
		return fmt.Sprintf("stopped at the memory limit of %d MiB", limits.Memory>>20)
	}
	// A guest knows no path of the host, so it can't name one. What follows the first line is a trace.
	cause, _, _ = strings.Cut(cause, "\n")
	return cause
}
