// Package bash is the bash tool, and the three providers that can run its command
// lines: wasm, bubblewrap and host.
package bash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
)

// The providers.
const (
	Wasm       = "wasm"
	Bubblewrap = "bubblewrap"
	// Host has no sandbox: a command can do all that the server's user can.
	Host = "host"
)

// Options choose and configure a provider.
type Options struct {
	// Provider defaults to Wasm.
	Provider string
	// Timeout is how long one command line may run. The default is 10 minutes.
	Timeout time.Duration
	// Network gives Bubblewrap the host's network, loopback and private addresses too.
	Network bool
	// Env is added to the environment. The model can read it.
	Env map[string]string
	// Grant has the hosts that Wasm may reach, and the secrets that it may send to them.
	Grant hostfuncs.Grant
	// Python says how Wasm comes by the Python pack.
	Python pythonpack.Options

	pythonQuiet time.Duration // for tests
}

// Shell runs command lines on threads' files. It is safe for concurrent use.
type Shell struct {
	provider provider
	dataDir  string
	timeout  time.Duration
}

type provider interface {
	// describe tells the model what it can run.
	describe() string
	run(ctx context.Context, thread agent.ThreadKey, command string) (agent.Result, error)
	close() error
}

// Open fails if the provider can't work on this machine, and says what to change.
func Open(common builtin.Options, o Options) (s *Shell, err error) {
	common = common.WithDefaults()
	o.Timeout = cmp.Or(o.Timeout, 10*time.Minute)
	o.Python.Logger, o.pythonQuiet = common.Logger, cmp.Or(o.pythonQuiet, pythonQuiet)
	if err := o.checkGrant(); err != nil {
		return nil, fmt.Errorf("sandbox grant: %w", err)
	}
	s = &Shell{dataDir: common.DataDir, timeout: o.Timeout}
	switch cmp.Or(o.Provider, Wasm) {
	case Wasm:
		s.provider = newWasm(common, o)
	case Bubblewrap:
		s.provider, err = newBubblewrap(common, o)
	case Host:
		s.provider, err = newHost(common, o)
	default:
		err = errors.New("expected wasm, bubblewrap or host")
	}
	if err != nil {
		return nil, fmt.Errorf("sandbox provider %s: %w", o.Provider, err)
	}
	return s, nil
}

// Close ends the command lines under way.
func (s *Shell) Close() error { return s.provider.close() }

type arguments struct {
	Description string `json:"description,omitempty" jsonschema_description:"A few words for the user on why you run this."`
	Command     string `json:"command" jsonschema_description:"The command line or script."`
}

// Tool gives the bash tool.
func (s *Shell) Tool() agent.Tool {
	description := fmt.Sprintf("Runs a bash command line, and returns its output and errors, with the exit code if that is not 0. "+
		"Each call starts a new shell in %s, with no input: files last from call to call, but variables, cd and background jobs do not. "+
		"/mnt/skills is read-only. A call is stopped after %g seconds, and long output is saved in a file.\n%s",
		threadfiles.Workspace, s.timeout.Seconds(), s.provider.describe())
	tool := agent.NewTool("bash", description, func(ctx context.Context, call agent.Call, args arguments) (agent.Result, error) {
		return s.Run(withProgress(ctx, call.Run.Emit), call.Run.Thread(), args.Command)
	})
	tool.Group, tool.Ordered = "bash", true
	return tool
}

// Run runs one command line. A status other than 0 is an ordinary result; one that
// was stopped at a limit is an error result. The error is nil unless ctx has ended.
func (s *Shell) Run(ctx context.Context, thread agent.ThreadKey, command string) (agent.Result, error) {
	if strings.Contains(command, "\x00") {
		return failed("the command has a NUL character"), nil
	}
	if err := filesOf(s.dataDir, thread).Create(); err != nil {
		return failed(err.Error()), nil
	}
	return s.provider.run(ctx, thread, command)
}

func failed(reason string) agent.Result { return agent.Result{Text: "Error: " + reason, IsError: true} }

func filesOf(dataDir string, thread agent.ThreadKey) threadfiles.Thread {
	return threadfiles.Store{Dir: dataDir}.Of(thread.UserID, thread.ThreadID)
}

// sandboxEnv is the whole environment in a sandbox. None of it comes from the server's.
func sandboxEnv(added map[string]string) []string {
	return environ(map[string]string{
		"HOME": threadfiles.Workspace, "PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8", "TMPDIR": "/tmp", "USER": "user",
	}, added)
}

func environ(base, added map[string]string) (pairs []string) {
	maps.Copy(base, added)
	for _, name := range slices.Sorted(maps.Keys(base)) {
		pairs = append(pairs, name+"="+base[name])
	}
	return pairs
}
