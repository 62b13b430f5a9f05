package sed

import "github.com/deerflow-wasm/deerflow/builtins/shell/internal/posixre"

// address picks lines. Its kind is 'n' for a number, '~' for first~step, '$', '/',
// '+' for so many more, '%' for the next multiple, or 0 if there is none.
type address struct {
	kind    byte
	n, step int
	re      *posixre.Regexp
}

// selection is the addresses of a command, and where the run is in their range.
type selection struct {
	from, to address
	negated  bool

	active, begun bool
	last          int // the line that ends the range, if it has a number
}

// reset makes 0,/re/ a range that has begun before the first line.
func (s *selection) reset() {
	s.active = s.from.kind == 'n' && s.from.n == 0
	s.begun = s.active
}

func (e *editor) matches(a address) bool {
	switch a.kind {
	case 'n':
		return e.line == a.n
	case '~':
		return e.line >= a.n && (e.line-a.n)%a.step == 0
	case '$':
		return !e.more()
	case '/':
		return e.use(a.re).Match(e.pattern.text)
	}
	return true
}

// use gives a pattern to match with. The empty one, nil, is the last that was used, which
// need not be the one before it in the script.
func (e *editor) use(re *posixre.Regexp) *posixre.Regexp {
	if re != nil {
		e.lastUsed = re
	} else if e.lastUsed == nil {
		e.Fatalf(1, "no previous regular expression")
	}
	if e.sawInvalid && !e.warned {
		e.warned = true
		if !e.InBytes() {
			e.Failf(e.Status, "%s is not UTF-8, so a pattern may not match as it should; convert it first with iconv, or set LC_ALL=C to match bytes", e.name)
		}
	}
	return e.lastUsed
}

func (e *editor) selects(c *command) bool {
	if c.to.kind == 0 {
		return e.matches(c.from) != c.negated
	}
	return e.inRange(&c.selection) != c.negated
}

// inRange allows for a command that does not see every line, as after d or N.
func (e *editor) inRange(s *selection) bool {
	numbered := s.to.kind == 'n' || s.to.kind == '+' || s.to.kind == '%'
	if s.active && !numbered {
		s.active = !e.matches(s.to)
		return true
	} else if s.active && (e.line <= s.last || s.to.kind != 'n') {
		s.active = e.line < s.last
		return true
	}
	late := s.from.kind == 'n' && !s.begun && e.line > s.from.n && (s.to.kind != 'n' || e.line <= s.to.n)
	s.active = false
	if !late && !e.matches(s.from) {
		return false
	}
	switch s.begun, s.last = true, s.to.n; s.to.kind {
	case '+':
		s.last += e.line
	case '%':
		s.last = e.line + (s.to.n-e.line%max(1, s.to.n))%max(1, s.to.n)
	}
	s.active = numbered && e.line < s.last || s.to.kind == '/' || !numbered && !e.matches(s.to)
	return true
}

func (p *parser) selection() (s selection) {
	s.from = p.address()
	if s.from.kind != 0 && p.accept(",") {
		switch {
		case p.accept("+"):
			s.to = address{kind: '+', n: p.number()}
		case p.accept("~"):
			s.to = address{kind: '%', n: p.number()}
		default:
			s.to = p.address()
			if s.to.kind == 0 {
				p.failf("unexpected `,'")
			}
		}
	}
	if s.from.kind == 'n' && s.from.n == 0 && s.to.kind != '/' {
		p.failf("invalid usage of line address 0")
	}
	s.negated = p.accept("!")
	return s
}

func (p *parser) address() address {
	switch p.skip(blanks); {
	case p.accept("$"):
		return address{kind: '$'}
	case p.at("0123456789"):
		a := address{kind: 'n', n: p.number()}
		if p.accept("~") {
			a.step = p.number()
			if a.step > 0 {
				a.kind = '~'
			}
		}
		return a
	case p.at("/"), p.accept(`\`):
		source := p.patternUntil(p.next())
		return address{kind: '/', re: p.compile(source, p.skip("IM"))}
	}
	return address{}
}
