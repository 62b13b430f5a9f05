package config

import (
	"slices"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
)

// reportUnknown accounts for every key that no setting took. DeerFlow has many
// that we lack, so they are tolerated, unless one looks meant as a protection or
// to say where data goes: without its base_url, a model's requests go to a hosted provider.
func (l *loader) reportUnknown(root *yamlfile.Node) error {
	for _, key := range root.Unknown() {
		meant := key.Meant()
		switch {
		case key.Parent == root && slices.Contains([]string{"guardrails", "authorization", "server", "database"}, meant),
			slices.Contains([]string{"base_url", "api_base", "openai_api_base", "anthropic_api_url"}, meant):
			return key.Errorf("unknown key; did you mean %s?", meant)
		case meant != "":
			l.Warnings = append(l.Warnings, key.Errorf("unknown key, ignored; did you mean %s?", meant).Error())
		case key.Text != "" || len(key.Children) > 0:
			l.Unsupported = append(l.Unsupported, key.Path())
		}
	}
	return nil
}
