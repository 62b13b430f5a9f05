package config

import "github.com/deerflow-wasm/deerflow/internal/files/yamlfile"

// Variables returns a lookup in the process's environment and then in the .env beside
// the configuration file, as that is now.
func (c *Config) Variables() (lookup func(name string) (string, bool), err error) {
	env, err := yamlfile.ReadEnvironment(c.Dir)
	return env.Lookup, err
}
