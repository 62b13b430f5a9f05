package config

import (
	"cmp"
	"strings"
)

// Sandbox says what runs bash, and how much a thread's files may hold.
type Sandbox struct {
	// Provider is "wasm", "bubblewrap" or "host".
	Provider      string   `yaml:"use"`
	AllowHostBash bool     `yaml:"allow_host_bash"`
	Timeout       duration `yaml:"bash_command_timeout"`
	Network       bool     `yaml:"network"`
	FileQuota     size     `yaml:"file_quota"`
	Env           map[string]string
}

func (l *loader) sandbox(section *node) error {
	s := &l.Sandbox
	var budget size
	if err := cmp.Or(l.env.bind(section, s), l.env.bind(section.get("memory_budget"), &budget)); err != nil {
		return err
	}
	l.MemoryBudget = int64(budget)
	for key, bytes := range map[string]size{"memory_budget": budget, "file_quota": s.FileQuota} {
		if bytes != 0 && bytes < 1<<20 {
			return section.get(key).errorf("expected a size with a unit, such as 2GiB, and at least 1MiB")
		}
	}
	isDeerFlows := pythonName.MatchString(s.Provider)
	isLocal := isDeerFlows && strings.HasSuffix(s.Provider, ":LocalSandboxProvider")
	switch {
	case isLocal && s.AllowHostBash:
		s.Provider = "host"
	case isLocal, s.Provider == "":
		s.Provider = "wasm"
	case isDeerFlows:
		l.Unsupported = append(l.Unsupported, "sandbox "+s.Provider+" (bash runs in wasm)")
		s.Provider = "wasm"
	case s.Provider == "host" && !s.AllowHostBash:
		return section.get("use").errorf("host lets the model run any command as the server's user; add allow_host_bash: true if you mean that, or use wasm or bubblewrap")
	case s.Provider != "wasm" && s.Provider != "bubblewrap" && s.Provider != "host":
		return section.get("use").errorf("expected wasm, bubblewrap or host")
	}
	if s.Network && s.Provider == "wasm" {
		l.Warnings = append(l.Warnings, section.get("network").errorf("has no effect without use: bubblewrap").Error())
	}
	if isDeerFlows && s.Provider == "wasm" {
		return nil // its environment is keys for programs in a container, which are not here to need them
	}
	return l.sandboxEnvironment(section.get("environment"))
}

func (l *loader) sandboxEnvironment(section *node) error {
	if err := l.env.bind(section, &l.Sandbox.Env); err != nil {
		return err
	}
	for _, variable := range section.children {
		if !variableName.MatchString(variable.key) {
			return variable.errorf("expected a variable's name: letters, digits and _")
		}
	}
	return nil
}
