package tools

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/longresult"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// Options are what the built-in tools that run in the sandbox have in common.
type Options struct {
	// DataDir holds the threads' files, and SkillsDir the skills.
	DataDir, SkillsDir string
	// HiddenSkills and BuiltinSkills are those of hostfuncs.Folders.
	HiddenSkills  func() []string
	BuiltinSkills func() string
	// CacheDir and Budget are those of runtime.Options.
	CacheDir string
	Budget   *runtime.Budget
	// FileQuota is the size of a thread's folder, in bytes, past which nothing is
	// written there. The default is 1 GiB.
	FileQuota int64
	// Logger defaults to slog.Default.
	Logger *slog.Logger
	// Observe is that of runtime.Options.
	Observe func(call runtime.Call, took time.Duration, err error)
}

// Set is some built-in tools, with the guests that run them. A guest is compiled for its
// first call. Any number of agents may share a Set.
type Set struct {
	Tools []agent.Tool
	// Previews is set only by [Files].
	Previews *Previews

	parts []io.Closer
}

// Close stops the calls under way, and frees the guests.
func (s *Set) Close() (err error) {
	for _, part := range s.parts {
		err = errors.Join(err, part.Close())
	}
	return err
}

func (o Options) files() threadfiles.Store { return builtin.Options(o).Files() }

func (o Options) saver() longresult.Saver { return longresult.Saver(o.files()) }

// previewed makes a tool save its long results itself, so that an agent with no middleware is not flooded.
func previewed(o Options, tool agent.Tool) agent.Tool {
	run := tool.Run
	tool.Run = func(ctx context.Context, call agent.Call) (agent.Result, error) {
		result, err := run(ctx, call)
		result.Text = o.saver().Ends(ctx, call, result.Text, longresult.MaxChars)
		return result, err
	}
	return tool
}
