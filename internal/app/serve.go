package app

import (
	"context"
	"net/http"
	"sync"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/gateway"
)

// serving is the gateway, which is made only if it is asked for.
type serving struct {
	mu     sync.Mutex
	server *gateway.Server
}

// Handler returns the HTTP API.
func (a *App) Handler() (_ http.Handler, err error) {
	a.serving.mu.Lock()
	defer a.serving.mu.Unlock()
	if a.serving.server != nil {
		return a.serving.server, nil
	}
	options := gateway.Options{
		Accounts: a.Accounts, Store: a.Store, Plugins: a.Registry, Threads: a.Threads, Agent: a.agentForRun, Compact: a.compactForRun,
		PluginTools: a.PluginTools, CallTool: a.CallTool, Builds: a.options.Builds,
		TokenUsage: a.Config.TokenUsage.Enabled, Extensions: a.Extensions, Skills: a.Skills, Memory: a.Memory,
		DataDir: a.options.DataDir, AgentsDir: a.agentsDir, Uploads: a.UploadLimits(), Logger: a.options.Logger,
		Edge: a.Config.Server.Edge, SSO: a.Config.SSO, Observer: a.Observer,
		MaxRunsPerUser: int(a.Config.Server.MaxRunsPerUser), MaxDiskPerUser: int64(a.Config.Server.MaxDiskPerUser),
	}
	for _, m := range a.Config.Models {
		options.Models = append(options.Models, m.Entry)
	}
	if len(options.Models) == 0 {
		a.options.Logger.Warn("chat is off", "reason", ErrNoModel)
	}
	if a.serving.server, err = gateway.New(context.Background(), options); err != nil {
		return nil, err
	}
	a.keepMCPConnected()
	return a.serving.server, nil
}

func (a *App) agentForRun(ctx context.Context, o gateway.RunOptions) (*agent.Agent, error) {
	return a.LeadAgent(ctx, AgentOptions{
		Model: o.ModelName, Name: o.AgentName, Thinking: o.ThinkingEnabled, Effort: o.ReasoningEffort,
		PlanMode: o.IsPlanMode, Subagents: o.SubagentEnabled, MaxConcurrentSubagents: o.MaxConcurrentSubagents,
	})
}

func (a *App) compactForRun(ctx context.Context, key agent.ThreadKey, o gateway.RunOptions) (middleware.Compacted, string, error) {
	return a.Compact(ctx, key, AgentOptions{Model: o.ModelName, Name: o.AgentName})
}

// Drain refuses new runs over HTTP, and lets those under way finish until ctx ends.
func (a *App) Drain(ctx context.Context) {
	a.serving.mu.Lock()
	server := a.serving.server
	a.serving.mu.Unlock()
	if server != nil {
		server.Drain(ctx)
	}
}

// Interrupt cancels every run and refuses new ones, which ends their streams. It
// waits for them until ctx is done. Plugins and the store stay open.
func (a *App) Interrupt(ctx context.Context) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		a.turns.cancel()
		a.serving.mu.Lock()
		defer a.serving.mu.Unlock()
		if a.serving.server != nil {
			a.serving.server.Close()
		}
		a.turns.active.Wait()
	}()
	select {
	case <-drained:
	case <-ctx.Done():
	}
}
