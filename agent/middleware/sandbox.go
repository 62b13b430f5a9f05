package middleware

import (
	"cmp"
	"context"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/longresult"
)

// maxReadChars leaves read_file, which is how a saved result is read, to its own limit.
const maxReadChars = 60_000

// SandboxOptions configure [Sandbox].
type SandboxOptions struct {
	// Provider is what runs bash, for the state to name. The default is "wasm".
	Provider string
	// FileQuota is the size of a thread's folder, in bytes, past which no result is
	// saved there. The default is 1 GiB.
	FileQuota int64
}

// Sandbox records the thread's sandbox in the state, and keeps a tool's result of more than
// 12,000 characters there as a file. The model gets its start and end, and the file's path.
// With no dataDir the rest is dropped.
func Sandbox(dataDir string, o SandboxOptions) agent.Middleware {
	return agent.Middleware{
		Name: NameSandbox,
		BeforeRun: func(_ context.Context, run *agent.Run) error {
			sandbox := agent.Sandbox{ID: run.Thread().ThreadID, Type: cmp.Or(o.Provider, "wasm")}
			if run.State().Sandbox == sandbox {
				return nil
			}
			return run.Update(agent.Update{Sandbox: sandbox})
		},
		WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
			limit := longresult.MaxChars
			if call.Name == "read_file" {
				limit = maxReadChars
			}
			return longresult.Saver{Dir: dataDir, Quota: o.FileQuota}.Last(ctx, call, next, limit)
		},
	}
}
