package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// resembling gives the candidate that key is probably a misspelling of, or "".
func resembling(key string, candidates []string) (best string) {
	limit := 2
	if len(key) < 5 {
		limit = 1
	}
	for _, candidate := range candidates {
		if len(key) > len(candidate)+limit {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(key), candidate); distance <= limit {
			best, limit = candidate, distance-1
		}
	}
	return best
}

// misspelt gives an error for the first unknown key that resembles a known one.
func misspelt(section *node) error {
	for _, key := range section.unknown() {
		if meant := resembling(key.key, key.parent.known); meant != "" {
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
// that we lack, so they are tolerated, unless one looks meant as a protection.
func (l *loader) reportUnknown(root *node) error {
	for _, key := range root.unknown() {
		meant := resembling(key.key, key.parent.known)
		switch {
		case key.parent == root && slices.Contains([]string{"guardrails", "authorization", "server"}, meant):
			return key.errorf("unknown key; did you mean %s?", meant)
		case meant != "":
			l.Warnings = append(l.Warnings, key.errorf("unknown key, ignored; did you mean %s?", meant).Error())
		case key.text != "" || len(key.children) > 0:
			l.Unsupported = append(l.Unsupported, key.path())
		}
	}
	return nil
}
