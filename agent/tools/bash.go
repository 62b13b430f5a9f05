package tools

import (
	"context"
	"io"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/bash"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
)

// BashOptions configure [Bash].
type BashOptions struct {
	// Provider is "wasm", the default; "bubblewrap"; or "host", which has no sandbox:
	// a command can do all that this program can.
	Provider string
	// Timeout is how long one command line may run. The default is 10 minutes.
	Timeout time.Duration
	// Network gives bubblewrap the host's network, loopback and private addresses too.
	Network bool
	// Env is added to the environment. The model can read it.
	Env map[string]string
	// Grant gives wasm hosts to reach, and secrets to send to them, as it would a plugin. Each
	// secret's placeholder is in the environment, under the secret's name. The default is no network.
	Grant hostfuncs.Grant
	// NoPythonFetch keeps wasm from downloading Python at its first use.
	NoPythonFetch bool
	// PythonWheels are pure wheels, or folders of them, to add to wasm's Python.
	PythonWheels []string
}

func (b BashOptions) internal() bash.Options {
	return bash.Options{
		Provider: b.Provider, Timeout: b.Timeout, Network: b.Network, Env: b.Env, Grant: b.Grant,
		Python: pythonpack.Options{NoFetch: b.NoPythonFetch, Wheels: b.PythonWheels},
	}
}

// PreparePython downloads and compiles the Python of a wasm shell ahead of its first use, which takes
// minutes once. The result is kept in the user's cache folder. report gets a line for each step.
func PreparePython(ctx context.Context, o Options, b BashOptions, report func(message string)) error {
	return bash.PreparePython(ctx, builtin.Options(o), b.internal(), report)
}

// Bash returns bash, in the group bash. It fails if the provider can't work on this machine.
func Bash(o Options, b BashOptions) (*Set, error) {
	shell, err := bash.Open(builtin.Options(o).WithDefaults(), b.internal())
	if err != nil {
		return nil, err
	}
	return &Set{Tools: []agent.Tool{previewed(o, shell.Tool())}, parts: []io.Closer{shell}}, nil
}
