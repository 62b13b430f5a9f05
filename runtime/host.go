package runtime

import (
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/tetratelabs/wazero/experimental/sys"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/blockfs"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/tracing"
	"github.com/deerflow-wasm/deerflow/runtime/internal/mount"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

var hostFunctions = hostfuncs.Funcs()

func sandboxFunctions() []sandbox.Function {
	functions := make([]sandbox.Function, len(hostFunctions))
	for i, f := range hostFunctions {
		functions[i] = sandbox.Function{Name: f.Name, Args: len(f.Params)}
	}
	return functions
}

// mountPaths are the preopened folders, in the order of their descriptors. Without the
// grant, using one of the conversation's is denied.
var mountPaths = []string{mountUserData: "/mnt/user-data", mountSkills: "/mnt/skills", mountData: "/data", mountTmp: "/tmp"}

const (
	mountUserData = iota
	mountSkills
	mountData
	mountTmp
	mountCount
)

// startUpHost is the host of a first start-up. Its folders are in no budget, and wait for nothing.
func startUpHost(logger *slog.Logger) *callHost {
	return &callHost{Session: hostfuncs.BeginInstall(logger), ctx: context.Background()}
}

// callHost binds one call's session to the sandbox.
type callHost struct {
	*hostfuncs.Session
	ctx     context.Context // bounds what the guest does in /data and /tmp
	plugin  *Plugin         // nil during start-up
	guest   *sandbox.Guest  // likewise
	mounts  [mountCount]sys.FS
	data    *blockfs.FS
	dataErr error
}

func (*callHost) Reserve(ctx context.Context, n int64) error {
	return internalapi.AccountOf(ctx).Reserve(ctx, n)
}

func (*callHost) SharedMemory(ctx context.Context) *atomic.Int64 {
	return internalapi.RelayOf(ctx).Held
}

func (h *callHost) Call(ctx context.Context, function int, args [][]byte) (byte, []byte) {
	ctx, end := tracing.StartSome(ctx, hostFunctions[function].Name)
	value, err := hostFunctions[function].Call(ctx, h.Session, args)
	end(err)
	if err != nil {
		value = []byte(err.Error())
	}
	return hostfuncs.Status(err), value
}

func (h *callHost) Mount(i int) sys.FS {
	if h.mounts[i] != nil {
		return h.mounts[i]
	}
	switch i {
	case mountUserData:
		h.mounts[i] = mount.UserData(h.Session)
	case mountSkills:
		h.mounts[i] = mount.Skills(h.Session)
	case mountData:
		h.mounts[i] = mount.Blocks(mountData, h.openData)
	case mountTmp:
		h.mounts[i] = mount.Blocks(mountTmp, func() (*blockfs.FS, error) { return h.Tmp(h.ctx), nil })
	}
	return h.mounts[i]
}

// HTTP puts Extism's http_request under our rules. That function has no way to
// return an error, so a request that got no response has the status 0, and the
// reason for its body.
func (h *callHost) HTTP(ctx context.Context, encoded, body []byte) (int, map[string][]string, []byte) {
	ctx, end := tracing.StartSome(ctx, "http_request")
	status, header, reply, err := h.ExtismHTTP(ctx, encoded, body)
	end(err)
	if err != nil {
		return 0, nil, []byte(err.Error())
	}
	return status, header, reply
}
