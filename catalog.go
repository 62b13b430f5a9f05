package deerflow

import (
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
	"github.com/deerflow-wasm/deerflow/internal/lead/skills"
)

// ModelInfo describes a model. It has no address and no key.
type ModelInfo struct {
	// Name is what [WithModel] takes, and Model is the provider's name for it.
	Name        string `json:"name"`
	Model       string `json:"model"`
	DisplayName string `json:"display_name"`
	Description string `json:"description"`
	// ContextWindow is in tokens, or zero if unknown.
	ContextWindow           int  `json:"context_window,omitempty"`
	SupportsThinking        bool `json:"supports_thinking"`
	SupportsVision          bool `json:"supports_vision"`
	SupportsReasoningEffort bool `json:"supports_reasoning_effort"`
}

// Models lists the models, with the default first.
func (c *Client) Models() []ModelInfo {
	models := []ModelInfo{}
	for _, m := range c.app.Models() {
		models = append(models, ModelInfo(m))
	}
	return models
}

// Model describes the model with the given name, or for "" the default.
func (c *Client) Model(name string) (ModelInfo, error) {
	m, err := c.app.DescribeModel(name)
	return ModelInfo(m), err
}

// Skill is a folder of instructions that the agent can consult.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	License     string `json:"license"`
	// Category is "builtin", "public" or "custom".
	Category string `json:"category"`
	Enabled  bool   `json:"enabled"`
}

// Skills lists the skills by name, those that are switched off too.
func (c *Client) Skills() ([]Skill, error) {
	found, err := c.app.Skills.List()
	list := make([]Skill, len(found))
	for i, s := range found {
		list[i] = Skill{Name: s.Name, Description: s.Description, License: s.License, Category: s.Category, Enabled: s.Enabled}
	}
	return list, err
}

// SetSkillEnabled switches a skill on or off for all users, in extensions_config.json.
func (c *Client) SetSkillEnabled(name string, enabled bool) error {
	_, err := c.app.Skills.SetEnabled(name, enabled)
	return app.NotExist(err, skills.ErrNotFound)
}

// MCPServer is an entry of extensions_config.json.
type MCPServer struct {
	Disabled bool
	// Type is "stdio", "sse" or "http". The default is "http" if there is only a URL, or else "stdio".
	Type string
	// Command, Args and Env are for stdio.
	Command string
	Args    []string
	Env     map[string]string
	// URL and Headers are for sse and http.
	URL         string
	Headers     map[string]string
	Description string
}

// MCPServers returns the configured MCP servers by name, with secrets shown as "***".
func (c *Client) MCPServers() (map[string]MCPServer, error) {
	stored, err := c.app.Extensions.Servers()
	servers := make(map[string]MCPServer, len(stored))
	for name, s := range stored {
		servers[name] = MCPServer{
			Disabled: !*s.Enabled, Type: s.Type, Command: s.Command, Args: s.Args, Env: s.Env,
			URL: s.URL, Headers: s.Headers, Description: s.Description,
		}
	}
	return servers, err
}

// SetMCPServers replaces the configured MCP servers. A secret that is still
// "***" keeps its value, as do the file's other keys. The change counts from the next turn.
func (c *Client) SetMCPServers(servers map[string]MCPServer) error {
	stored := make(map[string]extensions.Server, len(servers))
	for name, s := range servers {
		stored[name] = extensions.Server{
			Enabled: new(!s.Disabled), Type: s.Type, Command: s.Command, Args: s.Args, Env: s.Env,
			URL: s.URL, Headers: s.Headers, Description: s.Description,
		}
	}
	return c.app.Extensions.SetServers(stored)
}
