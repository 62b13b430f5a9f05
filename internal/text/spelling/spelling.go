// Package spelling finds what a mistyped key or name was meant to be.
package spelling

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest gives the candidate that word is, or is probably a misspelling of, or "".
func Closest(word string, candidates ...string) (best string) {
	limit := 2
	if len(word) < 5 {
		limit = 1
	}
	for _, candidate := range candidates {
		if len(word) > len(candidate)+limit {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance <= limit {
			best, limit = candidate, distance-1
		}
	}
	return best
}
