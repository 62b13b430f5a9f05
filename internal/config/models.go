package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
)

// Model is a configured model, ready for use.
type Model struct {
	ModelEntry
	// Client talks to the model.
	Client agent.Model
	// Search is the web search of the model's provider, or nil.
	Search model.SearchFunc
	// MaxRetries is how often a failed request is repeated, or nil for the default.
	MaxRetries *int
}

// Model finds a model by name.
func (c *Config) Model(name string) (Model, bool) {
	i := slices.IndexFunc(c.Models, func(m Model) bool { return m.Name == name })
	if i < 0 {
		return Model{}, false
	}
	return c.Models[i], true
}

func (l *loader) models(section *yamlfile.Node) error {
	for _, record := range section.Items() {
		var m Model
		retries := record.Get("max_retries")
		if err := cmp.Or(l.env.Bind(record, &m.ModelEntry), l.env.Bind(retries, &m.MaxRetries)); err != nil {
			return err
		}
		m.Name = cmp.Or(m.Name, m.Model)
		if m.Name == "" {
			return cmp.Or(record.Misspelt(), record.Errorf("add name:, by which runs choose this model"))
		}
		if _, taken := l.Model(m.Name); taken {
			return record.Errorf("another model is named %q too; give each its own name", m.Name)
		}
		if m.MaxRetries != nil && *m.MaxRetries < 0 {
			return retries.Errorf("expected 0 or more")
		}
		if m.Script != "" {
			m.Script = l.resolve(m.Script)
		}
		if err := l.addModel(m); err != nil {
			return cmp.Or(record.Misspelt(), record.Errorf("%w", err))
		}
	}
	if len(l.Models) > 0 {
		return nil
	}
	return l.modelFromEnvironment()
}

func (l *loader) modelFromEnvironment() error {
	var c model.Config
	switch get := l.env.Get; {
	case get("OPENAI_MODEL") != "" && get("OPENAI_API_KEY")+get("OPENAI_BASE_URL") != "":
		c = model.Config{Use: "openai", Model: get("OPENAI_MODEL")}
	case get("ANTHROPIC_MODEL") != "" && get("ANTHROPIC_API_KEY") != "":
		c = model.Config{Use: "anthropic", Model: get("ANTHROPIC_MODEL")}
	default:
		return nil
	}
	c.Name = c.Model
	if err := l.addModel(Model{ModelEntry: ModelEntry{Config: c.WithKnownAbilities()}}); err != nil {
		return fmt.Errorf("the model from the %s_* variables: %w", strings.ToUpper(c.Use), err)
	}
	return nil
}

func (l *loader) addModel(m Model) (err error) {
	m.Getenv = l.env.Get
	if m.Client, err = model.New(m.Config); err != nil {
		return err
	}
	m.Search = model.Search(m.Client)
	l.Models = append(l.Models, m)
	l.Warnings = append(l.Warnings, m.Warnings()...)
	return nil
}

// modelName checks a setting that names a model. Empty is allowed.
func (l *loader) modelName(at *yamlfile.Node, name string) error {
	if _, ok := l.Model(name); name != "" && !ok {
		return at.Errorf("no model is named %q; use a name from models, or remove this key", name)
	}
	return nil
}
