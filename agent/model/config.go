package model

import (
	"fmt"
	"time"
)

// Config describes one model. Use is required, with Model, or with Script for a scripted one.
// Errors call a field by its key in config.yaml, such as base_url for BaseURL.
type Config struct {
	// Name is what errors call the model. The default is Model.
	Name string
	// Use is "openai" (for any compatible server too), "anthropic", "scripted" or
	// one of DeerFlow's model classes, such as "langchain_ollama:ChatOllama".
	Use string
	// Model is the provider's name for the model.
	Model string

	// BaseURL defaults to the provider's variable (OPENAI_BASE_URL,
	// ANTHROPIC_BASE_URL), then to the provider's own address.
	BaseURL string
	// APIKey defaults to the provider's variable (OPENAI_API_KEY and so on),
	// but only while BaseURL is its default.
	APIKey string
	// Getenv reads those variables. The default is os.Getenv.
	Getenv func(string) string
	// Headers are added to every request. Like APIKey, their values are blanked out of errors.
	Headers map[string]string
	// Timeout bounds each silence of the server, not the whole reply. The default is ten minutes.
	Timeout time.Duration
	// UseResponsesAPI selects OpenAI's Responses API over chat completions. It is also used
	// on OpenAI's own host, and wherever chat completions refuse a request and point to it.
	UseResponsesAPI bool
	// Script is the path of the YAML file that a scripted model plays.
	Script string

	// ContextWindow is the most tokens that the model takes. Zero means what is known of the
	// model's name. A refusal that names a smaller window overrides either.
	ContextWindow int
	// NumCtx is the context size to ask Ollama for. Zero means ContextWindow, or else what the
	// Modelfile says, or else 32,768.
	NumCtx int
	// MaxTokens caps one reply. Zero leaves it to the provider. Anthropic requires a cap,
	// so there it means the most that the model can write, or 8192 if that is not known.
	MaxTokens int
	// UseMaxCompletionTokens sends MaxTokens to chat completions under its newer name.
	UseMaxCompletionTokens bool
	// Temperature and TopP are left to the provider if nil. They are not sent to
	// Anthropic, whose API refuses them.
	Temperature, TopP *float64
	// ReasoningEffort applies to requests that ask for none.
	ReasoningEffort string
	// Thinking is the request's "thinking" member while thinking is on.
	Thinking map[string]any
	// ExtraBody's members go to the top level of the request. A nil one
	// removes a member that would otherwise be sent.
	ExtraBody map[string]any

	// SupportsThinking lets a request turn thinking on. Without it, it is off.
	SupportsThinking bool
	// SupportsVision lets images through. Without it, a note replaces them.
	SupportsVision bool
	// SupportsReasoningEffort lets a request choose the reasoning effort.
	SupportsReasoningEffort bool

	// WhenThinkingEnabled applies while thinking is on, and WhenThinkingDisabled at
	// other times. If that is nil, the switches in the first are sent as off.
	WhenThinkingEnabled, WhenThinkingDisabled *Overrides
}

// Overrides replaces the [Config] fields of the same names, where it sets them.
// A map replaces the whole of the Config's, and is not merged with it.
type Overrides struct {
	Model           string
	MaxTokens       int
	Temperature     *float64
	TopP            *float64
	ReasoningEffort string
	Thinking        map[string]any
	ExtraBody       map[string]any
}

// Warnings describes, for a person, the settings that [New] accepts but that have no effect.
func (c Config) Warnings() []string {
	var warnings []string
	if !c.SupportsThinking && (c.WhenThinkingEnabled != nil || c.Thinking != nil && c.Thinking["type"] != "disabled") {
		warnings = append(warnings, fmt.Sprintf(
			"model %q has thinking settings but is not marked as thinking, so thinking stays off; add supports_thinking: true", c.Name))
	}
	if classes[c.Use].protocol == useAnthropic && (c.Temperature != nil || c.TopP != nil) {
		warnings = append(warnings, fmt.Sprintf("model %q: temperature and top_p are not sent, because Anthropic's API refuses them", c.Name))
	}
	return warnings
}
