package bundle

import (
	"strings"
	"unicode"
)

// Problem is a rule that a bundle breaks.
type Problem struct {
	// Rule is the rule's id, which never changes.
	Rule string `json:"rule"`
	// Message names the rule. Where DeerFlow has the rule, these are its words.
	Message string `json:"message"`
	// File is the path, within the bundle, of the file to change. It is empty if
	// there is none, and Line, which counts from 1, is zero if there is none.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Place is a file, or a file and a key such as "plugin.json: tools[0].name".
	// A declaration that the module returned is called "install".
	Place string `json:"place"`
	// Fix says what is wrong there and what to do.
	Fix string `json:"fix"`
	// Err is the error behind it, if any.
	Err error `json:"-"`
}

// Error gives the message, then the place and the fix. They quote the bundle, so
// control characters are blanked: the text is one line, and safe on a terminal.
func (p *Problem) Error() string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, p.Message+" ("+p.Place+"): "+p.Fix)
}

// Unwrap gives fs.ErrNotExist where a file is missing.
func (p *Problem) Unwrap() error { return p.Err }
