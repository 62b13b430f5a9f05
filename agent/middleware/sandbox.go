package middleware

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/excerpt"
	"github.com/deerflow-wasm/deerflow/internal/threadfiles"
)

const (
	maxResultChars = 12_000
	// maxReadChars leaves read_file, which is how a saved result is read, to its own limit.
	maxReadChars = 60_000
	previewChars = 3000
	// maxSavedBytes bounds what one call can put on the disk.
	maxSavedBytes = 16 << 20
)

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
			result, err := next(ctx, call)
			limit := maxResultChars
			if call.Name == "read_file" {
				limit = maxReadChars
			}
			if length := utf8.RuneCountInString(result.Text); length > limit {
				result.Text = fmt.Sprintf("%s\n\n[Truncated: the result has %d characters, and only its start and end are shown.%s]",
					excerpt.Ends(result.Text, previewChars), length, saveResult(dataDir, o.FileQuota, call, result.Text))
			}
			return result, err
		},
	}
}

// saveResult returns a sentence on where the text was saved, or "" if it was not.
func saveResult(dataDir string, quota int64, call agent.Call, text string) string {
	if dataDir == "" || len(text) > maxSavedBytes {
		return ""
	}
	path := fmt.Sprintf("%s/.tool-results/%s-%.10s.txt", threadfiles.Workspace, call.Name, rand.Text())
	if err := filesOf(dataDir, call.Run).WithQuota(quota).WriteFile(path, []byte(text)); err != nil {
		call.Run.Logger().Warn("a long tool result was not saved", "tool", call.Name, "error", err)
		return ""
	}
	return " All of it is saved in " + path
}
