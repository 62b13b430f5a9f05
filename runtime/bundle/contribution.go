package bundle

import (
	"fmt"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

// Contribution is a declaration that has passed every rule, with its browser
// code. It is shared between goroutines, so nothing may change it.
type Contribution struct {
	Namespace   string
	Title       string
	Description string
	Version     string
	// Enabled is the plugin's own switch. When it is off, its handlers
	// refuse to run, and its browser code is still served.
	Enabled bool
	// Reseeds is the module's promise to draw a new random seed in every call.
	Reseeds bool
	// DataVersion is the version of what the plugin stores. It is at least 1.
	DataVersion int
	// Fields are the declared settings, without "enabled".
	Fields []Field
	// Frontend is nil in a plugin with no browser code.
	Frontend *Frontend
	// Handlers are grouped by kind, in the order of [Kinds].
	Handlers []Handler
	// Permissions are what the plugin asks for, which is not what it is granted.
	Permissions hostfuncs.Permissions
	// TakesGrant means that the plugin names no permissions, and Permissions are whatever it is granted.
	TakesGrant bool
	// Dialect is "mcp-v1" or "mcp-v2" for a module that was written for hyper-mcp or
	// mcp.run, and otherwise empty. Such a module declares no permissions, so its
	// Permissions are whatever it is granted.
	Dialect string
	// Engine is that of a bundle of [Source], and otherwise empty.
	Engine string
	// Paths are the files of the bundle that the plugin is made of, sorted.
	Paths []string
}

// Settings gives a new map of what handlers see: "enabled" and every field.
func (c *Contribution) Settings() map[string]any {
	settings := map[string]any{"enabled": c.Enabled}
	for _, field := range c.Fields {
		settings[field.Key] = field.Value
	}
	return settings
}

// PublicSettings gives a new map of what the browser sees: "enabled" and the
// frontend's public fields.
func (c *Contribution) PublicSettings() map[string]any {
	public := map[string]any{"enabled": c.Enabled}
	if c.Frontend != nil {
		all := c.Settings()
		for _, key := range c.Frontend.PublicFields {
			public[key] = all[key]
		}
	}
	return public
}

// Field is one setting. It is not secret.
type Field struct {
	Key         string
	Title       string
	Description string
	// Kind is "boolean", "integer" or "string".
	Kind string
	// Value is a bool, an int64 or a string, as Kind says.
	Value any
	// Minimum and Maximum bound an integer, where they are not nil.
	Minimum, Maximum *int64
	// MaxLength bounds a string, in code points.
	MaxLength int
	// PerUser means that each user may replace Value with their own.
	PerUser bool
}

// Check says how a value does not fit the field.
func (f *Field) Check(value any) error {
	if breach, fix := misfit(f, value); breach != "" {
		return fmt.Errorf("%s; %s", breach, fix)
	}
	return nil
}

// HostConfig gives the part of a host's configuration that the plugin declares.
func (c *Contribution) HostConfig() hostfuncs.Config {
	config := hostfuncs.Config{
		Namespace: c.Namespace, Settings: c.Settings(), UserFields: map[string]func(any) error{},
		DataVersion: c.DataVersion, Permissions: c.Permissions, CannotAsk: c.TakesGrant,
	}
	for _, field := range c.Fields {
		if field.PerUser {
			config.UserFields[field.Key] = field.Check
		}
	}
	for _, h := range c.HandlersOf(Job) {
		config.Jobs = append(config.Jobs, h.Name)
	}
	for _, h := range c.HandlersOf(Webhook) {
		config.Webhooks = append(config.Webhooks, h.Name)
	}
	return config
}
