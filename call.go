package deerflow

import (
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/app"
)

// A CallOption changes one call, or with [Client.With] all of a client's calls.
type CallOption func(*call)

type call struct {
	principal      identity.Principal
	threadID       string
	agent          app.AgentOptions
	fields         []agent.FieldUpdate
	files          []agent.File
	recursionLimit int
}

func defaultCall() call {
	return call{principal: identity.Principal{UserID: "local"}, agent: app.AgentOptions{Thinking: true}}
}

// with returns a copy. Options must replace its slices, never write to them.
func (c call) with(options []CallOption) call {
	for _, option := range options {
		option(&c)
	}
	return c
}

// WithUser acts for a user, who has their own threads, files, memory and plugin
// data, and holds the roles given. The default is "local", with no roles.
func WithUser(id string, roles ...string) CallOption {
	return WithPrincipal(identity.Principal{UserID: id, Roles: roles})
}

// WithPrincipal is WithUser with all that middleware can know about a caller.
func WithPrincipal(p identity.Principal) CallOption {
	p.Roles = slices.Clone(p.Roles)
	return func(c *call) { c.principal = p }
}

// WithThread names the conversation: 1 to 64 letters, digits, "_" or "-". The
// default is a new one. If the client keeps no threads, calls with the same ID
// share only their files.
func WithThread(id string) CallOption { return func(c *call) { c.threadID = id } }

// WithModel chooses a model by its name. The default is the first.
func WithModel(name string) CallOption { return func(c *call) { c.agent.Model = name } }

// WithThinking switches extended reasoning, in a model that has it. The default is on.
func WithThinking(on bool) CallOption { return func(c *call) { c.agent.Thinking = on } }

// WithEffort says how hard to think, in the provider's words, such as "low" or
// "high". It applies to a model that supports it.
func WithEffort(effort string) CallOption { return func(c *call) { c.agent.Effort = effort } }

// WithPlanMode lets the agent keep a to-do list. The default is off.
func WithPlanMode(on bool) CallOption { return func(c *call) { c.agent.PlanMode = on } }

// WithSubagents lets the agent delegate, within limits, through the tool named
// "task". One of that name in [Options.Tools] takes its place. The default is off.
func WithSubagents(on bool) CallOption { return func(c *call) { c.agent.Subagents = on } }

// WithAgent chooses a named agent: a folder agents/<name>, beside the
// configuration file or in the data folder. It has its own prompt, tool groups,
// skills and memory.
func WithAgent(name string) CallOption { return func(c *call) { c.agent.Name = name } }

// WithSkills limits the agent to those of its skills that are named; with no
// names it has none. The default is all that are switched on.
func WithSkills(names ...string) CallOption {
	names = append([]string{}, names...)
	return func(c *call) { c.agent.Skills = names }
}

// WithFields sets custom state fields before the turn starts. See [agent.Field].
func WithFields(updates ...agent.FieldUpdate) CallOption {
	return func(c *call) { c.fields = slices.Concat(c.fields, updates) }
}

// WithFiles attaches uploads to the message. See [Client.Upload].
func WithFiles(files ...agent.File) CallOption {
	return func(c *call) { c.files = slices.Concat(c.files, files) }
}

// WithRecursionLimit is the most steps, of model and of tools, that a turn may
// take. The default is [agent.DefaultRecursionLimit].
func WithRecursionLimit(steps int) CallOption { return func(c *call) { c.recursionLimit = steps } }
