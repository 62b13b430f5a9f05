package config

// Variables returns a lookup in the process's environment and then in the .env beside
// the configuration file, as that is now.
func (c *Config) Variables() (lookup func(name string) (string, bool), err error) {
	env, err := readEnvironment(c.Dir)
	return env.lookup, err
}
