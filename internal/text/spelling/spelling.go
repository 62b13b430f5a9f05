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
		if distance := distance(strings.ToLower(word), strings.ToLower(candidate)); distance <= limit {
			best, limit = candidate, distance-1
		}
	}
	return best
}

// distance counts two neighbouring letters in the wrong order as one slip, if that is the only one.
func distance(a, b string) int {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] && a[i] == b[i+1] && a[i+1] == b[i] && a[:i] == b[:i] && a[i+2:] == b[i+2:] {
			return 1
		}
	}
	return levenshtein.ComputeDistance(a, b)
}
