package sed

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/posixre"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

type command struct {
	selection
	letter byte
	// text is what a, i and c write, a file's name, or a label.
	text string
	// target is where a jump leads, what follows a block, or the status of q.
	target       int
	mapping      *strings.Replacer // of y
	substitution *substitution
}

type parser struct {
	*editor
	source, rest string
	extended     bool
}

const blanks = " \t\r"

func parse(e *editor, source string, extended bool) (script []command) {
	p := &parser{editor: e, source: source, rest: source, extended: extended}
	var open []int
	labels := map[string]int{}
	for p.skip(blanks + "\n;"); p.rest != ""; p.skip(blanks + "\n;") {
		c := p.command()
		switch c.letter {
		case '{':
			open = append(open, len(script))
		case '}':
			if len(open) == 0 {
				p.failf("unexpected `}'")
			}
			script[open[len(open)-1]].target, open = len(script), open[:len(open)-1]
		case ':':
			labels[c.text] = len(script)
		}
		script = append(script, c)
	}
	if len(open) > 0 {
		p.failf("unmatched `{'")
	}
	labels[""] = len(script)
	for i, c := range script {
		if target, known := labels[c.text]; strings.IndexByte("btT", c.letter) >= 0 {
			script[i].target = target
			if !known {
				e.Fatalf(1, "can't find label for jump to `%s'", c.text)
			}
		}
	}
	return script
}

func (p *parser) command() command {
	c := command{selection: p.selection()}
	p.skip(blanks)
	switch c.letter = p.next(); c.letter {
	case '{':
		return c
	case '#':
		p.until("\n")
	case 'a', 'i', 'c':
		c.text = p.literalText()
	case ':', 'b', 't', 'T':
		c.text = p.until(blanks + "\n;}")
		return c
	case 'r':
		c.text = p.until("\n")
	case 'w':
		c.text = p.outputFile()
	case 'q', 'Q':
		p.skip(blanks)
		if p.at("0123456789") {
			c.target = p.number()
		}
	case 's':
		c.substitution = p.substitution()
	case 'y':
		c.mapping = p.mapping()
	case 'e', 'R', 'W', 'v':
		p.Unsupported("the command %c", c.letter)
	default:
		if strings.IndexByte("}=dDFgGhHlnNpPxz", c.letter) < 0 {
			p.failf("unknown command: `%c'", c.letter)
		}
	}
	p.skip(blanks)
	if p.rest != "" && !p.at("\n;}#") {
		p.failf("extra characters after command")
	}
	return c
}

// literalText reads what follows a, i or c: on the same line or, after a backslash, on the next.
func (p *parser) literalText() string {
	p.skip(blanks)
	if p.rest == "" {
		p.failf("expected \\ after `a', `c' or `i'")
	} else if p.accept(`\`) {
		p.rest = strings.TrimPrefix(p.rest, "\n")
	}
	var text strings.Builder
	for p.rest != "" && !p.at("\n") {
		if b := p.next(); b != '\\' {
			text.WriteByte(b)
		} else if p.rest != "" {
			text.WriteString(p.escape())
		}
	}
	return text.String()
}

// escape reads what follows a backslash in text.
func (p *parser) escape() (value string) {
	if p.at("cdo") && len(p.rest) > 1 && (p.rest[0] == 'c' || '0' <= p.rest[1] && p.rest[1] <= '9') {
		p.Unsupported(`the escape \%c`, p.rest[0])
	} else if !p.at("afnrtvx") {
		return string([]byte{p.next()})
	}
	value, p.rest = cformat.Escape(p.rest)
	return value
}

func (p *parser) outputFile() string {
	name := p.until("\n")
	if p.written[name] == nil {
		file, err := p.Create(name, false)
		if err != nil {
			p.Fatalf(4, "couldn't open file %s: %s", name, proc.Reason(err))
		}
		p.written[name] = file
	}
	return name
}

func (p *parser) patternUntil(delimiter byte) (source string) {
	var closed bool
	source, p.rest, closed = posixre.CutDelimited(p.rest, delimiter)
	if !closed {
		p.failf("unterminated `s' command or address")
	}
	return source
}

// compile gives nil for the empty pattern.
func (p *parser) compile(source, flags string) *posixre.Regexp {
	if source == "" {
		return nil
	}
	o := posixre.Options{IgnoreCase: strings.ContainsAny(flags, "iI"), Multiline: strings.ContainsAny(flags, "mM"), Bytes: p.InBytes()}
	if p.extended {
		o.Syntax = posixre.Extended
	}
	re, err := posixre.Compile(o, source)
	if err != nil {
		p.failf("%v", err)
	}
	return re
}

func (p *parser) at(set string) bool { return p.rest != "" && strings.IndexByte(set, p.rest[0]) >= 0 }

// accept takes a mark, if that is next but for blanks.
func (p *parser) accept(mark string) (found bool) {
	p.skip(blanks)
	p.rest, found = strings.CutPrefix(p.rest, mark)
	return found
}

func (p *parser) next() (b byte) {
	if p.rest == "" {
		p.failf("missing or unterminated command")
	}
	b, p.rest = p.rest[0], p.rest[1:]
	return b
}

func (p *parser) skip(set string) (skipped string) {
	rest := strings.TrimLeft(p.rest, set)
	skipped, p.rest = p.rest[:len(p.rest)-len(rest)], rest
	return skipped
}

// until takes the text between any blanks and the first of a set.
func (p *parser) until(set string) string {
	p.skip(blanks)
	from := p.rest
	for p.rest != "" && !p.at(set) {
		p.next()
	}
	return from[:len(from)-len(p.rest)]
}

func (p *parser) number() int {
	n, err := strconv.ParseInt(p.skip("0123456789"), 10, 48)
	if err != nil {
		p.failf("expected a number")
	}
	return int(n)
}

func (p *parser) failf(format string, args ...any) {
	p.Fatalf(1, "-e expression #1, char %d: %s", len(p.source)-len(p.rest), fmt.Sprintf(format, args...))
}
