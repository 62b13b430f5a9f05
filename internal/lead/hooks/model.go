package hooks

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

// Purpose says what a request beside the conversation is for.
type Purpose string

// The values of Purpose.
const (
	Title   Purpose = "title"
	Summary Purpose = "summary"
	Memory  Purpose = "memory"
)

// aroundModel comes after all that adds to a request or shortens it, so the hooks see what would be sent.
func (h *Hooks) aroundModel(ctx context.Context, run *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
	set, err := h.of(ctx, run)
	if err == nil && len(set.at[hostfuncs.BeforeModel]) > 0 {
		req, err = set.beforeModel(ctx, req, "", run)
	}
	if err != nil {
		return agent.Message{}, err
	}
	return next(ctx, req)
}

// beforeModel passes a request through the hooks. One with a purpose has no run, and takes no context.
func (s *Set) beforeModel(ctx context.Context, req agent.Request, purpose Purpose, run *agent.Run) (agent.Request, error) {
	var input []byte
	for _, k := range s.at[hostfuncs.BeforeModel] {
		var err error
		if input == nil {
			input, err = encode(struct {
				Purpose  Purpose             `json:"purpose,omitempty"`
				Messages []hostfuncs.Message `json:"messages"`
			}{purpose, Shown(req.Messages)})
			if err != nil {
				return req, err
			}
		}
		result, err := s.call(ctx, k, hostfuncs.BeforeModel, input)
		if err != nil {
			return req, err
		}
		if result.Messages != nil {
			input = nil
			if req, err = replaced(req, result.Messages); err != nil {
				return req, &Failure{plugin: k.namespace(), on: hostfuncs.BeforeModel, how: "returned an invalid history (" + err.Error() + ")"}
			}
		}
		if run == nil {
			continue
		}
		notes := agent.Local[contexts](run)
		if result.Context != nil && strings.TrimSpace(*result.Context) != "" {
			if err := notes.add(run, k.id(), *result.Context, req.Messages); err != nil {
				return req, err
			}
		}
		if noted := notes.into(req.Messages, k.id()); len(noted) > len(req.Messages) {
			req.Messages, input = noted, nil
		}
	}
	return req, nil
}

func replaced(req agent.Request, returned []hostfuncs.Message) (_ agent.Request, err error) {
	if req.Messages, err = taken(returned, req.Messages); err != nil {
		return req, err
	}
	req = req.Repaired()
	if !slices.ContainsFunc(req.Messages, func(m agent.Message) bool { return m.Role != agent.RoleAI }) {
		return req, errors.New("it has no message to answer")
	}
	return req, nil
}

// Aside returns a model whose requests pass the before_model hooks of the user in their context,
// for work beside the conversation. Otherwise a title would send what a hook keeps from the model.
func (h *Hooks) Aside(model agent.Model, purpose Purpose) agent.Model {
	return aside{h, model, purpose}
}

type aside struct {
	hooks   *Hooks
	model   agent.Model
	purpose Purpose
}

func (a aside) Limits() agent.Limits { return agent.LimitsOf(a.model) }

func (a aside) Generate(ctx context.Context, req agent.Request, stream func(agent.Delta)) (agent.Message, error) {
	userID, threadID := internalapi.ThreadOf(ctx)
	if userID == "" {
		return agent.Message{}, errors.New("a request to a model names no user, so it can't pass their hooks")
	}
	set, err := a.hooks.For(ctx, agent.ThreadKey{UserID: userID, ThreadID: threadID}, hostfuncs.Folders{})
	if err == nil {
		// This work may outlive the run that caused it, and with that the count that ends a chain of runs.
		req, err = set.beforeModel(internalapi.WithDepth(ctx, hostfuncs.MaxDepth), req, a.purpose, nil)
	}
	if err != nil {
		return agent.Message{}, err
	}
	return a.model.Generate(ctx, req, stream)
}
