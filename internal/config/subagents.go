package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
	"github.com/deerflow-wasm/deerflow/internal/lead/subagent"
)

// Subagents says what the agent can delegate to.
type Subagents struct {
	MaxTotalPerRun int
	// Types are the built-in ones and then the custom ones, with every override applied.
	Types []subagent.Type
}

// subagentTuning is what may be set for any type.
type subagentTuning struct {
	Timeout  yamlfile.Duration `yaml:"timeout_seconds"`
	MaxTurns yamlfile.Count    `yaml:"max_turns"`
	Model    string            `yaml:"model"`
	Skills   []string          `yaml:"skills"`
}

type customSubagent struct {
	Description string         `yaml:"description"`
	Prompt      string         `yaml:"system_prompt"`
	Tools       []string       `yaml:"tools"`
	Denied      []string       `yaml:"disallowed_tools"`
	Tuning      subagentTuning `yaml:",inline"`
}

var subagentName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func (l *loader) subagents(section *yamlfile.Node) error {
	var in struct {
		Timeout        yamlfile.Duration         `yaml:"timeout_seconds"`
		MaxTurns       yamlfile.Count            `yaml:"max_turns"`
		MaxTotalPerRun yamlfile.Count            `yaml:"max_total_per_run"`
		Overrides      map[string]subagentTuning `yaml:"agents"`
		Custom         map[string]customSubagent `yaml:"custom_agents"`
	}
	if err := l.env.Bind(section, &in); err != nil {
		return err
	}
	types := subagent.Builtin()
	for i := range types {
		types[i].MaxTurns = cmp.Or(int(in.MaxTurns), types[i].MaxTurns)
	}
	index := func(name string) int {
		return slices.IndexFunc(types, func(t subagent.Type) bool { return t.Name == name })
	}
	for _, name := range slices.Sorted(maps.Keys(in.Custom)) {
		custom, at := in.Custom[name], section.Get("custom_agents").Get(name)
		// A misspelt "tools" would give the subagent every tool.
		if err := cmp.Or(at.Misspelt(), l.toolNames(at, "tools", "disallowed_tools")); err != nil {
			return err
		}
		switch {
		case !subagentName.MatchString(name):
			return at.Errorf(`a subagent's name is 1 to 64 letters, digits, "_" or "-"`)
		case index(name) >= 0:
			return at.Errorf("a built-in subagent has this name; change that one under subagents.agents, or choose another name")
		case strings.TrimSpace(custom.Description) == "" || strings.TrimSpace(custom.Prompt) == "":
			return at.Errorf("expected a description, which says when to use the subagent, and a system_prompt")
		}
		types = append(types, subagent.Type{
			Name: name, Description: custom.Description, Prompt: custom.Prompt,
			Tools: custom.Tools, Denied: custom.Denied, MaxTurns: subagent.DefaultMaxTurns,
		})
		if err := l.tune(at, &types[len(types)-1], custom.Tuning); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.Overrides)) {
		at := section.Get("agents").Get(name)
		if i := index(name); i < 0 {
			l.Warnings = append(l.Warnings, at.Errorf("no subagent has this name; define one under subagents.custom_agents").Error())
		} else if err := l.tune(at, &types[i], in.Overrides[name]); err != nil {
			return err
		}
	}
	for i := range types {
		types[i].Timeout = cmp.Or(types[i].Timeout, time.Duration(in.Timeout), subagent.DefaultTimeout)
	}
	l.Subagents = Subagents{MaxTotalPerRun: int(in.MaxTotalPerRun), Types: types}
	return nil
}

func (l *loader) tune(at *yamlfile.Node, t *subagent.Type, with subagentTuning) error {
	t.Timeout, t.MaxTurns = cmp.Or(time.Duration(with.Timeout), t.Timeout), cmp.Or(int(with.MaxTurns), t.MaxTurns)
	if with.Skills != nil {
		t.Skills = with.Skills
	}
	t.Model = cmp.Or(with.Model, t.Model)
	if t.Model == "inherit" {
		t.Model = ""
	}
	return l.modelName(at.Get("model"), t.Model)
}
