package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/gateway/mcpserver"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/author/offline"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

type mcpCommand struct {
	callerFlags
	files string
}

func newMCPCommand() *cobra.Command {
	var c mcpCommand
	cmd := &cobra.Command{
		Use:   "mcp BUNDLE...",
		Short: "Serve bundles' tools to an MCP client, on standard input and output",
		Long: `Serve the tools of the bundles over the Model Context Protocol, in the same sandbox
as the server's. An MCP client starts this command, and talks to it on standard
input and output. The bundles have no grants but those of --plugin-config.
Their jobs run while it does, and a user secret NAME is read from DEERFLOW_SECRET_NAME.`,
		Example: `  deerflow mcp notes.zip time.wasm`,
		Args:    cobra.MinimumNArgs(1),
		RunE:    c.run,
	}
	c.register(cmd)
	cmd.Flags().Lookup("data-dir").Usage = "keep what the plugins store in this `DIR` (default one for each bundle, in the user's configuration folder)"
	cmd.Flags().StringVar(&c.files, "files", "", "`DIR` that tools with the files grant see as /mnt/user-data")
	return cmd
}

func (c *mcpCommand) run(cmd *cobra.Command, paths []string) error {
	sources, err := c.sources(paths)
	if err != nil {
		return err
	}
	if info, err := os.Stat(c.files); c.files != "" && (err != nil || !info.IsDir()) {
		return usagef("--files %q is not a folder", c.files)
	}
	tellIfStale(cmd, paths...)
	logger := newLogger(cmd)
	folders := new(bundleFolders)
	registry, closeAll, err := c.openRegistry(folders, logger)
	if err != nil {
		return err
	}
	defer closeAll()
	ctx, stop := untilStopped(cmd)
	defer stop()
	if err := offline.LoadAll(ctx, registry, sources); err != nil {
		return err
	}
	if err := folders.note(registry); err != nil {
		return err
	}
	called := make(chan struct{}, 1)
	service := mcpserver.Service{
		Principal: identity.Principal{UserID: c.user}, Tools: toolsByDeclaredName(registry),
		Call: c.caller(registry, called), Plugins: registry, Explain: error.Error,
	}
	if len(service.Tools) == 0 {
		return fmt.Errorf("no enabled plugin has a tool; `deerflow plugin inspect %s` shows what it offers", paths[0])
	}
	logger.Info("serving MCP on standard input and output", "tools", len(service.Tools))
	for namespace := range folders.places {
		if folder, err := folders.folder(namespace); err == nil && c.dataDir == "" {
			logger.Info("what the plugin stores is kept in its own data folder", "plugin", namespace, "folder", folder)
		}
	}
	warnOfServerPowers(registry, logger)
	var jobs sync.WaitGroup
	jobsCtx, stopJobs := context.WithCancel(ctx)
	jobs.Go(func() { offline.RunJobs(jobsCtx, registry, c.user, called, logger) })
	defer jobs.Wait()
	defer stopJobs()
	if err := service.Run(ctx, &mcp.StdioTransport{}); err != nil && !errors.Is(err, context.Canceled) {
		return fmt.Errorf("talking to the MCP client: %w", err)
	}
	return nil
}

func warnOfServerPowers(registry *runtime.Registry, logger *slog.Logger) {
	for _, plugin := range registry.Plugins() {
		c := plugin.Contribution()
		if lacking := offline.ServerOnly(c.Permissions); !lacking.IsEmpty() {
			logger.Warn("the plugin asks for what only a server provides; `deerflow run` serves its tools at /mcp", "plugin", c.Namespace, "lacking", lacking.String())
		}
	}
}

// caller signals on called after each call, unless a signal is waiting there.
func (c *mcpCommand) caller(registry *runtime.Registry, called chan<- struct{}) func(context.Context, app.ToolCall) (json.RawMessage, error) {
	return func(ctx context.Context, req app.ToolCall) (json.RawMessage, error) {
		defer func() {
			select {
			case called <- struct{}{}:
			default:
			}
		}()
		return registry.Call(ctx, runtime.Call{
			Kind: bundle.Tool, Namespace: req.Namespace, Name: req.Name, Input: req.Input,
			Principal: req.Principal, Folders: hostfuncs.Folders{UserData: c.files},
		})
	}
}

// toolsByDeclaredName keeps names short, since clients put the server's before
// them. Only tools whose names clash get the long ones that the agent uses.
func toolsByDeclaredName(registry *runtime.Registry) []app.PluginTool {
	var tools []app.PluginTool
	uses := map[string]int{}
	for _, plugin := range registry.Plugins() {
		if c := plugin.Contribution(); c.Enabled {
			for _, tool := range c.HandlersOf(bundle.Tool) {
				uses[tool.Name]++
				uses[tool.ModelName]++
				tools = append(tools, app.PluginTool{
					Namespace: c.Namespace, Name: tool.Name, ModelName: tool.ModelName, Description: tool.Description, InputSchema: tool.InputSchema,
				})
			}
		}
	}
	for i, tool := range tools {
		if uses[tool.Name] == 1 {
			tools[i].ModelName = tool.Name
		}
	}
	return tools
}
