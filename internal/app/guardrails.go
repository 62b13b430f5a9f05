package app

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/lead/subagent"
	"github.com/deerflow-wasm/deerflow/internal/text/spelling"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// restricted lists, as they are written, the tools that the configuration forbids or has approved.
// An entry that names no tool leaves the one that was meant free to run, so none may pass in silence.
func (a *App) restricted() []string {
	g := cmp.Or(a.Config.Guardrails, &config.Guardrails{})
	names := slices.Concat(g.Denied, g.Approval)
	for _, t := range a.Config.Subagents.Types {
		names = append(names, t.Denied...)
	}
	return names
}

// fixedTools names every tool, on or off, that comes from neither a plugin nor an MCP server.
func (a *App) fixedTools() []string {
	names := append(config.BuiltinTools(), subagent.ToolName)
	tools := slices.Clone(a.options.Tools)
	chain := slices.Concat(middleware.Standard(middleware.Options{DataDir: ".", PlanMode: true, Vision: true}), a.options.Middleware)
	for _, places := range []map[string][]agent.Middleware{a.options.Before, a.options.After} {
		for _, more := range places {
			chain = append(chain, more...)
		}
	}
	for _, m := range chain {
		tools = append(tools, m.Tools...)
	}
	return append(names, namesOf(tools)...)
}

func namesOf(tools []agent.Tool) (names []string) {
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return names
}

func ofPlugin(written string) bool {
	return strings.Contains(written, "/") || strings.HasPrefix(written, "ext_")
}

// checkGuardrails refuses a restriction on a misspelt fixed tool, unless an MCP server could have a
// tool of that name. It describes each restriction that no tool can ever match.
func (a *App) checkGuardrails() (warnings []string, err error) {
	fixed := a.fixedTools()
	for _, name := range a.restricted() {
		if ofPlugin(name) || slices.Contains(fixed, name) || a.mcp.MayHave(name) {
			continue
		}
		if meant := spelling.Closest(name, fixed...); meant != "" {
			return nil, fmt.Errorf("the configuration restricts the tool %q, and there is none; did you mean %s? It would run unguarded", name, meant)
		}
		warnings = append(warnings, idleGuardrail(name, nil))
	}
	return warnings, nil
}

func idleGuardrail(name string, candidates []string) string {
	text := fmt.Sprintf("a guardrail names the tool %q, and there is none, so it guards nothing", name)
	if meant := spelling.Closest(name, candidates...); meant != "" {
		text += "; did you mean " + meant + "?"
	}
	return text
}

// idleOnMCP describes each restriction that could only be on an MCP server's tool, and is on none of remote.
func (a *App) idleOnMCP(remote []agent.Tool) (warnings []string) {
	known := append(a.fixedTools(), namesOf(remote)...)
	for _, name := range a.restricted() {
		if !ofPlugin(name) && !slices.Contains(known, name) && a.mcp.MayHave(name) {
			warnings = append(warnings, idleGuardrail(name, known))
		}
	}
	return warnings
}

// warnOfIdleGuardrails names each restriction on a plugin's tool that is not there. It is no
// error, since a plugin's upgrade may rename a tool, and must not keep the server from starting.
func (a *App) warnOfIdleGuardrails() {
	var loaded []string
	for _, plugin := range a.Registry.Plugins() {
		for _, tool := range plugin.Contribution().HandlersOf(bundle.Tool) {
			loaded = append(loaded, plugin.Contribution().Namespace+"/"+tool.Name, tool.ModelName)
		}
	}
	for _, name := range a.restricted() {
		if ofPlugin(name) && !slices.Contains(loaded, name) {
			a.Logger.Warn(idleGuardrail(name, loaded), "tool", name)
		}
	}
}
