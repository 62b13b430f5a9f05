package shell

import (
	"time"

	"mvdan.cc/sh/v3/expand"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/posixre"
)

// environment is an interpreter's variables. Its methods are for the code that the generator
// adds to the interpreter, which can't import our packages.
type environment struct {
	expand.Environ
	script  string
	started time.Time
	// last is kept because a loop tests one pattern again and again.
	last *compiled
}

type compiled struct {
	pattern    string
	ignoreCase bool
	re         *posixre.Regexp
}

func (e *environment) Script() string     { return e.script }
func (e *environment) Started() time.Time { return e.started }

// Match is for [[ text =~ pattern ]].
func (e *environment) Match(pattern, text string, ignoreCase bool) (groups []string, err error) {
	if e.last == nil || e.last.pattern != pattern || e.last.ignoreCase != ignoreCase {
		re, err := posixre.Compile(posixre.Options{Syntax: posixre.Extended, IgnoreCase: ignoreCase, NoControls: true}, pattern)
		if err != nil {
			return nil, err
		}
		e.last = &compiled{pattern, ignoreCase, re}
	}
	for _, match := range e.last.re.FindAll(text, 1) {
		for i := range len(match) / 2 {
			groups = append(groups, posixre.Group(text, match, i))
		}
	}
	return groups, nil
}
