package schema

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

const maxPatternBytes = 2048

var (
	escape      = regexp.MustCompile(`\\(u[[:xdigit:]]{4}|.)`)
	ignoresCase = regexp.MustCompile(`\(\?[a-zA-Z-]*i`)

	errPatternsTooLarge = fmt.Errorf("the plugin's patterns are too large (%d instructions together); "+
		"use maxLength in place of long repeats", maxTotalPatterns)
)

// pattern is a regular expression that knows its worst case: matching takes at
// most one step per instruction for each byte.
type pattern struct {
	compiled     *regexp.Regexp
	source       string
	instructions int
}

func (p *pattern) MatchString(s string) bool { return p.compiled.MatchString(s) }
func (p *pattern) String() string            { return p.source }

// pattern compiles each distinct source once, and counts it toward the limit.
func (c *Compiler) pattern(source string) (*pattern, error) {
	if p := c.patterns[source]; p != nil {
		return p, nil
	}
	if len(source) > maxPatternBytes {
		return nil, fmt.Errorf("a pattern may have at most %d bytes", maxPatternBytes)
	}
	// Go's parser folds the case of a range one character at a time.
	if ignoresCase.MatchString(source) {
		c.patternsSize += 1024 * strings.Count(source, "-")
		if c.patternsSize > maxTotalPatterns {
			return nil, errPatternsTooLarge
		}
	}
	// JSON Schema's patterns are JavaScript's, which writes \x{4e00} as \u4e00.
	re2 := escape.ReplaceAllStringFunc(source, func(s string) string {
		if len(s) == len(`\u0000`) {
			return `\x{` + s[2:] + `}`
		}
		return s
	})
	tree, err := syntax.Parse(re2, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w (patterns have no lookaround or backreferences)", err)
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	for _, instruction := range program.Inst {
		c.patternsSize += 1 + len(instruction.Rune)/64 // a class such as \pL is a large table
	}
	if c.patternsSize > maxTotalPatterns {
		return nil, errPatternsTooLarge
	}
	compiled, err := regexp.Compile(re2)
	if err != nil {
		return nil, err
	}
	if c.patterns == nil {
		c.patterns = map[string]*pattern{}
	}
	c.patterns[source] = &pattern{compiled, source, len(program.Inst)}
	return c.patterns[source], nil
}
