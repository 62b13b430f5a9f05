package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
)

// CallTool makes one call that no model asked for. It passes the WrapTool hooks of config.Middleware,
// as a model's call does, and no other hook runs. config needs no Model, and no thread is read or stored.
//
// Of in, only Principal, ThreadID and Resume count. If a hook asks a question, Resume is the
// answer to the first one; any other makes the error match [ErrSuspended].
func CallTool(ctx context.Context, config Config, in Input, call ToolCall) (Result, error) {
	config.Logger = cmp.Or(config.Logger, slog.Default())
	a := &Agent{config: config, tools: map[string]*Tool{}}
	for i, tool := range config.Tools {
		a.tools[tool.Name] = &config.Tools[i]
	}
	in.Unattended = true
	key := in.withDefaults()
	run := &Run{agent: a, input: in, thread: &writer{key: key}, node: stepTools}
	defer run.close()
	call.ID = cmp.Or(call.ID, newCallID())
	pass := func() (Result, error) {
		return run.callGuarded(ctx, Call{ToolCall: call, Run: run, Batch: []ToolCall{call}}, false)
	}

	result, err := pass()
	var questions suspension
	if !errors.As(err, &questions) || in.Resume == nil {
		return result, err
	}
	run.thread.at.Interrupts = questions
	if err := run.thread.at.answer(in.Resume); err != nil {
		return Result{}, err
	}
	return pass()
}
