package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/lead/prompt"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// A named agent is either a user's own, which is a record that no other user sees, or a folder that
// the operator shares with all. Anyone may make their own: it can only narrow the lead agent's tools,
// skills and models, and its instructions reach only its owner's conversations.

// ErrSharedAgent means that an agent is a folder of the operator's, which no user can change.
var ErrSharedAgent = errors.New("this agent is defined on the server, and can be changed only there")

// ReservedAgentName counts as taken, since the HTTP API has a route where its agent's would be.
const ReservedAgentName = "check"

// NamedAgent is an agent as a user sees it listed.
type NamedAgent struct {
	prompt.Agent
	Shared bool
}

// NamedAgent finds the user's own agent of a name, or else the shared one. So a folder that
// is added later takes nobody's place. The name "" gives the lead agent.
func (a *App) NamedAgent(ctx context.Context, userID, name string) (NamedAgent, error) {
	if userID != "" && prompt.CheckName(name) == nil {
		own, err := a.Store.Agent(ctx, userID, strings.ToLower(name))
		if !errors.Is(err, record.ErrNotFound) {
			return NamedAgent{Agent: prompt.Agent(own)}, err
		}
	}
	shared, err := prompt.LoadAgent(a.agentsDir, name)
	return NamedAgent{shared, true}, NotExist(err, prompt.ErrNoAgent)
}

// NamedAgents lists the agents that a user can choose, by name. A folder that can't be read is logged.
func (a *App) NamedAgents(ctx context.Context, userID string) (all []NamedAgent, err error) {
	own, err := a.Store.Agents(ctx, userID)
	for _, each := range own {
		all = append(all, NamedAgent{Agent: prompt.Agent(each)})
	}
	shared, faults := prompt.LoadAgents(a.agentsDir)
	for _, fault := range faults {
		a.Logger.WarnContext(ctx, "named agent skipped", "reason", fault)
	}
	for _, each := range shared {
		if !slices.ContainsFunc(own, func(o record.Agent) bool { return o.Name == each.Name }) {
			all = append(all, NamedAgent{each, true})
		}
	}
	slices.SortFunc(all, func(x, y NamedAgent) int { return cmp.Compare(x.Name, y.Name) })
	return all, err
}

// AddAgent makes an agent of the user's own. A name that is taken gives record.ErrExists.
func (a *App) AddAgent(ctx context.Context, userID string, named prompt.Agent) (prompt.Agent, error) {
	named.Name = strings.ToLower(named.Name)
	if err := cmp.Or(prompt.CheckName(named.Name), a.checkAgent(named, prompt.Agent{})); err != nil {
		return named, err
	}
	if _, err := prompt.LoadAgent(a.agentsDir, named.Name); !errors.Is(err, prompt.ErrNoAgent) || named.Name == ReservedAgentName {
		return named, record.ErrExists
	}
	if err := a.Store.AddAgent(ctx, userID, record.Agent(named)); err != nil {
		return named, err
	}
	a.Changes.Announce(TopicAgents, userID)
	return named, nil
}

// ChangeAgent edits one of the user's own agents, but not its name. change may be called more than once.
func (a *App) ChangeAgent(ctx context.Context, userID, name string, change func(*prompt.Agent)) (changed prompt.Agent, err error) {
	before, err := a.ownAgent(ctx, userID, name)
	if err != nil {
		return changed, err
	}
	// Each field is checked by itself, so this holds whatever another edit has done meanwhile.
	changed = before
	change(&changed)
	if err := a.checkAgent(changed, before); err != nil {
		return changed, err
	}
	err = a.Store.ChangeAgent(ctx, userID, before.Name, func(stored *record.Agent) error {
		changed = prompt.Agent(*stored)
		change(&changed)
		changed.Name = before.Name
		*stored = record.Agent(changed)
		return nil
	})
	a.Changes.Announce(TopicAgents, userID)
	return changed, err
}

// RemoveAgent deletes one of the user's own agents, with its memory. Its conversations stay.
func (a *App) RemoveAgent(ctx context.Context, userID, name string) error {
	own, err := a.ownAgent(ctx, userID, name)
	if err != nil {
		return err
	}
	defer a.Changes.Announce(TopicAgents, userID)
	return a.Store.RemoveAgent(ctx, userID, own.Name)
}

func (a *App) ownAgent(ctx context.Context, userID, name string) (prompt.Agent, error) {
	found, err := a.NamedAgent(ctx, userID, name)
	if err == nil && found.Shared {
		err = ErrSharedAgent
	}
	return found.Agent, err
}

// checkAgent refuses a model, a group or a skill that is not there, unless the agent had it before.
func (a *App) checkAgent(named, before prompt.Agent) error {
	if err := named.CheckSizes(); err != nil {
		return err
	}
	if named.Model != "" && named.Model != before.Model {
		if _, err := a.Model(named.Model); err != nil {
			return fmt.Errorf("%w: %w", prompt.ErrInvalidAgent, err)
		}
	}
	groups, err := a.ToolGroups()
	if err != nil {
		return err
	}
	for _, group := range named.ToolGroups {
		if !slices.Contains(groups, group) && !slices.Contains(before.ToolGroups, group) {
			return fmt.Errorf("%w: there is no tool group %.80q; use %s", prompt.ErrInvalidAgent, group, strings.Join(groups, ", "))
		}
	}
	library, err := a.Skills.List()
	known := slices.Clone(before.Skills)
	for _, skill := range library {
		known = append(known, skill.Name)
	}
	if i := slices.IndexFunc(named.Skills, func(name string) bool { return !slices.Contains(known, name) }); err == nil && i >= 0 {
		return fmt.Errorf("%w: there is no skill %.80q", prompt.ErrInvalidAgent, named.Skills[i])
	}
	return err
}

// ToolGroups names the groups to which an agent can be limited. It connects to no MCP server.
func (a *App) ToolGroups() ([]string, error) {
	var r recipe
	r.model.Client = struct{ agent.Model }{}
	config, err := a.assemble(r)
	groups := []string{"mcp"}
	for _, tool := range config.Tools {
		if tool.Group != "" {
			groups = append(groups, tool.Group)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups), err
}
