package app

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/lead/hooks"
	"github.com/deerflow-wasm/deerflow/internal/lead/skills"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// chain is the standard middleware as configured, with the program's own placed in it.
func (a *App) chain(r recipe) (chain []agent.Middleware, err error) {
	chain, err = a.hooks.Place(middleware.Standard(a.chainOptions(r)))
	insert := func(at func([]agent.Middleware, string, ...agent.Middleware) ([]agent.Middleware, error), places map[string][]agent.Middleware) {
		for _, name := range slices.Sorted(maps.Keys(places)) {
			if err == nil {
				chain, err = at(chain, name, places[name]...)
			}
		}
	}
	if g := a.Config.Guardrails; g != nil && len(g.Approval) > 0 {
		// After the audit, so that nobody is asked about a call that would be blocked.
		insert(middleware.InsertAfter, map[string][]agent.Middleware{middleware.NameShellAudit: {approval(toolNames(g.Approval))}})
	}
	insert(middleware.InsertAfter, map[string][]agent.Middleware{middleware.NameGuardrail: skills.Policy(r.Available)})
	insert(middleware.InsertAfter, a.options.After)
	insert(middleware.InsertBefore, map[string][]agent.Middleware{middleware.NameClarification: a.options.Middleware})
	insert(middleware.InsertBefore, a.options.Before)
	return chain, err
}

func (a *App) chainOptions(r recipe) middleware.Options {
	c, loop := a.Config, a.Config.LoopDetection
	o := middleware.Options{
		DataDir:       a.options.DataDir,
		Sandbox:       middleware.SandboxOptions{Provider: c.Sandbox.Provider, FileQuota: a.Files.Quota},
		Summarization: a.summarization(r),
		PlanMode:      r.PlanMode,
		NoTokenUsage:  !c.TokenUsage.Enabled,
		NoTitle:       !c.Title.Enabled,
		Title:         middleware.TitleOptions{MaxWords: int(c.Title.MaxWords), MaxChars: int(c.Title.MaxChars)},
		AgentName:     r.Named.Name,
		Vision:        r.model.SupportsVision,
		ToolSearch:    c.ToolSearch.Enabled,
		Subagents:     r.Subagents,
		SubagentLimit: middleware.SubagentLimitOptions{PerReply: r.MaxConcurrentSubagents, PerRun: c.Subagents.MaxTotalPerRun},

		NoLoopDetection: !loop.Enabled,
		LoopDetection: middleware.LoopDetectionOptions{
			WarnThreshold: int(loop.WarnThreshold), HardLimit: int(loop.HardLimit), WindowSize: int(loop.WindowSize),
			ToolFreqWarn: int(loop.ToolFreqWarn), ToolFreqHardLimit: int(loop.ToolFreqHardLimit),
		},
	}
	if r.model.MaxRetries != nil {
		o.ModelErrors.MaxAttempts = *r.model.MaxRetries + 1
	}
	if c.Guardrails != nil {
		o.Guardrail.Check = middleware.Allowlist(toolNames(c.Guardrails.Allowed), toolNames(c.Guardrails.Denied))
	}
	if c.Title.ModelName != "" {
		o.Title.Model = a.sideModel(c.Title.ModelName, hooks.Title)
	}
	if c.Memory.Enabled {
		o.Memory = runMemory{a.Memory, a}
	}
	return o
}

func (a *App) summarization(r recipe) middleware.SummarizationOptions {
	s := a.Config.Summarization
	if !s.Enabled {
		return middleware.SummarizationOptions{NoSummaries: true}
	}
	o := middleware.SummarizationOptions{
		Model: a.sideModel(cmp.Or(s.ModelName, r.model.Name), hooks.Summary), Keep: size(s.Keep), TrimTokens: int(s.Trim), Prompt: s.Prompt,
	}
	o.NoSummaries = o.Model == nil
	for _, trigger := range s.Trigger {
		o.Triggers = append(o.Triggers, size(trigger))
	}
	return o
}

func size(amount config.Amount) middleware.Size {
	switch amount.Type {
	case "tokens":
		return middleware.Size{Tokens: int(amount.Value)}
	case "messages":
		return middleware.Size{Messages: int(amount.Value)}
	}
	return middleware.Size{Fraction: amount.Value}
}

// toolNames turns each namespace/name into the name that the model sees. Nil stays nil.
func toolNames(written []string) []string {
	names := slices.Clone(written)
	for i, name := range names {
		if namespace, tool, ok := strings.Cut(name, "/"); ok {
			names[i] = bundle.ToolName(namespace, tool)
		}
	}
	return names
}
