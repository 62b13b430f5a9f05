package awk

import (
	"bufio"
	"regexp"
	"strconv"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
)

// place is where a value is kept: in a cell or, with none, in a field.
type place struct {
	cell  *value
	field int // or fieldCount
}

const fieldCount = -1

func (m *machine) load(at place) value {
	if at.cell != nil {
		return *at.cell
	}
	return m.field(at.field)
}

func (m *machine) store(at place, v value) {
	if at.cell != nil {
		*at.cell = v
	} else {
		m.setField(at.field, v)
	}
}

func (m *machine) located(locate func() place) node {
	return node{eval: func() value { return m.load(locate()) }, locate: locate}
}

// wholeRecord is $0.
func (m *machine) wholeRecord() node { return m.located(func() place { return place{} }) }

// literalNumber reads a number as it is in a program, where it may be octal or hexadecimal.
func literalNumber(s string) float64 {
	if digits := basedNumber.FindString(s); digits != "" && (digits == s || digits[1] > '9') {
		n, _ := strconv.ParseUint(digits, 0, 64) // One that is out of range is the largest.
		return float64(n)
	}
	n, _ := cformat.Number(s)
	return n
}

var basedNumber = regexp.MustCompile(`^0([xX][0-9a-fA-F]+|[0-7]+)`)

func constant(v value) node { return computed(func() value { return v }) }

func (p *parser) primary() node {
	defer p.nest()()
	switch {
	case p.at(numberToken):
		return constant(number(literalNumber(p.advance())))
	case p.at(stringToken):
		quoted := p.advance()
		return constant(text(p.unescape(quoted[1 : len(quoted)-1])))
	case p.at("/", "/="):
		re := p.pattern()
		return node{eval: func() value { return boolean(re().Match(p.field(0).s)) }, literal: re}
	case p.accept("$"):
		return p.fieldAt(p.primary())
	case p.at("++", "--"):
		return p.step(p.advance(), p.primary(), true)
	case p.at("getline"):
		return p.getline(nil)
	case p.at(nameToken, callToken) && builtins[p.token.text].compile != nil:
		return p.builtin()
	case p.at(callToken):
		f, args := p.function(p.advance()), p.enclosed("(", ")")
		return computed(func() value { return p.call(f, args) })
	case p.at(nameToken):
		return p.named(p.advance())
	case p.at("(") && !p.ahead("(", ")"):
		list := p.enclosed("(", ")")
		if len(list) == 1 {
			return node{eval: list[0].eval, literal: list[0].literal}
		}
		return node{list: list, eval: func() value {
			p.fatalf("a list in parentheses is not a value")
			return value{}
		}}
	}
	p.failf("expected an expression")
	return node{}
}

func (m *machine) fieldAt(index node) node {
	return m.located(func() place {
		i := index.eval().int()
		if i < 0 {
			m.fatalf("attempt to access field %d", i)
		}
		return place{field: i}
	})
}

func (p *parser) named(name string) node {
	if name == "NF" {
		return p.located(func() place { return place{field: fieldCount} })
	}
	find := p.lookup(name)
	for p.at("[") {
		find = elementOf(find, p.subscript())
	}
	scalar := func() *value {
		v := find()
		if v.array != nil {
			p.fatalf("attempt to use the array %s as a scalar", name)
		}
		return &v.value
	}
	return node{eval: func() value { return *scalar() }, locate: func() place { return place{cell: scalar()} }, variable: find}
}

func elementOf(array func() *variable, key func() string) func() *variable {
	return func() *variable {
		k := key()
		return array().table().element(k)
	}
}

// arrayName reads the name of an array, which may be an element of another.
func (p *parser) arrayName() func() *variable {
	find := p.lookup(p.expect(nameToken))
	for p.at("[") {
		find = elementOf(find, p.subscript())
	}
	return find
}

func (p *parser) subscript() func() string {
	parts := p.enclosed("[", "]")
	if len(parts) == 0 {
		p.failf("the subscript is empty")
	}
	return p.key(parts)
}

func (m *machine) key(parts []node) func() string {
	return func() string { return m.joined(parts, m.text(*m.subsep)) }
}

// enclosed reads expressions between commas, between brackets.
func (p *parser) enclosed(opener, closer string) (list []node) {
	defer func(was bool) { p.inPrint = was }(p.inPrint)
	p.inPrint = false
	p.expect(opener)
	if !p.at(closer) {
		list = p.list()
	}
	p.expect(closer)
	return list
}

func (p *parser) list() []node {
	list := []node{p.expression()}
	for p.accept(",") {
		p.skip("\n")
		list = append(list, p.expression())
	}
	return list
}

// getline reads from a command, if there is one, or from a file or the main input.
func (p *parser) getline(command func() value) node {
	p.advance()
	target, next := p.wholeRecord(), func() (string, int) {
		line, ok := p.nextRecord()
		return line, boolean(ok).int()
	}
	if p.at(nameToken, "$") {
		target = p.primary()
		if target.locate == nil {
			p.failf("getline needs a variable")
		}
	}
	if command != nil {
		next = func() (string, int) { return p.readFrom(p.machine.text(command()), true) }
	} else if p.accept("<") {
		name := p.primary().eval
		next = func() (string, int) { return p.readFrom(p.machine.text(name()), false) }
	}
	return computed(func() value {
		line, status := next()
		if status > 0 {
			p.store(target.locate(), input(line))
		}
		return count(status)
	})
}

// output reads print or printf.
func (p *parser) output() statement {
	var args []node
	plain := p.advance() == "print"
	p.inPrint = true
	if !plain || !p.at(";", "\n", "}", ">", ">>", "|") {
		args = p.list()
		if len(args) == 1 && args[0].list != nil {
			args = args[0].list
		}
	}
	out := p.Out
	if p.at(">", ">>", "|") {
		mode, name := p.advance(), p.concatenation().eval
		out = func() *bufio.Writer { return p.writeTo(p.machine.text(name()), mode) }
	}
	p.inPrint = false
	if plain {
		return simple(func() {
			values := evalAll(make([]value, 0, 8), args)
			p.print(out(), values)
			p.flushErrors()
		})
	}
	return simple(func() {
		formatted := p.sprintf(evalAll(nil, args))
		_, _ = out().WriteString(formatted)
		p.flushErrors()
	})
}

func evalAll(values []value, args []node) []value {
	for _, arg := range args {
		values = append(values, arg.eval())
	}
	return values
}
