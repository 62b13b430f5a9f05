package awk

import (
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/posixre"
)

// The kinds of token that are not their own text, as keywords and operators are.
const (
	endToken    = "the end of the program"
	nameToken   = "a name"
	callToken   = "a call"
	numberToken = "a number"
	stringToken = "a string"
)

var (
	keywords = setOf("BEGIN END function if else while for do break continue next nextfile exit return delete in getline print printf " +
		"BEGINFILE ENDFILE switch case default")
	// refused are names that mean something to GNU's awk, which we would take for plain variables.
	refused = setOf("SYMTAB FUNCTAB ERRNO PREC ROUNDMODE")
	// operators have the longer before the shorter.
	operators = strings.Fields("**= && || == != <= >= !~ ++ -- += -= *= /= %= ^= ** >>")
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// token is the parser's whole place in the source, so a copy can be gone back to.
type token struct {
	kind, text string
	start, end int
}

// parser compiles a program for a machine.
type parser struct {
	*machine
	token
	source     string
	parameters []string // nil outside a function
	nesting    int
	loops      int
	// inPrint is set where ">" is a redirection.
	inPrint bool
}

func nameLength(source string) int {
	for i, c := range []byte(source) {
		if letter := 'a' <= c|0x20 && c|0x20 <= 'z'; !letter && c != '_' && (i == 0 || c < '0' || c > '9') {
			return i
		}
	}
	return len(source)
}

func skipBlanks(source string) string {
	for {
		switch source = strings.TrimLeft(source, " \t\r"); {
		case strings.HasPrefix(source, "\\\n"), strings.HasPrefix(source, "\\\r\n"):
			_, source, _ = strings.Cut(source, "\n")
		case strings.HasPrefix(source, "#") && strings.Contains(source, "\n"):
			return source[strings.Index(source, "\n"):]
		case strings.HasPrefix(source, "#"):
			return ""
		default:
			return source
		}
	}
}

// advance moves to the next token, and gives the text of the one that it leaves.
func (p *parser) advance() (left string) {
	left = p.token.text
	rest := skipBlanks(p.source[p.token.end:])
	p.start = len(p.source) - len(rest)
	kind, length := p.classify(rest)
	p.token = token{kind, rest[:length], p.start, p.start + length}
	return left
}

func (p *parser) classify(rest string) (kind string, length int) {
	switch length = nameLength(rest); {
	case rest == "":
		return endToken, 0
	case keywords[rest[:length]]:
		return rest[:length], length
	case refused[rest[:length]]:
		p.Unsupported("%s", rest[:length])
	case length > 0 && strings.HasPrefix(rest[length:], "("):
		return callToken, length
	case length > 0:
		return nameToken, length
	case strings.HasPrefix(rest, "0x") && basedNumber.MatchString(rest):
		return numberToken, len(basedNumber.FindString(rest))
	case rest[0] == '"':
		for i := 1; i < len(rest) && rest[i] != '\n'; i++ {
			switch rest[i] {
			case '"':
				return stringToken, i + 1
			case '\\':
				i++
			}
		}
		p.failf("the string has no end")
	}
	if _, after := cformat.Number(rest); len(after) < len(rest) && !strings.Contains("+-\n", rest[:1]) {
		return numberToken, len(rest) - len(after)
	}
	for _, operator := range operators {
		if strings.HasPrefix(rest, operator) {
			return strings.Replace(operator, "**", "^", 1), len(operator)
		}
	}
	return rest[:1], 1
}

// pattern reads the regular expression that the current token, a slash, begins.
func (p *parser) pattern() func() *posixre.Regexp {
	source, rest, closed := posixre.CutDelimited(p.source[p.start+1:], '/')
	if !closed {
		p.failf("the regular expression has no end")
	}
	p.token.end = len(p.source) - len(rest)
	p.advance()
	re, ignoredCase := p.regexp(source), false
	return func() *posixre.Regexp {
		if p.ignoreCase.truth() != ignoredCase {
			re, ignoredCase = p.regexp(source), !ignoredCase
		}
		return re
	}
}

func (p *parser) at(kinds ...string) bool {
	for _, kind := range kinds {
		if p.kind == kind {
			return true
		}
	}
	return false
}

func (p *parser) accept(kinds ...string) bool {
	found := p.at(kinds...)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(kind string) string {
	if !p.at(kind) {
		p.failf("expected %s", kind)
	}
	return p.advance()
}

// ahead reports whether these tokens come next.
func (p *parser) ahead(kinds ...string) bool {
	defer func(here token) { p.token = here }(p.token)
	for _, kind := range kinds[:len(kinds)-1] {
		if !p.accept(kind) {
			return false
		}
	}
	return p.at(kinds[len(kinds)-1])
}

func (p *parser) skip(kinds ...string) {
	for p.at(kinds...) {
		p.advance()
	}
}

func (p *parser) failf(format string, args ...any) {
	near, _, _ := strings.Cut(p.source[p.start:], "\n")
	p.Fatalf(1, "syntax error in line %d at '%.30s': %s", 1+strings.Count(p.source[:p.start], "\n"), near, fmt.Sprintf(format, args...))
}

// nest is called by whatever may hold itself.
func (p *parser) nest() (leave func()) {
	const most = 200
	p.nesting++
	if p.nesting > most {
		p.failf("nested more than %d deep", most)
	}
	return func() { p.nesting-- }
}
