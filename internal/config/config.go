// Package config reads config.yaml, whose keys are DeerFlow's.
//
// A file written for DeerFlow starts: what we lack is gathered in
// Config.Unsupported, and its variables are left unexpanded. A protection that
// we lack is an error instead. Errors give the file, the line and the fix, and
// never a setting's secret.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/auth/sso"
	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
)

const (
	// DefaultFile is read, if it exists, when no file is named.
	DefaultFile = "config.yaml"
	// DefaultDataDir is the data folder when none is named.
	DefaultDataDir = ".deer-flow"
)

// Config is a checked configuration, with defaults filled in and paths resolved.
type Config struct {
	// Dir is the absolute folder of the file, which its paths are relative to.
	Dir string
	// Models has the default model first, and may be empty.
	Models []Model
	PluginSet
	// MemoryBudget is the bytes that all sandboxes together may use, or 0 for the default.
	MemoryBudget int64
	Auth         auth.Options
	Database     Database
	// SSO is nil without single sign-on.
	SSO           *sso.Options
	Server        Server
	Observability Observability
	SkillsDir     string
	Agent

	// Unsupported names what the file has that has no effect.
	Unsupported []string
	// Warnings are about settings that are probably mistakes.
	Warnings []string
}

type loader struct {
	*Config
	env yamlfile.Environment
}

// Load reads a configuration file and the .env beside it. An empty path means
// DefaultFile, which need not exist.
func Load(path string) (*Config, error) {
	root, env, err := open(path)
	if err != nil {
		return nil, err
	}
	c, err := decode(root, env)
	if _, absent := os.Stat(root.File); err == nil && absent != nil {
		for _, other := range []string{"config.yml", DefaultFile + ".txt"} {
			if _, err := os.Stat(other); err == nil {
				c.Warnings = append(c.Warnings, fmt.Sprintf("%s is not read; rename it to %s, or name it with --config", other, DefaultFile))
			}
		}
	}
	return c, err
}

func decode(root *yamlfile.Node, env yamlfile.Environment) (*Config, error) {
	dir, err := filepath.Abs(filepath.Dir(root.File))
	if err != nil {
		return nil, err
	}
	l := &loader{Config: &Config{Dir: dir, Agent: defaultAgent()}, env: env}
	root.Get("config_version")
	if err := l.logLevel(root.Get("log_level")); err != nil {
		return nil, err
	}
	// Protections come first, and models before the sections that name one.
	for _, section := range []struct {
		key  string
		read func(*yamlfile.Node) error
	}{
		{"authorization", l.authorization},
		{"guardrails", l.guardrails},
		{"database", l.database},
		{"checkpointer", l.checkpointer},
		{"server", l.server},
		{"auth", l.auth},
		{"observability", l.observability},
		{"sandbox", l.sandbox},
		{"models", l.models},
		{"plugins", l.plugins},
		{"tools", l.tools},
		{"tool_groups", func(*yamlfile.Node) error { return nil }}, // a group exists by having a tool
		{"skills", l.skills},
		{"summarization", l.summarization},
		{"title", l.title},
		{"memory", l.memory},
		{"loop_detection", l.loopDetection},
		{"subagents", l.subagents},
		{"uploads", func(n *yamlfile.Node) error { return env.Bind(n, &l.Uploads) }},
		{"tool_search", func(n *yamlfile.Node) error { return env.Bind(n, &l.ToolSearch) }},
		{"token_usage", func(n *yamlfile.Node) error { return env.Bind(n, &l.TokenUsage) }},
	} {
		n := root.Get(section.key)
		if n.Kind == yamlfile.Scalar {
			return nil, n.Errorf("expected a section, with its settings on indented lines below")
		}
		if err := section.read(n); err != nil {
			return nil, err
		}
	}
	if err := l.reportUnknown(root); err != nil {
		return nil, err
	}
	return l.Config, nil
}

func open(path string) (*yamlfile.Node, yamlfile.Environment, error) {
	file := cmp.Or(path, DefaultFile)
	text, err := yamlfile.ReadText(file)
	if err != nil && (path != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, yamlfile.Environment{}, fmt.Errorf("configuration: %w", err)
	}
	root, err := yamlfile.Parse(file, text)
	if err != nil {
		return nil, yamlfile.Environment{}, err
	}
	env, err := yamlfile.ReadEnvironment(filepath.Dir(file))
	return root, env, err
}
