package bundle

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/deerflow-wasm/deerflow/internal/rule"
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

	at    place
	cause error
}

func problem(r rule.Rule, at place, fix string, args ...any) *Problem {
	return &Problem{Rule: r.ID, Message: r.Message, File: at.file, Line: at.line, Place: at.String(), Fix: fmt.Sprintf(fix, args...), at: at}
}

func (p *Problem) causedBy(err error) *Problem {
	p.cause = err
	return p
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
func (p *Problem) Unwrap() error { return p.cause }

const maxProblems = 200

// checker collects problems. It keeps the first at each place, since any more
// there follow from it: a name of the wrong type is also a name that is missing.
type checker struct {
	problems []*Problem
	seen     map[place]bool
}

func (c *checker) add(p *Problem) {
	if c.seen[p.at] || len(c.problems) == maxProblems {
		return
	}
	if c.seen == nil {
		c.seen = map[place]bool{}
	}
	c.seen[p.at] = true
	c.problems = append(c.problems, p)
}

func (c *checker) report(r rule.Rule, at place, fix string, args ...any) {
	c.add(problem(r, at, fix, args...))
}

// findLines gives the problems so far in a JSON file the lines of their keys.
func (c *checker) findLines(name string, text []byte) {
	for _, p := range c.problems {
		if p.at.name == name && p.Line == 0 {
			p.Line = p.at.lineIn(text)
		}
	}
}
