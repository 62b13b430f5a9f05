package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/lead/prompt"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// viewAgent gives DeerFlow's shape, in which null stands for "no limit" and "not set".
func viewAgent(a app.NamedAgent) object {
	orNull := func(text string) any {
		if text == "" {
			return nil
		}
		return text
	}
	return object{
		"name": a.Name, "display_name": orNull(a.DisplayName), "description": a.Description, "model": orNull(a.Model),
		"tool_groups": a.ToolGroups, "skills": a.Skills, "soul": a.Soul, "editable": !a.Shared,
	}
}

func (s *Server) listAgents(c *call) error {
	all, err := s.app.NamedAgents(c.ctx, c.user.ID)
	if err != nil {
		return err
	}
	return c.ok(object{"agents": each(all, viewAgent)})
}

func (s *Server) listToolGroups(c *call) error {
	groups, err := s.app.ToolGroups()
	if err != nil {
		return err
	}
	return c.ok(object{"tool_groups": groups})
}

func (s *Server) getAgent(c *call) error {
	found, err := s.app.NamedAgent(c.ctx, c.user.ID, c.param("name"))
	if err == nil && found.Name == "" {
		err = prompt.ErrNoAgent // The lead agent has no name, and no settings.
	}
	if err != nil {
		return agentRefusal(err)
	}
	return c.ok(viewAgent(found))
}

func (s *Server) checkAgentName(c *call) error {
	name := strings.ToLower(c.query("name"))
	if err := prompt.CheckName(name); err != nil {
		return agentRefusal(err)
	}
	_, err := s.app.NamedAgent(c.ctx, c.user.ID, name)
	if errors.Is(err, record.ErrUnavailable) {
		return err
	}
	return c.ok(object{"name": name, "available": errors.Is(err, prompt.ErrNoAgent) && name != app.ReservedAgentName})
}

// given is a field of a request that changes only what it names. null sets the zero value.
type given[T any] struct {
	value T
	isSet bool
}

func (g *given[T]) UnmarshalJSON(data []byte) error {
	g.isSet = true
	return json.Unmarshal(data, &g.value)
}

func (g given[T]) applyTo(field *T) {
	if g.isSet {
		*field = g.value
	}
}

type agentBody struct {
	DisplayName given[string]   `json:"display_name"`
	Description given[string]   `json:"description"`
	Model       given[string]   `json:"model"`
	ToolGroups  given[[]string] `json:"tool_groups"`
	Skills      given[[]string] `json:"skills"`
	// DeerFlow's clients send null for a soul that is to stay as it is.
	Soul *string `json:"soul"`
}

func (b agentBody) applyTo(a *prompt.Agent) {
	b.DisplayName.applyTo(&a.DisplayName)
	b.Description.applyTo(&a.Description)
	b.Model.applyTo(&a.Model)
	b.ToolGroups.applyTo(&a.ToolGroups)
	b.Skills.applyTo(&a.Skills)
	if b.Soul != nil {
		a.Soul = *b.Soul
	}
	a.DisplayName = strings.Join(strings.Fields(a.DisplayName), " ")
}

func (s *Server) createAgent(c *call) error {
	var body struct {
		agentBody
		Name string `json:"name"`
	}
	if err := c.bind(maxDocumentBody, &body); err != nil {
		return err
	}
	named := prompt.Agent{Name: body.Name}
	body.applyTo(&named)
	named, err := s.app.AddAgent(c.ctx, c.user.ID, named)
	if errors.Is(err, record.ErrExists) {
		return refuse(http.StatusConflict, "There is already an agent named %q.", named.Name).as("agent_exists", "name", named.Name)
	} else if err != nil {
		return agentRefusal(err)
	}
	return c.reply(http.StatusCreated, viewAgent(app.NamedAgent{Agent: named}))
}

func (s *Server) changeAgent(c *call) error {
	var body agentBody
	if err := c.bind(maxDocumentBody, &body); err != nil {
		return err
	}
	named, err := s.app.ChangeAgent(c.ctx, c.user.ID, c.param("name"), body.applyTo)
	if err != nil {
		return agentRefusal(err)
	}
	return c.ok(viewAgent(app.NamedAgent{Agent: named}))
}

func (s *Server) deleteAgent(c *call) error {
	if err := s.app.RemoveAgent(c.ctx, c.user.ID, c.param("name")); err != nil {
		return agentRefusal(err)
	}
	c.Writer.WriteHeader(http.StatusNoContent)
	return nil
}

func agentRefusal(err error) error {
	switch {
	case errors.Is(err, prompt.ErrNoAgent), errors.Is(err, record.ErrNotFound):
		return refuse(http.StatusNotFound, "Agent not found.").as("agent_not_found")
	case errors.Is(err, app.ErrSharedAgent):
		return refuse(http.StatusConflict, "This agent is defined on the server, and can be changed only there.").as("agent_shared")
	case errors.Is(err, store.ErrTooManyAgents):
		return refuse(http.StatusConflict, "You have %d agents, which is the limit.", store.MaxAgents).as("agent_limit", "limit", store.MaxAgents)
	case errors.Is(err, prompt.ErrInvalidAgent):
		return invalid("%s.", err).asCause(err, "agent_invalid", "reason", strings.TrimPrefix(err.Error(), prompt.ErrInvalidAgent.Error()+": "))
	}
	return err
}

// keepAgent gives a thread the agent that a run's metadata names, if it does.
func (s *Server) keepAgent(c *call, threadID string, run record.Metadata) {
	name, named := run[app.AgentKey]
	if !named {
		return
	}
	err := s.app.Store.ChangeThread(context.WithoutCancel(c.ctx), c.user.ID, threadID, func(t *record.Thread) (err error) {
		t.Metadata, err = mergeMetadata(t.Metadata, record.Metadata{app.AgentKey: name})
		return err
	})
	if err != nil && !errors.Is(err, record.ErrNotFound) { // A temporary thread may have gone already.
		s.app.Logger.ErrorContext(c.ctx, "cannot record a thread's agent", "error", err)
	}
}
