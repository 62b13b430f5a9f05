// Package model connects the agent to language models: OpenAI chat completions
// and its dialects, OpenAI Responses, Anthropic Messages, Ollama, and a scripted
// model that needs no provider.
//
// Every request streams. One that is refused for its form is mended and sent again,
// and the model remembers how; waiting out a failure belongs to the agent's
// middleware. Whatever a provider needs to see again, such as signed reasoning,
// is kept in the reply's Opaque, and is sent back only to the model that wrote it.
package model

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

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
	case min(c.MaxTokens, c.ContextWindow, c.NumCtx) < 0 || c.Timeout < 0:
		return nil, errors.New("max_tokens, context_window, num_ctx and timeout cannot be negative")
	case c.UseResponsesAPI && class.protocol != useOpenAI:
		return nil, errors.New("use_responses_api applies only to use: openai")
	}
	e, err := newEndpoint(class, c)
	if err != nil {
		return nil, err
	}
	m := &remote{config: c, profile: profileOf(c.Model), endpoint: e}
	m.thinking, m.plain, err = resolveSettings(c)
	if err != nil {
		return nil, err
	}
	m.lessons.Store(m.firstLessons(class))
	return m, nil
}

// remote is a model behind an HTTP API.
type remote struct {
	config          Config
	profile         profile
	endpoint        *endpoint
	thinking, plain settings

	lessons  atomic.Pointer[lessons]
	revising sync.Mutex
	withheld withheld
}

// openAIMaxTools is the limit of OpenAI, and of most who copy its API.
const openAIMaxTools = 128

// firstLessons are how the model is spoken to until its provider objects.
func (m *remote) firstLessons(class class) *lessons {
	l := &lessons{protocol: chatProtocol, traits: m.profile.traits, maxTools: openAIMaxTools, capKey: "max_tokens"}
	c, base := m.config, m.endpoint.base
	atOpenAI := base.Host == "api.openai.com"
	switch {
	case class.protocol == useAnthropic:
		l.protocol, l.maxTools = anthropicProtocol, 0
	// An extra_body was written for chat completions, so it keeps a model there that can stay.
	case c.UseResponsesAPI, atOpenAI && (m.profile.needsResponses || c.ExtraBody == nil):
		l.protocol = responsesProtocol
	case class.ollama, c.NumCtx > 0, base.Port() == "11434":
		l.protocol = ollamaProtocol
	}
	// OpenAI's reasoning models refuse the old name, and many other servers ignore the new.
	if atOpenAI || m.profile.family == gptFamily || c.UseMaxCompletionTokens {
		l.capKey = "max_completion_tokens"
	}
	l.signsCalls = m.profile.family == geminiFamily
	return l
}
