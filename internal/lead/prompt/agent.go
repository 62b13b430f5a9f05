package prompt

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/text/errcode"
)

// ErrNoAgent means that an agent's name is malformed, or that no agent has it.
var ErrNoAgent = errors.New("no such agent")

// ErrInvalidAgent is wrapped with what is wrong in an agent that a user has described.
var ErrInvalidAgent = errors.New("invalid agent")

// Agent is a named agent. The zero Agent is the lead agent.
type Agent struct {
	// Name is in lower case. It also names the agent's memory.
	Name string `yaml:"-"`
	// DisplayName is what people call it, in any script.
	DisplayName string `yaml:"display_name"`
	Description string `yaml:"description"`
	// Model is the name of the model to use when a run names none.
	Model string `yaml:"model"`
	// ToolGroups and Skills limit the agent to those listed. Nil sets no limit.
	ToolGroups []string `yaml:"tool_groups"`
	Skills     []string `yaml:"skills"`
	// Soul is the text of SOUL.md.
	Soul string `yaml:"-"`
}

const maxAgentFileBytes = 256 << 10

var agentName = regexp.MustCompile(`^[A-Za-z0-9-]{1,64}$`)

// CheckName refuses a name that a new agent can't have.
func CheckName(name string) error {
	if !agentName.MatchString(name) {
		return fmt.Errorf(`%w: a name is 1 to 64 letters, digits or "-"`, ErrInvalidAgent)
	}
	return nil
}

// CheckSizes bounds an agent that a user has described.
func (a Agent) CheckSizes() error {
	for _, field := range []struct {
		name       string
		size, most int
	}{
		{"display_name", utf8.RuneCountInString(a.DisplayName), 100}, {"description", utf8.RuneCountInString(a.Description), 1000},
		{"soul", utf8.RuneCountInString(a.Soul), 32_000}, {"tool_groups", len(a.ToolGroups), 1000}, {"skills", len(a.Skills), 1000},
	} {
		if field.size > field.most {
			err := fmt.Errorf("%w: the length of %s is over %d", ErrInvalidAgent, field.name, field.most)
			if field.name == "soul" { // The workspace's form keeps the others within bounds.
				return errcode.With(err, "agent_too_long", "max", field.most)
			}
			return err
		}
	}
	return nil
}

// LoadAgents reads each agent in agentsDir, which need not exist, and says why any can't be read.
func LoadAgents(agentsDir string) (agents []Agent, faults []error) {
	folders, _ := os.ReadDir(agentsDir) // With no folder there are no agents.
	for _, folder := range folders {
		if name := folder.Name(); CheckName(name) != nil || name != strings.ToLower(name) {
			continue
		}
		if a, err := LoadAgent(agentsDir, folder.Name()); err == nil {
			agents = append(agents, a)
		} else if !errors.Is(err, ErrNoAgent) && folder.IsDir() {
			faults = append(faults, err)
		}
	}
	return agents, faults
}

// LoadAgent reads config.yaml and SOUL.md in the folder of that name in agentsDir; one of
// them may be missing. The name "" gives the lead agent. No error names a host path.
func LoadAgent(agentsDir, name string) (Agent, error) {
	if name == "" || name == "lead_agent" {
		return Agent{}, nil
	}
	if !agentName.MatchString(name) {
		return Agent{}, fmt.Errorf(`%w: %.80q: a name is 1 to 64 letters, digits or "-"`, ErrNoAgent, name)
	}
	a := Agent{Name: strings.ToLower(name)}
	folder := os.DirFS(filepath.Join(agentsDir, a.Name))
	config, configErr := readText(folder, "config.yaml")
	soul, soulErr := readText(folder, "SOUL.md")
	if errors.Is(configErr, fs.ErrNotExist) && errors.Is(soulErr, fs.ErrNotExist) {
		return Agent{}, fmt.Errorf("%w: %q: there is no agents/%s/config.yaml or SOUL.md", ErrNoAgent, name, a.Name)
	}
	for _, err := range []error{configErr, soulErr} {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Agent{}, fmt.Errorf("agent %q: %w", name, err)
		}
	}
	if err := a.decode([]byte(config)); err != nil {
		return Agent{}, fmt.Errorf("agent %q: config.yaml: %s", name, yaml.FormatError(err, false, false))
	}
	a.Name, a.Soul = strings.ToLower(name), strings.TrimSpace(soul)
	return a, nil
}

// nearToolGroups matches the misspellings that would silently give an agent every tool.
var nearToolGroups = regexp.MustCompile(`(?i)^tools?[-_ ]?groups?$`)

// decode lets other unknown keys pass, since DeerFlow's files have some that we don't use.
func (a *Agent) decode(config []byte) error {
	var keys map[string]any
	if err := yaml.Unmarshal(config, &keys); err != nil {
		return err
	}
	for key := range keys {
		if key != "tool_groups" && nearToolGroups.MatchString(key) {
			return fmt.Errorf(`the key %q should be "tool_groups"`, key)
		}
	}
	return yaml.Unmarshal(config, a)
}

func readText(folder fs.FS, name string) (string, error) {
	file, err := folder.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxAgentFileBytes+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("%s is not a readable file", name)
	case len(text) > maxAgentFileBytes:
		return "", fmt.Errorf("%s is over %d KiB", name, maxAgentFileBytes>>10)
	case !utf8.Valid(text):
		return "", fmt.Errorf("%s is not UTF-8 text", name)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}

// Tools returns those of all that the agent may use: the ones in its groups, or in none.
func (a Agent) Tools(all []agent.Tool) []agent.Tool {
	return slices.DeleteFunc(slices.Clone(all), func(t agent.Tool) bool {
		return a.ToolGroups != nil && t.Group != "" && !slices.Contains(a.ToolGroups, t.Group)
	})
}
