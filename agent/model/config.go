package model

import (
	"cmp"
	"fmt"
	"time"
)

// Config describes one model. It decodes from an entry of "models" in
// config.yaml, in any of DeerFlow's spellings.
type Config struct {
	// Name is what runs ask for, and what errors call the model.
	Name string `yaml:"name"`
	// Use is "openai", "anthropic", "scripted" or one of DeerFlow's model
	// classes, such as "langchain_ollama:ChatOllama".
	Use string `yaml:"use"`
	// Model is the provider's name for the model.
	Model string `yaml:"model"`
	// DisplayName and Description are for people. Show Label, not DisplayName.
	DisplayName string `yaml:"display_name"`
	Description string `yaml:"description"`

	// BaseURL defaults to the provider's variable (OPENAI_BASE_URL,
	// ANTHROPIC_BASE_URL), then to the provider's own address.
	BaseURL string `yaml:"base_url"`
	// APIKey defaults to the provider's variable (OPENAI_API_KEY and so on),
	// but only while BaseURL is its default.
	APIKey string `yaml:"api_key"`
	// Getenv reads those variables. The default is os.Getenv.
	Getenv func(string) string `yaml:"-"`
	// Headers are added to every request.
	Headers map[string]string `yaml:"default_headers"`
	// Timeout bounds each silence of the server, not the whole reply. The
	// default is ten minutes. In YAML it is a number of seconds.
	Timeout time.Duration `yaml:"-"`
	// UseResponsesAPI selects OpenAI's Responses API over chat completions.
	UseResponsesAPI bool `yaml:"use_responses_api"`
	// Script is the path of the YAML file that a scripted model plays.
	Script string `yaml:"script"`

	// MaxTokens caps one reply. Zero leaves it to the provider, or means 8192
	// for Anthropic, which requires a cap.
	MaxTokens int `yaml:"max_tokens"`
	// Temperature and TopP are not sent to Anthropic, whose API refuses them.
	Temperature *float64 `yaml:"temperature"`
	TopP        *float64 `yaml:"top_p"`
	// ReasoningEffort applies to runs that ask for none.
	ReasoningEffort string `yaml:"reasoning_effort"`
	// Thinking is the request's "thinking" member while thinking is on.
	Thinking map[string]any `yaml:"thinking"`
	// ExtraBody's members go to the top level of the request. A nil one
	// removes a member that would otherwise be sent.
	ExtraBody map[string]any `yaml:"extra_body"`

	// ContextWindow is the model's capacity in tokens, or zero if unknown.
	ContextWindow int `yaml:"context_window"`
	// SupportsThinking lets runs turn thinking on. Without it, it is off.
	SupportsThinking bool `yaml:"supports_thinking"`
	// SupportsVision lets images through. Without it, a note replaces them.
	SupportsVision bool `yaml:"supports_vision"`
	// SupportsReasoningEffort lets runs choose the reasoning effort.
	SupportsReasoningEffort bool `yaml:"supports_reasoning_effort"`

	// WhenThinkingEnabled applies while thinking is on. If there is no
	// WhenThinkingDisabled, its switches are sent as off at other times.
	WhenThinkingEnabled  *Overrides `yaml:"when_thinking_enabled"`
	WhenThinkingDisabled *Overrides `yaml:"when_thinking_disabled"`
}

// Overrides replaces the Config fields of the same names, where it sets them.
type Overrides struct {
	Model           string         `yaml:"model"`
	MaxTokens       int            `yaml:"max_tokens"`
	Temperature     *float64       `yaml:"temperature"`
	TopP            *float64       `yaml:"top_p"`
	ReasoningEffort string         `yaml:"reasoning_effort"`
	Thinking        map[string]any `yaml:"thinking"`
	ExtraBody       map[string]any `yaml:"extra_body"`
}

// spellings are the keys by which DeerFlow's classes know Config's fields.
type spellings struct {
	ModelName       string `yaml:"model_name"`
	APIBase         string `yaml:"api_base"`
	OpenAIAPIBase   string `yaml:"openai_api_base"`
	AnthropicAPIURL string `yaml:"anthropic_api_url"`

	OpenAIAPIKey    string `yaml:"openai_api_key"`
	AnthropicAPIKey string `yaml:"anthropic_api_key"`
	GeminiAPIKey    string `yaml:"gemini_api_key"`
	GoogleAPIKey    string `yaml:"google_api_key"`

	Timeout               float64 `yaml:"timeout"`
	RequestTimeout        float64 `yaml:"request_timeout"`
	DefaultRequestTimeout float64 `yaml:"default_request_timeout"`

	MaxCompletionTokens int `yaml:"max_completion_tokens"`
	MaxOutputTokens     int `yaml:"max_output_tokens"`
	NumPredict          int `yaml:"num_predict"`
}

// UnmarshalYAML accepts every spelling of a key, and ignores unknown keys.
func (c *Config) UnmarshalYAML(decode func(any) error) error {
	type plain Config
	var s spellings
	if err := decode((*plain)(c)); err != nil {
		return err
	}
	if err := decode(&s); err != nil {
		return err
	}
	c.Model = cmp.Or(c.Model, s.ModelName)
	c.BaseURL = cmp.Or(c.BaseURL, s.APIBase, s.OpenAIAPIBase, s.AnthropicAPIURL)
	c.APIKey = cmp.Or(c.APIKey, s.OpenAIAPIKey, s.AnthropicAPIKey, s.GeminiAPIKey, s.GoogleAPIKey)
	// Ollama's num_predict is negative for "no limit".
	c.MaxTokens = cmp.Or(c.MaxTokens, s.MaxCompletionTokens, s.MaxOutputTokens, max(s.NumPredict, 0))
	seconds := cmp.Or(s.Timeout, s.RequestTimeout, s.DefaultRequestTimeout)
	if !(seconds >= 0 && seconds <= 1e9) {
		return fmt.Errorf("model %q: timeout must be a positive number of seconds, not %v", c.Name, seconds)
	}
	c.Timeout = time.Duration(seconds * float64(time.Second))
	return nil
}

// Label is the name to show to people. A scripted model's says that it is one.
func (c Config) Label() string {
	label := cmp.Or(c.DisplayName, c.Name)
	if c.Use == useScripted {
		label += " (scripted)"
	}
	return label
}

// Warnings lists the settings that are accepted but have no effect, for the
// start-up log.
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
