//go:build wasip1

// Shell is the guest behind the bash tool's wasm provider: an interpreter and
// its commands in one module.
package main

import (
	"context"
	"time"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/commands"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/curl"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/program"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/shell"
	wire "github.com/deerflow-wasm/deerflow/internal/schema/wire/relay"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire/transcript"
	"github.com/deerflow-wasm/deerflow/pdk"
)

func init() {
	for _, name := range []string{"jq", "file"} {
		commands.All[name] = program.Command(wire.Programs, name, send)
	}
	for _, name := range []string{"python", "python3", "pip", "pip3"} {
		commands.All[name] = program.Command(wire.Python, name, send)
	}
	commands.All["curl"] = curl.Command(fetch)
	pdk.Register(pdk.Plugin{
		Namespace: "deerflow.shell", Title: "Shell", Enabled: true,
		Permissions: pdk.Permissions{Files: "write"},
		Handlers:    []pdk.Handler{pdk.Tool("bash", "Runs a command line on the conversation's files.", bash)},
		Install:     install,
	})
}

func main() {}

type request struct {
	Command string   `json:"command"`
	Env     []string `json:"env"`
	// Timeout comes before the host's own, so that the output so far is not lost.
	Timeout time.Duration `json:"timeout"`
}

type reply struct {
	Output []byte `json:"output"`
	Error  bool   `json:"error"`
}

// bash leaves background jobs where they are: the instance's reset ends them.
func bash(c *pdk.Call, in request) (reply, error) {
	call = c
	ctx, cancel := context.WithTimeoutCause(context.Background(), in.Timeout, transcript.ErrTime(in.Timeout))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	output := &transcript.Transcript{Stop: stop}
	done := make(chan int, 1)
	go func() { done <- shell.Run(ctx, in.Command, in.Env, commands.All, output, stop) }()
	var status int
	select {
	case status = <-done:
	case <-ctx.Done():
	}
	stopped := context.Cause(ctx)
	return reply{[]byte(output.Text(status, stopped)), stopped != nil}, nil
}
