package app

import (
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
	"github.com/deerflow-wasm/deerflow/internal/lead/mcpclient"
	"github.com/deerflow-wasm/deerflow/internal/lead/subagent"
)

// configureMCP checks the file, and connects to nothing. Only a server or a turn does, so that a
// command which needs no model starts no program: that program may be this very command.
func (a *App) configureMCP() error {
	a.mcp = mcpclient.New(mcpclient.Options{
		Dir: a.Config.Dir, Logger: a.Logger,
		Servers: func() ([]extensions.Connection, error) {
			lookup, err := a.Config.Variables()
			if err != nil {
				return nil, err
			}
			return a.Extensions.Connections(lookup)
		},
		Changed: func() {
			if a.Changes != nil { // `doctor` connects with no store open.
				a.Changes.Announce(TopicMCP, Everyone)
			}
		},
		Files: func(key agent.ThreadKey) threadfiles.Thread {
			return a.Files.Of(key.UserID, key.ThreadID)
		},
	})
	_, err := a.Extensions.Servers()
	return err
}

// KeepMCPConnected connects ahead of the first run, and follows an administrator's edits at once.
func (a *App) KeepMCPConnected() {
	follow := func() {
		if err := a.mcp.Sync(); err != nil {
			a.Logger.Error("reading the MCP servers", "error", err)
		}
		a.dropOldMCPAccounts(context.Background())
	}
	a.Extensions.AfterSetServers(func() {
		follow()
		a.Changes.Announce(TopicMCP, Everyone)
	})
	follow()
}

// MCPStatus says how this process's connection to each MCP server stands now.
func (a *App) MCPStatus() ([]mcpclient.Status, error) { return a.mcp.StatusNow() }

// addRemoteTools gives r the tools of the MCP servers that are up. No error names a host path.
func (a *App) addRemoteTools(ctx context.Context, userID string, r *recipe) (err error) {
	r.remote, r.remoteVersion, err = a.mcp.ToolsFor(ctx, userID)
	if err == nil || ctx.Err() != nil {
		return err
	}
	a.Logger.ErrorContext(ctx, "reading the MCP servers", "error", err)
	return errors.New("the settings of the MCP servers could not be read; the log has the cause")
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
			a.Logger.Warn("MCP tool skipped, as another tool has its name", "name", tool.Name)
			continue
		}
		taken[tool.Name], kept = true, append(kept, tool)
	}
	return kept
}
