package config

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
	"github.com/deerflow-wasm/deerflow/internal/lead/memory"
)

// Agent is the sections that shape the agent, in DeerFlow's form.
type Agent struct {
	// Guardrails is nil unless they are enabled.
	Guardrails    *Guardrails
	Summarization Summarization
	Title         struct {
		Enabled   bool           `yaml:"enabled"`
		MaxWords  yamlfile.Count `yaml:"max_words"`
		MaxChars  yamlfile.Count `yaml:"max_chars"`
		ModelName string         `yaml:"model_name"`
	}
	Memory        Memory
	LoopDetection struct {
		Enabled           bool           `yaml:"enabled"`
		WarnThreshold     yamlfile.Count `yaml:"warn_threshold"`
		HardLimit         yamlfile.Count `yaml:"hard_limit"`
		WindowSize        yamlfile.Count `yaml:"window_size"`
		ToolFreqWarn      yamlfile.Count `yaml:"tool_freq_warn"`
		ToolFreqHardLimit yamlfile.Count `yaml:"tool_freq_hard_limit"`
	}
	Subagents Subagents
	Uploads   struct {
		MaxFiles     yamlfile.Count `yaml:"max_files"`
		MaxFileSize  yamlfile.Size  `yaml:"max_file_size"`
		MaxTotalSize yamlfile.Size  `yaml:"max_total_size"`
	}
	Sandbox Sandbox
	// Tools has each built-in tool that is on, by name.
	Tools                  map[string]Tool
	ToolSearch, TokenUsage struct {
		Enabled bool `yaml:"enabled"`
	}
}

// defaultAgent has the switches that are on unless turned off. A number that is
// left at zero takes the default of the package that uses it.
func defaultAgent() (a Agent) {
	a.Summarization.Enabled = true
	a.Title.Enabled = true
	a.Memory = Memory{Config: memory.DefaultConfig(), FlushTimeout: yamlfile.Duration(30 * time.Second)}
	a.LoopDetection.Enabled = true
	a.TokenUsage.Enabled = true
	return a
}

// Guardrails limit the tools that may run.
type Guardrails struct {
	// Allowed, unless nil, lists the only tools that may run.
	Allowed []string `yaml:"allowed_tools"`
	Denied  []string `yaml:"denied_tools"`
	// Approval lists the tools that run only after a person has said yes to the call.
	Approval []string `yaml:"approval_tools"`
}

var guardrailProviders = []string{"allowlist", "deerflow.guardrails.builtin:AllowlistProvider", "deerflow.guardrails:AllowlistProvider"}

// guardrails refuses whatever it does not understand, since the tools would
// otherwise run unguarded.
func (l *loader) guardrails(section *yamlfile.Node) error {
	var switches struct {
		Enabled    bool `yaml:"enabled"`
		FailClosed bool `yaml:"fail_closed"` // a list can't fail, so either value holds
	}
	provider := section.Get("provider")
	section.Get("passport")
	if err := cmp.Or(l.env.Bind(section, &switches), section.RefuseUnknown()); err != nil {
		return err
	}
	if !switches.Enabled {
		if provider.Kind != yamlfile.Null && section.Get("enabled").Kind == yamlfile.Null {
			l.Warnings = append(l.Warnings, section.Errorf("has no effect without enabled: true").Error())
		}
		return nil
	}
	var use string
	if err := l.env.Bind(provider.Get("use"), &use); err != nil {
		return err
	}
	if !slices.Contains(guardrailProviders, use) {
		return provider.Get("use").Errorf("the guardrail provider %q is not supported, and tools would run unguarded; use %s", use, guardrailProviders[1])
	}
	l.Guardrails = &Guardrails{}
	lists := provider.Get("config")
	return cmp.Or(l.env.Bind(lists, l.Guardrails), provider.RefuseUnknown(), l.toolNames(lists, "allowed_tools", "denied_tools", "approval_tools"))
}

// Summarization says when and how a long history is condensed.
type Summarization struct {
	// Enabled lets a model write summaries. Requests are kept within the window either way.
	Enabled   bool           `yaml:"enabled"`
	ModelName string         `yaml:"model_name"`
	Trigger   []Amount       `yaml:"trigger"`
	Keep      Amount         `yaml:"keep"`
	Trim      yamlfile.Count `yaml:"trim_tokens_to_summarize"`
	Prompt    string         `yaml:"summary_prompt"`
}

// Amount is a length of history.
type Amount struct {
	// Type is "tokens", "messages", or "fraction" of the model's context window.
	Type  string  `yaml:"type"`
	Value float64 `yaml:"value"`
}

// UnmarshalYAML checks the value against the type.
func (a *Amount) UnmarshalYAML(decode func(any) error) error {
	type plain Amount
	if err := decode((*plain)(a)); err != nil {
		return err
	}
	whole := (a.Type == "tokens" || a.Type == "messages") && a.Value >= 1 && a.Value == float64(int32(a.Value))
	if whole || a.Type == "fraction" && a.Value > 0 && a.Value <= 1 {
		return nil
	}
	return errors.New("expected type: tokens or messages with a whole value above zero, or type: fraction with a value up to 1")
}

func (l *loader) summarization(section *yamlfile.Node) error {
	s := &l.Summarization
	if err := l.env.Bind(section, s); err != nil || !s.Enabled {
		return err
	}
	return l.modelName(section.Get("model_name"), s.ModelName)
}

func (l *loader) title(section *yamlfile.Node) error {
	if err := l.env.Bind(section, &l.Title); err != nil || !l.Title.Enabled {
		return err
	}
	return l.modelName(section.Get("model_name"), l.Title.ModelName)
}

// Memory says what the agent learns about its users.
type Memory struct {
	memory.Config `yaml:",inline"`
	ModelName     string            `yaml:"model_name"`
	FlushTimeout  yamlfile.Duration `yaml:"shutdown_flush_timeout_seconds"`
}

// memory takes its limits from backend_config or, as in older files, from the section itself.
func (l *loader) memory(section *yamlfile.Node) error {
	m := &l.Memory
	if err := cmp.Or(l.env.Bind(section, m), l.env.Bind(section.Get("backend_config"), &m.Config)); err != nil {
		return err
	}
	// This is how DeerFlow turns memory off by its choice of backend.
	if class := section.Get("manager_class").Text; class == "noop" {
		m.Enabled = false
	} else if class != "" && class != "deermem" {
		l.Unsupported = append(l.Unsupported, "memory.manager_class")
	}
	if m.FactConfidenceThreshold < 0 || m.FactConfidenceThreshold > 1 || m.DebounceSeconds < 0 || m.MaxFacts < 1 || m.MaxInjectionTokens < 1 {
		return section.Errorf("expected fact_confidence_threshold from 0 to 1, debounce_seconds from 0, and max_facts and max_injection_tokens from 1")
	}
	if !m.Enabled {
		return nil
	}
	return l.modelName(section.Get("model_name"), m.ModelName)
}

func (l *loader) loopDetection(section *yamlfile.Node) error {
	return l.env.Bind(section, &l.LoopDetection)
}

func (l *loader) skills(section *yamlfile.Node) error {
	var path string
	err := l.env.Bind(section.Get("path"), &path)
	l.SkillsDir = l.resolve(cmp.Or(path, "skills"))
	if _, statErr := os.Stat(l.SkillsDir); path != "" && statErr != nil {
		l.Warnings = append(l.Warnings, section.Get("path").Errorf("there are no skills: %w", statErr).Error())
	}
	if at := section.Get("container_path").Text; at != "" && at != "/mnt/skills" {
		l.Unsupported = append(l.Unsupported, "skills.container_path")
	}
	return err
}
