package config

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
)

// Web is the settings of one web tool.
type Web struct {
	// Provider is empty if there is none.
	Provider, APIKey string
	BaseURL          string            `yaml:"base_url"`
	MaxResults       yamlfile.Count    `yaml:"max_results"`
	MaxChars         yamlfile.Count    `yaml:"max_chars"`
	Timeout          yamlfile.Duration `yaml:"timeout"`
	PrivateHosts     []string          `yaml:"private_hosts"`
	TrustedHosts     []string          `yaml:"trusted_hosts"`
}

type webProvider struct {
	name string
	// variable has the key, or for SearXNG the base URL, if a record does not.
	variable string
	tools    []string
}

// webProviders are in the order of preference.
var webProviders = []webProvider{
	{"tavily", "TAVILY_API_KEY", webTools},
	{"firecrawl", "FIRECRAWL_API_KEY", webTools},
	{"jina", "JINA_API_KEY", []string{"web_search", "web_fetch"}},
	{"searxng", "SEARXNG_URL", []string{"web_search", "image_search"}},
}

// setting is the value of the provider's variable. The placeholder that DeerFlow's
// example .env sets counts as none, or every request would be sent and refused.
func (p webProvider) setting(env yamlfile.Environment) string {
	value := strings.TrimSpace(env.Get(p.variable))
	if value == "your-"+p.name+"-api-key" {
		return ""
	}
	return value
}

func providersOf(tool string) []webProvider {
	return slices.DeleteFunc(slices.Clone(webProviders), func(p webProvider) bool { return !slices.Contains(p.tools, tool) })
}

// Fix says what would give a tool with these settings a usable provider.
func (w Web) Fix(tool string) string {
	var variables []string
	for _, p := range providersOf(tool) {
		if w.Provider == "" || w.Provider == p.name {
			variables = append(variables, p.variable)
		}
	}
	return "set " + strings.Join(variables, " or ") + ", or name a provider with its api_key or base_url under tools in the configuration"
}

// webTool reads a tool's record, which may be null. A search with no provider takes the
// first that the environment has. Pages go through a provider only if a record says so.
func (l *loader) webTool(tool, use string, record *yamlfile.Node) (w Web, err error) {
	name := strings.ToLower(use)
	if module, _, isPython := strings.Cut(strings.TrimPrefix(name, "deerflow.community."), ".tools:"); isPython {
		name = strings.TrimSuffix(module, "_ai")
	}
	usable := providersOf(tool)
	i := slices.IndexFunc(usable, func(p webProvider) bool { return p.name == name })
	switch {
	case i < 0 && pythonName.MatchString(use):
		l.Unsupported = append(l.Unsupported, "provider "+use)
		record.Skip() // its key is not for any of ours
	case i < 0 && use != "":
		var names []string
		for _, p := range usable {
			names = append(names, p.name)
		}
		return w, record.Get("use").Errorf("expected one of the providers of %s: %s", tool, strings.Join(names, ", "))
	case i < 0 && (record.Get("api_key").Kind != yamlfile.Null || record.Get("base_url").Kind != yamlfile.Null):
		return w, record.Errorf("add use: with the name of the provider, such as tavily")
	}
	if w, err = l.webSettings(record); err != nil {
		return w, err
	}
	if i < 0 && tool != "web_fetch" {
		i = slices.IndexFunc(usable, func(p webProvider) bool { return p.setting(l.env) != "" })
	}
	if i < 0 {
		return w, nil
	}
	fallback := usable[i].setting(l.env)
	w.Provider = usable[i].name
	if w.Provider == "searxng" {
		w.BaseURL = cmp.Or(w.BaseURL, fallback)
	} else if record.Get("api_key").Kind == yamlfile.Null {
		w.APIKey = fallback
	}
	return w, nil
}

func (l *loader) webSettings(record *yamlfile.Node) (w Web, err error) {
	if err := l.env.Bind(record, &w); err != nil {
		return w, err
	}
	// A key that is not set costs only its tool.
	key := record.Get("api_key")
	if variable, ok := strings.CutPrefix(key.Text, "$"); ok && yamlfile.IsVariableName(variable) {
		w.APIKey = l.env.Get(variable)
	} else if err := l.env.Bind(key, &w.APIKey); err != nil {
		return w, err
	}
	w.APIKey = strings.TrimSpace(w.APIKey)
	if u, err := url.Parse(w.BaseURL); w.BaseURL != "" && (err != nil || u.Host == "") {
		return w, record.Get("base_url").Errorf("expected an address such as http://127.0.0.1:8080")
	}
	if w.MaxChars != 0 && (w.MaxChars < 200 || w.MaxChars > 1_000_000) {
		return w, record.Get("max_chars").Errorf("expected a number from 200 to 1000000")
	}
	if err := (hostfuncs.Grant{HTTP: w.PrivateHosts}).Validate(); err != nil {
		return w, record.Get("private_hosts").Errorf("%w", err)
	}
	if err := (hostfuncs.Grant{HTTP: w.TrustedHosts}).Validate(); err != nil {
		return w, record.Get("trusted_hosts").Errorf("%w", err)
	}
	return w, nil
}
