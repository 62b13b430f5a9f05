package runtime

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime/internal/dialect"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// ToolError is a failure that a tool written for hyper-mcp or mcp.run reports in
// words meant for the model. It is an ErrFailed.
type ToolError struct{ Text string }

func (e *ToolError) Error() string {
	return fmt.Sprintf("%v: %s", ErrFailed, sandbox.Excerpt([]byte(e.Text)))
}
func (e *ToolError) Unwrap() error { return ErrFailed }

// foreignResultBytes leaves room for the pages and images that such tools return.
// Their own hosts have no limit, and the plugin contract's does not bind them.
const foreignResultBytes = 1 << 20

// declareIn asks a module of another dialect for its tools, with no more power
// than install has, and gives the declaration that they make.
func (p *Plugin) declareIn(ctx context.Context, guest *sandbox.Guest, d dialect.Dialect, file string, enabled any) (declaration []byte, err error) {
	if err := guest.CheckHandler(d.List); err != nil {
		return nil, err
	}
	p.limits.Result = max(p.limits.Result, foreignResultBytes)
	ctx, cancel := context.WithTimeout(ctx, p.limits.Timeout)
	defer cancel()
	host := p.code.config.InstallHost()
	listed, err := guest.Call(ctx, d.List, []byte(d.ListInput), host)
	if err == nil && listed.Code != codeSuccess {
		err = fmt.Errorf("it returned %d: %s", listed.Code, sandbox.Excerpt(listed.Error))
	}
	if err == nil {
		granted := hostfuncs.Permissions{HTTP: p.grant.HTTP, Secrets: slices.Sorted(maps.Keys(p.grant.Secrets)), Files: p.grant.Files}
		declaration, p.adapter, err = d.Declare(dialect.Module{File: file, Enabled: enabled, Permissions: granted}, listed.Output)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.List, err)
	}
	if len(p.grant.HTTP) == 0 && slices.Contains(guest.Imports(), "http_request") {
		host.Log(slog.LevelInfo, []byte("this module can't ask for permissions, so its requests are denied until its record has grant: {http: [HOST]}"))
	}
	return declaration, nil
}

// inputOf gives what the export that handles a call reads.
func (p *Plugin) inputOf(call Call) []byte {
	if p.adapter == nil {
		return call.Input
	}
	return p.adapter.Request(call.Name, call.Input)
}

// outputOf gives the JSON that an export's output stands for.
func (p *Plugin) outputOf(output []byte) ([]byte, error) {
	if p.adapter == nil {
		return output, nil
	}
	result, failure, err := dialect.Result(output)
	switch {
	case err != nil:
		return nil, refusedOutput(output, err)
	case failure == nil:
		return result, nil
	}
	if err := checkSize([]byte(*failure), p.limits.Result); err != nil {
		return nil, err
	}
	return nil, &ToolError{*failure}
}
