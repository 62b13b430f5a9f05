// Package model connects the agent to language models: OpenAI chat completions
// and its dialects, OpenAI Responses, Anthropic Messages, and a scripted model
// that needs no provider.
//
// Every request streams, and is made once: retrying belongs to the agent's
// middleware. Whatever a provider needs to see again, such as signed reasoning,
// is kept in the reply's Opaque, and is sent back only to the model that wrote it.
package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

// New returns the model that c describes. It makes no request.
func New(c Config) (agent.Model, error) {
	c.Name = cmp.Or(c.Name, c.Model)
	m, err := open(c)
	if err != nil {
		return nil, fmt.Errorf("model %q: %w", c.Name, err)
	}
	return m, nil
}

func open(c Config) (agent.Model, error) {
	class, ok := classes[c.Use]
	switch {
	case !ok:
		return nil, fmt.Errorf("use: %q is not supported; write openai (for any compatible server too), anthropic or scripted", c.Use)
	case class.protocol == useScripted:
		return openScript(c.Script)
	case strings.TrimSpace(c.Model) == "":
		return nil, errors.New("model is missing: give the provider's name for it")
	case c.MaxTokens < 0 || c.Timeout < 0:
		return nil, errors.New("max_tokens and timeout cannot be negative")
	case c.UseResponsesAPI && class.protocol != useOpenAI:
		return nil, errors.New("use_responses_api applies only to use: openai")
	}
	e, err := newEndpoint(class, c)
	if err != nil {
		return nil, err
	}
	m := &remote{config: c, endpoint: e}
	if m.thinking, m.plain, err = resolveSettings(class, c); err != nil {
		return nil, err
	}
	switch {
	case class.protocol == useAnthropic:
		m.source, m.exchange = "anthropic/"+c.Model, newAnthropic(m)
	case c.UseResponsesAPI:
		m.source, m.exchange = "responses/"+c.Model, newResponses(m)
	default:
		m.source, m.exchange = "chat/"+c.Model, newChat(m)
	}
	return m, nil
}

// remote is a model behind an HTTP API.
type remote struct {
	config          Config
	endpoint        *endpoint
	thinking, plain settings
	source          string // marks the opaque data that this model can read
	exchange        exchange
}

// An exchange is a protocol: it sends a request, and reads the reply into a draft.
type exchange func(ctx context.Context, req agent.Request, d *draft) error

func (m *remote) Generate(ctx context.Context, req agent.Request, stream func(agent.Delta)) (agent.Message, error) {
	req.Messages = sendable(req.Messages, m.config.SupportsVision)
	if err := narrowTools(&req); err != nil {
		return agent.Message{}, err
	}
	d := &draft{stream: stream, model: m.config.Model}
	if err := m.exchange(ctx, req, d); err != nil {
		if ctx.Err() != nil {
			return agent.Message{}, ctx.Err()
		}
		return agent.Message{}, m.endpoint.explain(err)
	}
	return d.message(m.source)
}

// settings gives those for one request. Providers refuse to think and be forced
// to call a tool at once.
func (m *remote) settings(req agent.Request) settings {
	s := m.plain
	if req.Thinking && m.config.SupportsThinking && req.ToolChoice != agent.ToolChoiceAny {
		s = m.thinking
	}
	if req.Effort != "" && m.config.SupportsReasoningEffort {
		s.ReasoningEffort = req.Effort
	}
	return s
}

var imageURL = regexp.MustCompile(`^(?:https?://|data:(image/(?:png|jpeg|gif|webp));base64,)`)

// sendable replaces by a note each image that would be refused, since it would
// be refused again on every later turn, and ends the history with something to
// answer.
func sendable(messages []agent.Message, vision bool) []agent.Message {
	shared := true
	for i := range messages {
		if len(messages[i].Images) == 0 {
			continue
		}
		if shared {
			messages, shared = slices.Clone(messages), false
		}
		m := &messages[i]
		var kept []agent.Image
		for _, image := range m.Images {
			if vision && m.Role == agent.RoleHuman && imageURL.MatchString(image.URL) {
				kept = append(kept, image)
			} else {
				m.Text += "\n[An image was left out, because this model cannot view it.]"
			}
		}
		m.Images = kept
	}
	if len(messages) == 0 || messages[len(messages)-1].Role == agent.RoleAI {
		messages = append(slices.Clip(messages), agent.Human("Continue."))
	}
	return messages
}
