package config

import (
	"cmp"
	"strings"
)

func (l *loader) sandbox(section *node) error {
	var settings struct {
		Use           string `yaml:"use"`
		AllowHostBash bool   `yaml:"allow_host_bash"`
		MemoryBudget  size   `yaml:"memory_budget"`
	}
	if err := l.env.bind(section, &settings); err != nil {
		return err
	}
	if settings.MemoryBudget != 0 && settings.MemoryBudget < 1<<20 {
		return section.get("memory_budget").errorf("expected a size with a unit, such as 2GiB")
	}
	l.MemoryBudget = int64(settings.MemoryBudget)
	provider := cmp.Or(settings.Use, "wasm")
	if pythonName.MatchString(provider) {
		provider = "wasm"
		if strings.HasSuffix(settings.Use, ":LocalSandboxProvider") && settings.AllowHostBash {
			provider = "host"
		}
	}
	switch provider {
	case "wasm":
	case "bubblewrap", "host":
		l.Unsupported = append(l.Unsupported, "sandbox provider "+provider)
	default:
		return section.get("use").errorf("expected wasm, bubblewrap or host")
	}
	return nil
}

// tools names each tool: the agent has only the built-in ones, which need no
// record, and those of plugins.
func (l *loader) tools(section *node) error {
	for _, record := range section.items() {
		l.Unsupported = append(l.Unsupported, "tool "+cmp.Or(record.get("name").text, record.text, record.path()))
		record.skip()
	}
	return nil
}
