package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/spelling"
)

// misspelt gives an error for the first unknown key that resembles a known one.
func misspelt(section *node) error {
	for _, key := range section.unknown() {
		if meant := spelling.Closest(key.key, key.parent.known...); meant != "" {
			return key.errorf("unknown key; did you mean %s?", meant)
		}
	}
	return nil
}

// refuseUnknown is for sections where a key that had no effect would be unsafe.
func refuseUnknown(section *node) error {
	keys := section.unknown()
	if len(keys) == 0 {
		return nil
	}
	known := slices.Compact(slices.Sorted(slices.Values(keys[0].parent.known)))
	return cmp.Or(misspelt(section), keys[0].errorf("unknown key; the keys here are %s", strings.Join(known, ", ")))
}

// reportUnknown accounts for every key that no setting took. DeerFlow has many
// that we lack, so they are tolerated, unless one looks meant as a protection or
// to say where data goes: without its base_url, a model's requests go to a hosted provider.
func (l *loader) reportUnknown(root *node) error {
	for _, key := range root.unknown() {
		meant := spelling.Closest(key.key, key.parent.known...)
		switch {
		case key.parent == root && slices.Contains([]string{"guardrails", "authorization", "server", "database"}, meant),
			slices.Contains([]string{"base_url", "api_base", "openai_api_base", "anthropic_api_url"}, meant):
			return key.errorf("unknown key; did you mean %s?", meant)
		case meant != "":
			l.Warnings = append(l.Warnings, key.errorf("unknown key, ignored; did you mean %s?", meant).Error())
		case key.text != "" || len(key.children) > 0:
			l.Unsupported = append(l.Unsupported, key.path())
		}
	}
	return nil
}
