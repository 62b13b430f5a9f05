package config

import "crypto/ed25519"
import "github.com/deerflow-wasm/deerflow/runtime"

// PluginSet is the part of the configuration that a reload reads again.
type PluginSet struct {
	// Plugins are the records to load.
	Plugins []runtime.Source
	// Origins has, by name, the source: of each plugin that was installed.
	Origins map[string]string
	// TrustedKeys, if there are any, are those of which one must have signed each bundle.
	TrustedKeys []ed25519.PublicKey
}
