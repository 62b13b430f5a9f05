// Package middleware has the lead agent's 18 middleware, one to a file.
//
// [Standard] builds the whole chain, and [InsertBefore] and [InsertAfter] place others in it.
// Each built-in also has a constructor, for a chain made by hand.
package middleware

import (
	"fmt"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
)

// The names of the built-in middleware, in the order of the standard chain.
const (
	NameThreadData        = "thread_data"
	NameUploads           = "uploads"
	NameSandbox           = "sandbox"
	NameDanglingToolCalls = "dangling_tool_calls"
	NameModelErrors       = "model_errors"
	NameGuardrail         = "guardrail"
	NameShellAudit        = "shell_audit"
	NameToolErrors        = "tool_errors"
	NameSummarization     = "summarization"
	NameTodoList          = "todo_list"
	NameTokenUsage        = "token_usage"
	NameTitle             = "title"
	NameMemory            = "memory"
	NameViewImage         = "view_image"
	NameDeferredTools     = "deferred_tools"
	NameSubagentLimit     = "subagent_limit"
	NameLoopDetection     = "loop_detection"
	NameClarification     = "clarification"
)

// Options configures the standard chain. Its zero value gives DeerFlow's defaults, in the
// options that it holds too.
type Options struct {
	// DataDir holds the threads' files. If it is empty, threads have none.
	DataDir string

	Sandbox     SandboxOptions
	ModelErrors ModelErrorOptions
	// Guardrail is on if it has a Check.
	Guardrail     GuardrailOptions
	Summarization SummarizationOptions
	// PlanMode switches the todo list on.
	PlanMode     bool
	NoTokenUsage bool
	Title        TitleOptions
	NoTitle      bool
	// Memory, if not nil, is recalled and added to under AgentName.
	Memory    MemoryStore
	AgentName string
	// Vision says that the model accepts images.
	Vision bool
	// ToolSearch keeps deferred tools out of requests until the model has found them.
	// Without it, that is done only when the tools are too many for the model.
	ToolSearch bool
	// Subagents switches SubagentLimit on.
	Subagents       bool
	SubagentLimit   SubagentLimitOptions
	LoopDetection   LoopDetectionOptions
	NoLoopDetection bool
}

// Standard returns the lead agent's chain. A middleware that is switched off is there
// with only its name, so that others can be placed beside it whatever the options.
func Standard(o Options) []agent.Middleware {
	when := func(on bool, m agent.Middleware) agent.Middleware {
		if on {
			return m
		}
		return agent.Middleware{Name: m.Name}
	}
	return []agent.Middleware{
		ThreadData(o.DataDir),
		when(o.DataDir != "", Uploads(o.DataDir)),
		Sandbox(o.DataDir, o.Sandbox),
		DanglingToolCalls(),
		ModelErrors(o.ModelErrors),
		when(o.Guardrail.Check != nil, Guardrail(o.Guardrail)),
		ShellAudit(),
		ToolErrors(),
		Summarization(o.Summarization),
		when(o.PlanMode, TodoList()),
		when(!o.NoTokenUsage, TokenUsage()),
		when(!o.NoTitle, Title(o.Title)),
		when(o.Memory != nil, Memory(o.Memory, o.AgentName)),
		when(o.Vision && o.DataDir != "", ViewImage(o.DataDir)),
		deferral(o.ToolSearch),
		when(o.Subagents, SubagentLimit(o.SubagentLimit)),
		when(!o.NoLoopDetection, LoopDetection(o.LoopDetection)),
		Clarification(),
	}
}

// InsertBefore returns a copy of chain with more placed before the middleware called name.
func InsertBefore(chain []agent.Middleware, name string, more ...agent.Middleware) ([]agent.Middleware, error) {
	return insert(chain, name, 0, more)
}

// InsertAfter returns a copy of chain with more placed after the middleware called name.
// Clarification stays last: what is placed after it goes just before it.
func InsertAfter(chain []agent.Middleware, name string, more ...agent.Middleware) ([]agent.Middleware, error) {
	if name == NameClarification {
		return insert(chain, name, 0, more)
	}
	return insert(chain, name, 1, more)
}

func insert(chain []agent.Middleware, name string, offset int, more []agent.Middleware) ([]agent.Middleware, error) {
	var names []string
	for i, m := range chain {
		if m.Name == name {
			return slices.Concat(chain[:i+offset], more, chain[i+offset:]), nil
		}
		names = append(names, m.Name)
	}
	return nil, fmt.Errorf("no middleware is named %q; the chain has %v", name, names)
}
