package config

import (
	"cmp"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/auth"
)

// database refuses PostgreSQL: whoever asks for it expects several servers to
// share data, and each would quietly keep its own.
func (l *loader) database(section *node) error {
	var backend string
	if err := l.env.bind(section.get("backend"), &backend); err != nil {
		return err
	}
	const refusal = "PostgreSQL is not supported yet; remove the database section to keep data in the data folder"
	if url := section.get("url"); url.text != "" {
		return url.errorf(refusal)
	}
	switch backend {
	case "postgres", "postgresql":
		return section.get("backend").errorf(refusal)
	case "memory":
		l.Unsupported = append(l.Unsupported, "database.backend memory (data is kept in the data folder)")
	case "", "sqlite":
	default:
		return section.get("backend").errorf("unknown backend; remove the database section to keep data in the data folder")
	}
	return nil
}

// checkpointer is DeerFlow's older way to choose a database.
func (l *loader) checkpointer(section *node) error {
	if kind := section.get("type"); kind.text == "postgres" {
		return kind.errorf("PostgreSQL is not supported yet; remove the checkpointer section to keep data in the data folder")
	}
	return nil
}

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

func (l *loader) auth(section *node) error {
	return l.env.bind(section, &struct {
		Local *auth.Options `yaml:"local"`
	}{&l.Auth})
}

func (l *loader) authorization(section *node) error {
	var settings struct {
		Enabled bool `yaml:"enabled"`
	}
	if err := cmp.Or(l.env.bind(section, &settings), misspelt(section)); err != nil {
		return err
	}
	if settings.Enabled {
		return section.get("enabled").errorf("authorization is not supported, and running without it would open everything to every user; set enabled: false to accept that")
	}
	section.skip()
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
