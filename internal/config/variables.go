package config

import (
	"os"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
)

// Variables returns a lookup in the process's environment and then in the .env beside
// the configuration file, as that is now.
func (c *Config) Variables() (lookup func(name string) (string, bool), err error) {
	env, err := yamlfile.ReadEnvironment(c.Dir)
	return env.Lookup, err
}

// IgnoredProxies warns of each proxy that is set only in .env, since requests would go past it.
func (c *Config) IgnoredProxies() (warnings []string) {
	lookup, err := c.Variables()
	if err != nil {
		return nil
	}
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"} {
		if value, _ := lookup(name); value != "" && os.Getenv(name) == "" {
			warnings = append(warnings, name+" has no effect in .env; set it in the process's environment")
		}
	}
	return warnings
}
