package app

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/internal/config"
)

// builtins are the file, shell and web tools that the configuration has on. Each guest
// is compiled for its first call, so opening them takes no time.
type builtins struct {
	tools    []agent.Tool
	sets     []*tools.Set
	previews *tools.Previews
}

func (a *App) openTools() error {
	c := a.Config
	common := tools.Options{
		DataDir: a.options.DataDir, SkillsDir: c.SkillsDir, CacheDir: filepath.Join(a.options.DataDir, "cache"),
		Budget: a.budget, FileQuota: a.Files.Quota, Logger: a.Logger, Observe: a.Observer.PluginCall,
		HiddenSkills: a.Skills.Hidden, BuiltinSkills: a.Skills.BuiltinDir,
	}
	files := tools.Files(common)
	a.builtins.add(files, c.Tools)
	a.builtins.previews = files.Previews
	if _, on := c.Tools["bash"]; on {
		bash, err := tools.Bash(common, bashOptions(c.Sandbox))
		if err != nil {
			return err
		}
		a.builtins.add(bash, c.Tools)
	}
	a.openWebTool(webSearch, tools.WebSearch, common)
	a.openWebTool("web_fetch", tools.WebFetch, common)
	a.openWebTool("image_search", tools.ImageSearch, common)
	return nil
}

func bashOptions(s config.Sandbox) tools.BashOptions {
	return tools.BashOptions{
		Provider: s.Provider, Timeout: time.Duration(s.Timeout), Network: s.Network, Env: s.Env, Grant: s.Grant,
		NoPythonFetch: s.Python.NoFetch, PythonWheels: s.Python.Wheels,
	}
}

// openWebTool leaves out a tool with no usable provider, since the agent can do without it.
func (a *App) openWebTool(name string, open func(tools.Options, tools.WebOptions) (*tools.Set, error), common tools.Options) {
	tool, on := a.Config.Tools[name]
	if !on || hasTool(a.options.Tools, name) {
		return
	}
	w := tool.Web
	set, err := open(common, tools.WebOptions{
		Provider: w.Provider, APIKey: w.APIKey, BaseURL: w.BaseURL, PrivateHosts: w.PrivateHosts, TrustedHosts: w.TrustedHosts,
		MaxResults: int(w.MaxResults), MaxChars: int(w.MaxChars), Timeout: time.Duration(w.Timeout),
	})
	switch {
	case err == nil:
		a.builtins.add(set, a.Config.Tools)
	case w.Provider == "" && name == webSearch && len(a.Config.Models) > 0 && a.Config.Models[0].Search != nil:
		a.Logger.Info(name + " uses the model provider's own search")
	case w.Provider == "":
		a.Logger.Info(name+" is left out: it has no provider", "fix", w.Fix(name))
	default:
		a.Logger.Warn(name+" is left out", "reason", err, "fix", w.Fix(name))
	}
}

// missingSecrets describes the required-secrets that the shell lacks. Listing the skills also logs what else is wrong with one.
func (a *App) missingSecrets() (warnings []string) {
	list, _ := a.Skills.List()
	for _, skill := range list {
		for _, name := range skill.RequiredSecrets {
			_, isGranted := a.Config.Sandbox.Grant.Secrets[name]
			if _, isSet := a.Config.Sandbox.Env[name]; skill.Enabled && !isGranted && !isSet {
				warnings = append(warnings, fmt.Sprintf("the skill %s requires the secret %.80q, which the shell lacks; add it under sandbox.grant.secrets", skill.Name, name))
			}
		}
	}
	return warnings
}

const webSearch = "web_search"

// modelSearch returns web_search on the provider of a run's model, if the tool is on, has no
// provider of its own, and that one can search. A query then goes only where the conversation does.
func (a *App) modelSearch(m config.Model) []agent.Tool {
	settings, on := a.Config.Tools[webSearch]
	if !on || settings.Web.Provider != "" || m.Search == nil {
		return nil
	}
	tool := tools.ModelSearch(m.Search, tools.WebOptions{MaxResults: int(settings.Web.MaxResults), Timeout: time.Duration(settings.Web.Timeout)})
	tool.Group = cmp.Or(settings.Group, tool.Group)
	return []agent.Tool{tool}
}

func (b *builtins) add(set *tools.Set, configured map[string]config.Tool) {
	b.sets = append(b.sets, set)
	for _, tool := range set.Tools {
		if settings, on := configured[tool.Name]; on {
			tool.Group = cmp.Or(settings.Group, tool.Group)
			b.tools = append(b.tools, tool)
		}
	}
}

// with returns the built-in tools and then a program's own, each of which replaces the
// built-in tool of its name.
func (b *builtins) with(own []agent.Tool) []agent.Tool {
	return append(slices.DeleteFunc(slices.Clone(b.tools), func(t agent.Tool) bool { return hasTool(own, t.Name) }), own...)
}

func (b *builtins) close() (err error) {
	for _, set := range b.sets {
		err = errors.Join(err, set.Close())
	}
	return err
}
