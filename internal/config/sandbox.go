package config

import (
	"cmp"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
)

// Sandbox says what runs bash, and how much a thread's files may hold.
type Sandbox struct {
	// Provider is "wasm", "bubblewrap" or "host".
	Provider      string            `yaml:"use"`
	AllowHostBash bool              `yaml:"allow_host_bash"`
	Timeout       yamlfile.Duration `yaml:"bash_command_timeout"`
	Network       bool              `yaml:"network"`
	FileQuota     yamlfile.Size     `yaml:"file_quota"`
	Env           map[string]string
	// Grant has only hosts and secrets.
	Grant  hostfuncs.Grant
	Python pythonpack.Options
}

func (l *loader) sandbox(section *yamlfile.Node) error {
	s := &l.Sandbox
	var budget yamlfile.Size
	if err := cmp.Or(l.env.Bind(section, s), l.env.Bind(section.Get("memory_budget"), &budget)); err != nil {
		return err
	}
	l.MemoryBudget = int64(budget)
	for key, bytes := range map[string]yamlfile.Size{"memory_budget": budget, "file_quota": s.FileQuota} {
		if bytes != 0 && bytes < 1<<20 {
			return section.Get(key).Errorf("expected a size with a unit, such as 2GiB, and at least 1MiB")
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
		return section.Get("use").Errorf("host lets the model run any command as the server's user; add allow_host_bash: true if you mean that, or use wasm or bubblewrap")
	case s.Provider != "wasm" && s.Provider != "bubblewrap" && s.Provider != "host":
		return section.Get("use").Errorf("expected wasm, bubblewrap or host")
	}
	if s.Network && s.Provider == "wasm" {
		l.Warnings = append(l.Warnings, section.Get("network").Errorf("has no effect without use: bubblewrap; for wasm, list the hosts under grant: {http: [...]}").Error())
	}
	if err := cmp.Or(l.sandboxGrant(section.Get("grant")), l.sandboxPython(section.Get("python"))); err != nil {
		return err
	}
	if isDeerFlows && s.Provider == "wasm" {
		return nil // its environment is keys for programs in a container, which are not here to need them
	}
	return l.sandboxEnvironment(section.Get("environment"))
}

// sandboxGrant refuses an unknown key, as a plugin's grant does.
func (l *loader) sandboxGrant(section *yamlfile.Node) error {
	var grant struct {
		HTTP    []string                    `yaml:"http"`
		Secrets map[string]hostfuncs.Secret `yaml:"secrets"`
	}
	if err := cmp.Or(l.env.Bind(section, &grant), section.RefuseUnknown()); err != nil {
		return err
	}
	l.Sandbox.Grant = hostfuncs.Grant{HTTP: grant.HTTP, Secrets: grant.Secrets}
	if err := l.Sandbox.Grant.Validate(); err != nil {
		return section.Errorf("%w", err)
	}
	return nil
}

// sandboxPython refuses an unknown key, since a misspelt fetch would allow what was meant to be forbidden.
func (l *loader) sandboxPython(section *yamlfile.Node) error {
	python := struct {
		Fetch  bool     `yaml:"fetch"`
		Wheels []string `yaml:"wheels"`
	}{Fetch: true}
	if err := cmp.Or(l.env.Bind(section, &python), section.RefuseUnknown()); err != nil {
		return err
	}
	l.Sandbox.Python.NoFetch = !python.Fetch
	for _, path := range python.Wheels {
		l.Sandbox.Python.Wheels = append(l.Sandbox.Python.Wheels, l.resolve(path))
	}
	return nil
}

func (l *loader) sandboxEnvironment(section *yamlfile.Node) error {
	if err := l.env.Bind(section, &l.Sandbox.Env); err != nil {
		return err
	}
	for _, variable := range section.Children {
		if !yamlfile.IsVariableName(variable.Key) {
			return variable.Errorf("expected a variable's name: letters, digits and _")
		}
	}
	return nil
}

// PythonOptions reads only sandbox.python, for a command that needs no more of the file. If that can't
// be read, nothing is fetched, since the file may forbid it.
func PythonOptions(path string) pythonpack.Options {
	l, root, err := openPlugins(path)
	if err != nil || l.sandboxPython(root.Get("sandbox").Get("python")) != nil {
		return pythonpack.Options{NoFetch: true}
	}
	return l.Sandbox.Python
}
