// Package lookalike tells which file names look the same. A model writes a name as it looks,
// while macOS puts U+202F in a screenshot's name and splits é in two. Guests use it too.
package lookalike

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Fold gives the same text for names that differ only in the kind of a space, a hyphen or a
// quotation mark, in invisible characters, or in Unicode's normal form. Case counts.
func Fold(name string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII:
			return r
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		case unicode.Is(unicode.Zs, r):
			return ' '
		case r == '\u2010' || r == '\u2011':
			return '-'
		case r == '‘' || r == '’':
			return '\''
		case r == '“' || r == '”':
			return '"'
		}
		return r
	}, name))
}
