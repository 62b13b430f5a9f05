// Package bc is the calculator, with GNU's additions but for read and array parameters.
// The parser compiles each statement to a closure, which runs before the next is read.
package bc

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

const (
	// maxDigits bounds a number, so that no single operation outlasts the deadline by much.
	maxDigits  = 1_000_000
	maxNesting = 200
	maxCalls   = 2000
)

// machine is the state of a run, and the parser's place in the text that it is reading.
type machine struct {
	*proc.Proc
	// variables has elements too, as "name[index]".
	variables          map[string]number
	functions          map[string]*function
	returned           number
	calls              int
	column, lineLength int

	token, rest   string
	line, nesting int
}

type function struct {
	parameters, locals []string
	body               statement
}

// Main is the bc command.
func Main(p *proc.Proc) {
	o := p.Options("l|mathlib q|quiet")
	m := &machine{
		Proc: p, functions: map[string]*function{}, lineLength: 70,
		variables: map[string]number{"ibase": whole(10), "obase": whole(10)},
	}
	if n, err := strconv.Atoi(p.Getenv("BC_LINE_LENGTH")); err == nil && (n == 0 || n >= 3) {
		m.lineLength = n
	}
	if o.Has("l") {
		m.run(library)
	}
	for _, name := range append(o.Args, "-") {
		m.run(p.ReadFile(name, 1))
	}
}

func (m *machine) run(source string) {
	m.rest, m.line, m.token = source, 1, ""
	m.advance()
	for m.skip("\n", ";"); m.token != ""; m.skip("\n", ";") {
		if m.accept("define") {
			m.definition()
			continue
		}
		s := m.statement()
		if m.token != "" && m.token != "\n" && m.token != ";" {
			m.syntaxError()
		}
		s()
	}
}

var (
	blank = regexp.MustCompile(`^([ \t]|\\\n|#.*|/\*(?s:.*?)\*/)*`)
	token = regexp.MustCompile(`^([a-z][a-z0-9_]*|([0-9A-F]|\\\n)*\.?([0-9A-F]|\\\n)*[0-9A-F]\.?|"[^"]*"|[-+*/%^<>=!]=|\+\+|--|&&|\|\||(?s:.))`)
)

// advance moves to the next token, and gives the one that it leaves. The last is empty.
func (m *machine) advance() (left string) {
	left = m.token
	skipped := blank.FindString(m.rest)
	m.line += strings.Count(left+skipped, "\n")
	m.token = token.FindString(m.rest[len(skipped):])
	m.rest = m.rest[len(skipped)+len(m.token):]
	return left
}

func (m *machine) at(tokens ...string) bool {
	for _, t := range tokens {
		if m.token == t {
			return true
		}
	}
	return false
}

func (m *machine) accept(token string) bool {
	found := m.token == token
	if found {
		m.advance()
	}
	return found
}

func (m *machine) expect(token string) {
	if !m.accept(token) {
		m.syntaxError()
	}
}

func (m *machine) skip(tokens ...string) {
	for m.at(tokens...) {
		m.advance()
	}
}

func (m *machine) atName() bool { return m.token != "" && 'a' <= m.token[0] && m.token[0] <= 'z' }

func (m *machine) name() string {
	if !m.atName() {
		m.syntaxError()
	}
	return m.advance()
}

func (m *machine) syntaxError() { m.Fatalf(1, "syntax error in line %d at %.30q", m.line, m.token) }

func (m *machine) nest() (leave func()) {
	m.nesting++
	if m.nesting > maxNesting {
		m.Fatalf(1, "line %d is nested more than %d deep", m.line, maxNesting)
	}
	return func() { m.nesting-- }
}

// print breaks a long line with a backslash.
func (m *machine) print(text string) {
	for i := range len(text) {
		m.column++
		if text[i] == '\n' {
			m.column = 0
		} else if m.column == m.lineLength-1 {
			m.Print("\\\n")
			m.column = 1
		}
		m.Print(text[i : i+1])
	}
}

func (m *machine) show(n number) {
	m.variables["last"] = n
	m.print(n.text(m.setting("obase")))
}

func (m *machine) get(name string) number {
	if n, ok := m.variables[name]; ok {
		return n
	}
	return whole(0)
}

func (m *machine) setting(name string) int { return int(m.get(name).units.Int64()) }

var settings = map[string][2]int{"scale": {0, maxDigits}, "ibase": {2, 16}, "obase": {2, 1 << 30}}

func (m *machine) set(name string, n number) number {
	if limits, ok := settings[name]; ok {
		n = whole(m.integer(n, name, limits[0], limits[1]))
	}
	m.variables[name] = n
	return n
}

func (m *machine) integer(n number, what string, least, most int) int {
	units := n.at(0).units
	if !units.IsInt64() || units.Int64() < int64(least) || units.Int64() > int64(most) {
		m.Fatalf(1, "%s must be from %d to %d", what, least, most)
	}
	return int(units.Int64())
}
