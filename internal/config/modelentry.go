package config

import (
	"cmp"
	"fmt"
	"time"

	"github.com/deerflow-wasm/deerflow/agent/model"
)

// ModelEntry is an entry of "models", read from any of DeerFlow's spellings.
type ModelEntry struct {
	model.Config
	// DisplayName and Description are for people. Show Label, not DisplayName.
	DisplayName, Description string
}

// Label is the name to show to people. A scripted model's says that it is one.
func (e ModelEntry) Label() string {
	label := cmp.Or(e.DisplayName, e.Name)
	if e.Use == "scripted" {
		label += " (scripted)"
	}
	return label
}

// modelKeys are an entry as it is written. In a group, the first is our spelling.
type modelKeys struct {
	Name          string `yaml:"name"`
	Use           string `yaml:"use"`
	DisplayName   string `yaml:"display_name"`
	Description   string `yaml:"description"`
	ContextWindow int    `yaml:"context_window"`
	NumCtx        int    `yaml:"num_ctx"`

	Headers         map[string]string `yaml:"default_headers"`
	UseResponsesAPI bool              `yaml:"use_responses_api"`
	Script          string            `yaml:"script"`

	SupportsThinking        bool `yaml:"supports_thinking"`
	SupportsVision          bool `yaml:"supports_vision"`
	SupportsReasoningEffort bool `yaml:"supports_reasoning_effort"`

	Plain                modelOverrides  `yaml:",inline"`
	WhenThinkingEnabled  *modelOverrides `yaml:"when_thinking_enabled"`
	WhenThinkingDisabled *modelOverrides `yaml:"when_thinking_disabled"`

	ModelName string `yaml:"model_name"` // for model

	BaseURL         string `yaml:"base_url"`
	APIBase         string `yaml:"api_base"`
	OpenAIAPIBase   string `yaml:"openai_api_base"`
	AnthropicAPIURL string `yaml:"anthropic_api_url"`

	APIKey          string `yaml:"api_key"`
	OpenAIAPIKey    string `yaml:"openai_api_key"`
	AnthropicAPIKey string `yaml:"anthropic_api_key"`
	GeminiAPIKey    string `yaml:"gemini_api_key"`
	GoogleAPIKey    string `yaml:"google_api_key"`

	Timeout               float64 `yaml:"timeout"`
	RequestTimeout        float64 `yaml:"request_timeout"`
	DefaultRequestTimeout float64 `yaml:"default_request_timeout"`

	// For max_tokens.
	MaxCompletionTokens int `yaml:"max_completion_tokens"`
	MaxOutputTokens     int `yaml:"max_output_tokens"`
	NumPredict          int `yaml:"num_predict"`
}

// modelOverrides converts to model.Overrides.
type modelOverrides struct {
	Model           string         `yaml:"model"`
	MaxTokens       int            `yaml:"max_tokens"`
	Temperature     *float64       `yaml:"temperature"`
	TopP            *float64       `yaml:"top_p"`
	ReasoningEffort string         `yaml:"reasoning_effort"`
	Thinking        map[string]any `yaml:"thinking"`
	ExtraBody       map[string]any `yaml:"extra_body"`
}

// UnmarshalYAML accepts every spelling of a key, and ignores unknown keys.
func (e *ModelEntry) UnmarshalYAML(decode func(any) error) error {
	var k modelKeys
	if err := decode(&k); err != nil {
		return err
	}
	seconds := cmp.Or(k.Timeout, k.RequestTimeout, k.DefaultRequestTimeout)
	if !(seconds >= 0 && seconds <= 1e9) {
		return fmt.Errorf("model %q: timeout must be a positive number of seconds, not %v", k.Name, seconds)
	}
	p := k.Plain
	*e = ModelEntry{DisplayName: k.DisplayName, Description: k.Description, Config: model.Config{
		Name: k.Name, Use: k.Use, Model: cmp.Or(p.Model, k.ModelName),
		BaseURL: cmp.Or(k.BaseURL, k.APIBase, k.OpenAIAPIBase, k.AnthropicAPIURL),
		APIKey:  cmp.Or(k.APIKey, k.OpenAIAPIKey, k.AnthropicAPIKey, k.GeminiAPIKey, k.GoogleAPIKey),
		Headers: k.Headers, Timeout: time.Duration(seconds * float64(time.Second)), UseResponsesAPI: k.UseResponsesAPI, Script: k.Script,
		ContextWindow: k.ContextWindow, NumCtx: k.NumCtx, UseMaxCompletionTokens: k.MaxCompletionTokens > 0,
		// Ollama's num_predict is negative for "no limit".
		MaxTokens:   cmp.Or(p.MaxTokens, k.MaxCompletionTokens, k.MaxOutputTokens, max(k.NumPredict, 0)),
		Temperature: p.Temperature, TopP: p.TopP, ReasoningEffort: p.ReasoningEffort, Thinking: p.Thinking, ExtraBody: p.ExtraBody,
		SupportsThinking: k.SupportsThinking, SupportsVision: k.SupportsVision, SupportsReasoningEffort: k.SupportsReasoningEffort,
		WhenThinkingEnabled: (*model.Overrides)(k.WhenThinkingEnabled), WhenThinkingDisabled: (*model.Overrides)(k.WhenThinkingDisabled),
	}}
	return nil
}
