package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/lead/hooks"
	"github.com/deerflow-wasm/deerflow/internal/lead/prompt"
	"github.com/deerflow-wasm/deerflow/internal/lead/skills"
	"github.com/deerflow-wasm/deerflow/internal/lead/subagent"
)

// AgentOptions are a run's choices, with the names that they have in the HTTP API's "context". The
// zero value is the lead agent on the default model, with every switch off.
type AgentOptions struct {
	// userID is whose named agents there are to pick, and whose accounts with MCP servers give the agent their tools.
	userID string
	// Model outranks the named agent's own.
	Model string `json:"model_name,omitempty"`
	// Thinking and Effort count only on a model that supports them.
	Thinking  bool   `json:"thinking_enabled"`
	Effort    string `json:"reasoning_effort,omitempty"`
	PlanMode  bool   `json:"is_plan_mode"`
	Subagents bool   `json:"subagent_enabled"`
	// MaxConcurrentSubagents defaults to 3.
	MaxConcurrentSubagents int `json:"max_concurrent_subagents"`
	// Name picks a named agent. It may be a client's text, not yet checked.
	Name string `json:"agent_name,omitempty"`
	// Skills, unless nil, are the only ones that the agent may have.
	Skills []string `json:"-"`

	// off are the namespaces of the plugins that the run's user has switched off.
	off []string
}

// recipe is all that an agent is made from and that can differ between runs.
type recipe struct {
	AgentOptions
	Named     prompt.Agent
	Available []skills.Skill
	model     config.Model
	// remote are the MCP servers' tools, which remoteVersion stands for in the key.
	remote        []agent.Tool
	remoteVersion string
}

// LeadAgent returns the agent for a run. No error names a host path.
func (a *App) LeadAgent(ctx context.Context, options AgentOptions) (*agent.Agent, error) {
	r, err := a.recipe(ctx, options)
	if err == nil {
		err = a.addRemoteTools(ctx, options.userID, &r)
	}
	if err != nil {
		return nil, err
	}
	return a.agents.get(r.key(), func() (*agent.Agent, error) {
		for _, warning := range a.idleOnMCP(r.remote) {
			a.Logger.Warn(warning)
		}
		config, err := a.assemble(r)
		if err != nil {
			return nil, err
		}
		return agent.New(config)
	})
}

// AgentConfig returns what LeadAgent would pass to agent.New.
func (a *App) AgentConfig(options AgentOptions) (agent.Config, error) {
	r, err := a.recipe(context.Background(), options)
	if err == nil {
		err = a.addRemoteTools(context.Background(), options.userID, &r)
	}
	if err != nil {
		return agent.Config{}, err
	}
	return a.assemble(r)
}

// ModelFor returns the model that a run would use.
func (a *App) ModelFor(ctx context.Context, options AgentOptions) (config.Model, error) {
	r, err := a.recipe(ctx, options)
	return r.model, err
}

// recipe reads the named agent and the skills each time, so an edit counts from the next run.
func (a *App) recipe(ctx context.Context, options AgentOptions) (r recipe, err error) {
	named, err := a.NamedAgent(ctx, options.userID, options.Name)
	if err != nil {
		return r, err
	}
	r.Named = named.Agent
	if r.model, err = a.Model(cmp.Or(options.Model, r.Named.Model)); err != nil {
		return r, err
	}
	if r.Available, err = a.Skills.Available(r.Named.Skills, options.Skills); err != nil {
		a.Logger.Error("reading the skills", "error", err)
		return r, errors.New("the skills or their switches could not be read; the log has the cause")
	}
	r.AgentOptions = AgentOptions{
		Model: r.model.Name, Thinking: options.Thinking && r.model.SupportsThinking, PlanMode: options.PlanMode,
		Subagents: options.Subagents, MaxConcurrentSubagents: min(max(cmp.Or(options.MaxConcurrentSubagents, 3), 1), 4),
		off: options.off,
	}
	if r.model.SupportsReasoningEffort {
		r.Effort = options.Effort
	}
	return r, nil
}

func (r recipe) key() [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%#v %#v %#v %s", r.AgentOptions, r.Named, r.Available, r.remoteVersion))
}

func (a *App) assemble(r recipe) (agent.Config, error) {
	chain, err := a.chain(r)
	if err != nil {
		return agent.Config{}, err
	}
	own := a.builtins.with(a.options.Tools)
	if !hasTool(own, webSearch) {
		own = append(own, a.modelSearch(r.model)...)
	}
	if !r.Subagents {
		own = slices.DeleteFunc(own, func(t agent.Tool) bool { return t.Name == subagent.ToolName })
	}
	ordinary := slices.Clone(own)
	for _, m := range chain {
		ordinary = append(ordinary, m.Tools...)
	}
	fromPlugins, err := tools.FromPlugins(a.Registry, tools.PluginOptions{
		DataDir: a.Files.Dir, FileQuota: a.Files.Quota, Ordinary: ordinary, Logger: a.Logger,
		SkillsDir: a.Config.SkillsDir, HiddenSkills: a.Skills.Hidden, Without: r.off,
	})
	if err != nil {
		return agent.Config{}, err
	}
	given := r.Named.Tools(slices.Concat(own, fromPlugins, a.unclaimed(r.remote, slices.Concat(ordinary, fromPlugins))))
	if r.Subagents && !hasTool(own, subagent.ToolName) {
		task, err := a.taskTool(r, given)
		if err != nil {
			return agent.Config{}, err
		}
		given = append(given, task)
	}
	return agent.Config{
		Model: r.model.Client, Thinking: r.Thinking, Effort: r.Effort,
		Instructions: prompt.Lead(prompt.Options{
			Agent: r.Named, Skills: r.Available, Tools: given, MaxConcurrentSubagents: r.MaxConcurrentSubagents,
		}),
		Tools: given, Middleware: chain, Threads: a.Threads, Logger: a.Logger,
	}, nil
}

func hasTool(tools []agent.Tool, name string) bool {
	return slices.ContainsFunc(tools, func(t agent.Tool) bool { return t.Name == name })
}

// checkAdditions finds faults in the program's own tools and middleware at
// start-up, by making an agent with every switch on. It is never run.
func (a *App) checkAdditions() error {
	r := recipe{AgentOptions: AgentOptions{PlanMode: true, Subagents: true}}
	r.model.Client, r.model.SupportsVision = struct{ agent.Model }{}, true
	config, err := a.assemble(r)
	if err == nil {
		_, err = agent.New(config)
	}
	return err
}

// sideModel is a model for work beside the conversation, or nil. A scripted
// model does none: it would answer with its script.
func (a *App) sideModel(name string, purpose hooks.Purpose) agent.Model {
	m, err := a.Model(name)
	if err != nil || m.Use == "scripted" {
		return nil
	}
	return a.hooks.Aside(m.Client, purpose)
}
