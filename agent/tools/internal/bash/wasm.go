package bash

import (
	"context"
	"errors"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire/relay"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire/transcript"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// wasmCommands are the guest's programs. A test holds the two together.
const wasmCommands = "awk base64 basename bash bc cat chmod cmp column comm cp curl cut date diff dirname du echo egrep env envsubst expand expr " +
	"false fgrep file find fold gawk grep gunzip gzip head hexdump hostname iconv id join jq ls md5sum mkdir mktemp mv nl nproc numfmt od paste patch " +
	"printenv printf pwd readlink realpath rev rm rmdir sed seq sh sha1sum sha256sum sha512sum shuf sleep sort split stat strings tac tail tar tee " +
	"timeout touch tr tree true truncate uname uniq unzip wc which whoami xargs xxd yes zcat zgrep zip"

const (
	wasmMemory = 512 << 20
	// wasmResult has room for the most output, doubled by marks for invalid bytes, in base64.
	wasmResult = 48 << 20
	// wasmGrace is how long after its own deadline the guest has to hand over its output.
	wasmGrace = 2 * time.Second
)

// wasm runs a command line in the embedded shell guest, which runs jq, file and Python in others.
type wasm struct {
	guest, programs *builtin.Guest
	python          *python
	env             []string
	network         string // in words
	timeout         time.Duration
}

func newWasm(common builtin.Options, o Options) *wasm {
	limits := runtime.Limits{Memory: wasmMemory, Timeout: o.Timeout + wasmGrace, Result: wasmResult}
	shell := builtin.New(common, builtin.Spec{Name: "shell", Config: o.guestConfig(), Grant: o.guestGrant(), Limits: limits})
	// One user can't have all of the slots, and a pipeline needs one for each of its programs at once.
	limits.Concurrency = 2 * transcript.MaxProcesses
	programs := builtin.New(common, builtin.Spec{Name: "programs", Limits: limits})
	return &wasm{
		guest: shell, programs: programs, python: newPython(common, o, limits),
		env: o.guestEnv(), network: o.describeNetwork(), timeout: o.Timeout,
	}
}

func (w *wasm) describe() string {
	return w.python.describe() + " " + w.network + " Besides bash's builtins the only other commands are: " + wasmCommands +
		". They take the common GNU options, and refuse any other by name. There are no links. " +
		"Only /mnt/user-data and /tmp can be written."
}

func (w *wasm) run(ctx context.Context, thread agent.ThreadKey, command string) (agent.Result, error) {
	started := newPrograms(func(ctx context.Context, guest string) (status int64, err error) {
		if guest == relay.Python {
			return w.python.run(ctx, thread)
		}
		if err := w.programs.Call(ctx, thread, "run", struct{}{}, &status); err != nil {
			return killed, err
		}
		return status, nil
	})
	defer started.close()
	ctx = internalapi.WithRelay(ctx, started.relay(started.answer))
	return w.guest.Run(ctx, thread, "bash", struct {
		Command string        `json:"command"`
		Env     []string      `json:"env"`
		Timeout time.Duration `json:"timeout"`
	}{command, w.env, w.timeout})
}

func (w *wasm) close() error {
	return errors.Join(w.guest.Close(), w.programs.Close(), w.python.close())
}
