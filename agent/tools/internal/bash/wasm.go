package bash

import (
	"context"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// wasmCommands are the guest's programs. A test holds the two together.
const wasmCommands = "awk base64 basename bash cat chmod cmp column comm cp cut date diff dirname du echo egrep env expr false fgrep find " +
	"grep gunzip gzip head iconv join jq ls md5sum mkdir mktemp mv nl od paste printenv printf pwd readlink realpath rev rm rmdir sed seq sh " +
	"sha1sum sha256sum shuf sleep sort split stat tac tail tar tee timeout touch tr true uniq unzip wc which xargs yes zcat"

const (
	wasmMemory = 512 << 20
	// wasmResult has room for the most output, doubled by marks for invalid bytes, in base64.
	wasmResult = 48 << 20
	// wasmGrace is how long after its own deadline the guest has to hand over its output.
	wasmGrace = 2 * time.Second
)

// wasm runs a command line in the embedded shell guest.
type wasm struct {
	guest   *builtin.Guest
	env     []string
	timeout time.Duration
}

func newWasm(common builtin.Options, o Options) *wasm {
	return &wasm{env: sandboxEnv(o.Env), timeout: o.Timeout, guest: builtin.New(common, builtin.Spec{
		Name: "shell", Grant: hostfuncs.Grant{Files: hostfuncs.FilesWrite},
		Limits: runtime.Limits{Memory: wasmMemory, Timeout: o.Timeout + wasmGrace, Result: wasmResult},
	})}
}

func (w *wasm) describe() string {
	return "There is no Python, Node, git, curl, package manager or network. Besides bash's builtins the only commands are: " + wasmCommands +
		". They take the common GNU options, and refuse any other by name. jq prints the keys of an object sorted. " +
		"Only /mnt/user-data and /tmp can be written."
}

func (w *wasm) run(ctx context.Context, thread agent.ThreadKey, command string) (agent.Result, error) {
	return w.guest.Run(ctx, thread, "bash", struct {
		Command string        `json:"command"`
		Env     []string      `json:"env"`
		Timeout time.Duration `json:"timeout"`
	}{command, w.env, w.timeout})
}

func (w *wasm) close() error { return w.guest.Close() }
