package app

import (
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/lead/prompt"
	"github.com/deerflow-wasm/deerflow/internal/lead/skills"
	"github.com/deerflow-wasm/deerflow/internal/lead/subagent"
)

// leadOnly are the middleware that serve the conversation with the user. A subagent
// has all the others, the program's own too, so that delegating gets round no check.
var leadOnly = []string{
	middleware.NameUploads, middleware.NameTodoList, middleware.NameTitle, middleware.NameMemory,
	middleware.NameSubagentLimit, middleware.NameClarification,
}

// taskTool returns the tool that starts subagents, for a parent that has the given tools.
func (a *App) taskTool(parent recipe, tools []agent.Tool) (agent.Tool, error) {
	var offered []subagent.Subagent
	for _, t := range a.Config.Subagents.Types {
		if t.Needs != "" && !hasTool(tools, t.Needs) {
			continue
		}
		t.Tools, t.Denied = toolNames(t.Tools), toolNames(t.Denied)
		made, err := a.subagent(parent, t, tools)
		if err != nil {
			return agent.Tool{}, err
		}
		offered = append(offered, subagent.Subagent{Type: t, Agent: made})
	}
	return subagent.Tool(offered), nil
}

func (a *App) subagent(r recipe, t subagent.Type, tools []agent.Tool) (_ *agent.Agent, err error) {
	if t.Model != "" {
		if r.model, err = a.Model(t.Model); err != nil {
			return nil, err
		}
	}
	chain, err := a.chain(r)
	if err != nil {
		return nil, err
	}
	chain = slices.DeleteFunc(chain, func(m agent.Middleware) bool { return slices.Contains(leadOnly, m.Name) })
	for i := range chain {
		m := &chain[i]
		if m.Name == middleware.NameThreadData {
			m.Instructions = "" // which are about presenting files
		}
		if m.Name != middleware.NameDeferredTools { // without tool_search, the deferred tools that it gets would be out of reach
			m.Tools = given(t, m.Tools)
		}
	}
	tools = given(t, tools)
	listed := slices.DeleteFunc(slices.Clone(r.Available), func(s skills.Skill) bool { return t.Skills != nil && !slices.Contains(t.Skills, s.Name) })
	config := agent.Config{
		Model: r.model.Client, Thinking: r.Thinking && r.model.SupportsThinking, Tools: tools, Middleware: chain,
		Instructions: prompt.Subagent(t.Prompt, listed, tools), Logger: a.Logger.With("subagent", t.Name),
	}
	if r.model.SupportsReasoningEffort {
		config.Effort = r.Effort
	}
	return agent.New(config)
}

func given(t subagent.Type, tools []agent.Tool) []agent.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(tool agent.Tool) bool { return !t.Gets(tool.Name) })
}
