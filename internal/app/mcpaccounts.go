package app

import (
	"context"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/lead/mcpclient"
)

// MCPAccounts lists the MCP servers to which a user can sign in, or has.
func (a *App) MCPAccounts(ctx context.Context, userID string) ([]mcpclient.Account, error) {
	a.dropOldMCPAccounts(ctx) // The file may have been edited by hand.
	return a.mcp.Accounts(ctx, userID)
}

// MCPSignIn is a user's account with one of those.
func (a *App) MCPSignIn(name, userID string) (mcpclient.SignIn, error) {
	return a.mcp.SignIn(name, userID)
}

// dropOldMCPAccounts deletes all users' tokens for the servers that have been removed or given another URL.
// Only a server does so: a command may have been given another configuration.
func (a *App) dropOldMCPAccounts(ctx context.Context) {
	keys, err := a.Extensions.AccountKeys()
	if last := a.mcpAccountKeys.Load(); err != nil || last != nil && slices.Equal(*last, keys) {
		return // A file that can't be read is reported where it is used.
	}
	err = a.Store.DropPluginItems(ctx, func(namespace string) bool {
		key, isMCP := strings.CutPrefix(namespace, mcpclient.AccountsNamespace)
		return isMCP && !slices.Contains(keys, key)
	})
	if err != nil {
		a.Logger.ErrorContext(ctx, "cannot delete the tokens of a removed MCP server", "error", err)
		return
	}
	a.mcpAccountKeys.Store(&keys)
}
