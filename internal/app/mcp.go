package app

import (
	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/extensions"
	"github.com/deerflow-wasm/deerflow/internal/mcpclient"
	"github.com/deerflow-wasm/deerflow/internal/subagent"
	"github.com/deerflow-wasm/deerflow/internal/threadfiles"
)

func (a *App) newMCP() *mcpclient.Pool {
	return mcpclient.New(mcpclient.Options{
		Dir: a.Config.Dir, Logger: a.options.Logger,
		Servers: func() ([]extensions.Connection, error) {
			lookup, err := a.Config.Variables()
			if err != nil {
				return nil, err
			}
			return a.Extensions.Connections(lookup)
		},
		Files: func(key agent.ThreadKey) threadfiles.Thread {
			return threadfiles.Of(a.options.DataDir, key.UserID, key.ThreadID)
		},
	})
}

// unclaimed returns the MCP tools whose names no other tool has. A server chooses its
// own names, and must not stand in for a tool that rules and prompts refer to.
func (a *App) unclaimed(remote, others []agent.Tool) (kept []agent.Tool) {
	taken := map[string]bool{subagent.ToolName: true}
	for _, tool := range others {
		taken[tool.Name] = true
	}
	for _, tool := range remote {
		if taken[tool.Name] {
			a.options.Logger.Warn("MCP tool skipped, as another tool has its name", "name", tool.Name)
			continue
		}
		taken[tool.Name], kept = true, append(kept, tool)
	}
	return kept
}
