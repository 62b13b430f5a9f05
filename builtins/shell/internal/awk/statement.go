package awk

import "slices"

// flow says where a run goes after a statement.
type flow int

const (
	onward flow = iota
	breaking
	continuing
	returning
	skipping // to the next record
	exiting
)

type statement func() flow

func simple(do func()) statement {
	return func() flow {
		do()
		return onward
	}
}

func sequence(statements []statement) flow {
	for _, s := range statements {
		if f := s(); f != onward {
			return f
		}
	}
	return onward
}

func nothing() flow { return onward }

func (p *parser) block() statement {
	var statements []statement
	p.expect("{")
	for p.skip("\n", ";"); !p.accept("}"); p.skip("\n", ";") {
		statements = append(statements, p.statement())
	}
	return func() flow { return sequence(statements) }
}

func (p *parser) statement() statement {
	defer p.nest()()
	switch p.skip("\n"); {
	case p.at("{"):
		return p.block()
	case p.accept(";"):
		return nothing
	case p.accept("if"):
		return p.conditional()
	case p.accept("while"):
		return p.loop(nothing, p.condition(), nothing, p.body())
	case p.accept("switch"):
		return p.selection()
	case p.ahead("for", "(", nameToken, "in", nameToken):
		return p.forEach()
	case p.accept("for"):
		return p.counted()
	}
	s := p.plain()
	if !p.accept(";", "\n") && !p.at("}") {
		p.failf("expected ; or }")
	}
	return s
}

// plain reads a statement that needs a semicolon, or the like, to end it.
func (p *parser) plain() statement {
	switch {
	case p.at("print", "printf"):
		return p.output()
	case p.accept("do"):
		body := p.body()
		p.skip("\n", ";")
		p.expect("while")
		condition, first := p.condition(), false
		return p.loop(simple(func() { first = true }), func() bool {
			again := first || condition()
			first = false
			return again
		}, nothing, body)
	case p.accept("delete"):
		table := p.lookup(p.expect(nameToken))
		if !p.at("[") {
			return simple(func() { clear(table().table().cells) })
		}
		key := p.subscript()
		for p.at("[") {
			table, key = elementOf(table, key), p.subscript()
		}
		return simple(func() { delete(table().table().cells, key()) })
	case p.at("break", "continue", "next", "nextfile", "exit", "return"):
		return p.jump()
	}
	eval := p.expression().eval
	return func() flow {
		eval()
		return onward
	}
}

func (p *parser) jump() statement {
	if p.at("break", "continue") && p.loops == 0 || p.at("return") && p.parameters == nil {
		p.failf("not allowed here")
	}
	word, eval := p.advance(), func() value { return value{} }
	given := (word == "exit" || word == "return") && !p.at(";", "\n", "}")
	if given {
		eval = p.expression().eval
	}
	f := map[string]flow{"break": breaking, "continue": continuing, "return": returning, "next": skipping, "nextfile": skipping, "exit": exiting}[word]
	return func() flow {
		switch v := eval(); {
		case f == returning:
			p.returned = v
		case given:
			p.Status = int(uint8(v.int()))
		case word == "nextfile":
			p.endInput()
		}
		return f
	}
}

func (p *parser) condition() func() bool {
	p.expect("(")
	eval := p.expression().eval
	p.expect(")")
	return func() bool { return eval().truth() }
}

func (p *parser) conditional() statement {
	condition, then, otherwise := p.condition(), p.statement(), statement(nothing)
	p.skip("\n", ";")
	if p.accept("else") {
		otherwise = p.statement()
	}
	return func() flow {
		if condition() {
			return then()
		}
		return otherwise()
	}
}

// selection reads a switch. A case runs on into the next unless it breaks.
func (p *parser) selection() statement {
	p.expect("(")
	subject := p.expression().eval
	p.expect(")")
	p.skip("\n")
	p.expect("{")
	var statements []statement
	var cases []node
	var starts []int
	otherwise := -1
	for p.skip("\n", ";"); !p.accept("}"); p.skip("\n", ";") {
		if p.accept("case") {
			cases, starts = append(cases, p.unary()), append(starts, len(statements))
			p.expect(":")
		} else if p.accept("default") {
			otherwise = len(statements)
			p.expect(":")
		} else {
			statements = append(statements, p.body())
		}
	}
	return func() flow {
		v, start := subject(), otherwise
		if i := slices.IndexFunc(cases, func(c node) bool {
			if c.literal != nil {
				return c.literal().Match(p.machine.text(v))
			}
			return p.compare(v, c.eval()) == 0
		}); i >= 0 {
			start = starts[i]
		}
		if start < 0 {
			return onward
		} else if after := sequence(statements[start:]); after != breaking {
			return after
		}
		return onward
	}
}

func (p *parser) body() statement {
	p.loops++
	defer func() { p.loops-- }()
	return p.statement()
}

// turn runs a loop's body once. If the loop is over, it gives the flow after it.
func (m *machine) turn(body statement) (after flow, over bool) {
	m.Check()
	after = body()
	if after == breaking {
		return onward, true
	}
	return after, after > continuing
}

func (m *machine) loop(start statement, condition func() bool, step, body statement) statement {
	return func() flow {
		for start(); condition(); step() {
			if after, over := m.turn(body); over {
				return after
			}
		}
		return onward
	}
}

func (p *parser) counted() statement {
	part := func(closer string) func() value {
		eval := func() value { return number(1) }
		p.skip("\n")
		if !p.at(closer) {
			eval = p.expression().eval
		}
		p.expect(closer)
		return eval
	}
	p.expect("(")
	start, condition, step := part(";"), part(";"), part(")")
	return p.loop(simple(func() { start() }), func() bool { return condition().truth() }, simple(func() { step() }), p.body())
}

func (p *parser) forEach() statement {
	p.advance()
	p.advance()
	key := p.lookup(p.advance())
	p.advance()
	table := p.arrayName()
	p.expect(")")
	body, settings := p.body(), p.global("PROCINFO").table()
	return func() flow {
		for _, k := range p.keys(table().table(), settings.at("sorted_in").s) {
			key().value = text(k)
			if after, over := p.turn(body); over {
				return after
			}
		}
		return onward
	}
}
