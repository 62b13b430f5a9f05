package sed

import (
	"strings"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/posixre"
)

// substitution is an s command.
type substitution struct {
	re            *posixre.Regexp
	replacement   []piece
	first         int // which match is the first to be replaced, from 1
	global, print bool
	file          string
}

// piece is text, a group, or a change of case: U, L, E, u or l.
type piece struct {
	text       string
	group      int // or -1
	changeCase byte
}

func (p *parser) substitution() *substitution {
	delimiter := p.next()
	source, s := p.patternUntil(delimiter), &substitution{first: 1}
	s.replacement = p.replacement(delimiter)
	flags := p.skip("gpiImM")
	if p.at("123456789") {
		s.first = p.number()
		flags += p.skip("gpiImM")
	}
	if p.at("e") {
		p.Unsupported("the flag e")
	} else if p.accept("w") {
		s.file = p.outputFile()
	} else if p.rest != "" && !p.at("\n;}#") {
		p.failf("unknown option to `s'")
	}
	s.re, s.global, s.print = p.compile(source, flags), strings.Contains(flags, "g"), strings.Contains(flags, "p")
	for _, part := range s.replacement {
		if s.re != nil && part.group > s.re.Groups() {
			p.failf("invalid reference \\%d on `s' command's RHS", part.group)
		}
	}
	return s
}

func (p *parser) replacement(delimiter byte) (pieces []piece) {
	var text strings.Builder
	add := func(next ...piece) {
		pieces = append(append(pieces, piece{text: text.String(), group: -1}), next...)
		text.Reset()
	}
	for b := p.next(); b != delimiter; b = p.next() {
		switch {
		case b == '&':
			add(piece{})
		case b != '\\':
			text.WriteByte(b)
		case p.rest != "" && p.rest[0] == delimiter:
			text.WriteByte(p.next())
		case p.at("0123456789"):
			add(piece{group: int(p.next() - '0')})
		case p.at("ULEul"):
			add(piece{group: -1, changeCase: p.next()})
		default:
			text.WriteString(p.escape())
		}
	}
	add()
	return pieces
}

func (p *parser) mapping() *strings.Replacer {
	delimiter := p.next()
	var sides [2][]string
	for i := range sides {
		var text strings.Builder
		for b := p.next(); b != delimiter; b = p.next() {
			if b == '\\' {
				text.WriteString(p.escape())
			} else {
				text.WriteByte(b)
			}
		}
		sides[i] = strings.Split(text.String(), "")
	}
	if len(sides[0]) != len(sides[1]) {
		p.failf("strings for `y' command are different lengths")
	}
	var pairs []string
	for i, from := range sides[0] {
		pairs = append(pairs, from, sides[1][i])
	}
	return strings.NewReplacer(pairs...)
}

func (e *editor) substitute(c *command) {
	s, text, most := c.substitution, e.pattern.text, c.substitution.first
	if s.global {
		most = -1
	}
	matches := e.use(s.re).FindAll(text, most)
	if len(matches) < s.first {
		return
	}
	var out strings.Builder
	done := 0
	for _, match := range matches[s.first-1:] {
		out.WriteString(text[done:match[0]])
		s.expand(&out, text, match)
		done = match[1]
	}
	out.WriteString(text[done:])
	e.pattern, e.substituted = (space{text: out.String()}), true
	if s.print {
		e.emit(e.pattern.text, e.ended)
	}
	if s.file != "" {
		e.write(s.file)
	}
}

func (s *substitution) expand(out *strings.Builder, text string, match []int) {
	var lasting, once byte
	for _, part := range s.replacement {
		switch {
		case part.changeCase == 'u' || part.changeCase == 'l':
			once = part.changeCase
		case part.changeCase != 0:
			lasting = part.changeCase
		case part.group >= 0:
			part.text = posixre.Group(text, match, part.group)
		}
		part.text = inCase(lasting, part.text)
		if once != 0 && part.text != "" {
			_, size := utf8.DecodeRuneInString(part.text)
			part.text, once = inCase(once, part.text[:size])+part.text[size:], 0
		}
		out.WriteString(part.text)
	}
}

func inCase(letter byte, text string) string {
	switch letter {
	case 'U', 'u':
		return strings.ToUpper(text)
	case 'L', 'l':
		return strings.ToLower(text)
	}
	return text
}
