package awk

import (
	"math"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/posixre"
)

// node is a compiled expression. Besides eval, it has what its form allows.
type node struct {
	eval     func() value
	locate   func() place           // if it can be assigned to
	variable func() *variable       // if it is a name or an element
	literal  func() *posixre.Regexp // if it is /re/
	list     []node                 // if it is (a, b)
}

func computed(eval func() value) node { return node{eval: eval} }

// expression and the functions that follow it go from the loosest operators to the tightest.
func (p *parser) expression() node {
	defer p.nest()()
	condition := p.logical("||", func() node { return p.logical("&&", p.membership) })
	if !p.accept("?") {
		return condition
	}
	p.skip("\n")
	then := p.expression().eval
	p.skip("\n")
	p.expect(":")
	p.skip("\n")
	otherwise := p.expression().eval
	return computed(func() value {
		if condition.eval().truth() {
			return then()
		}
		return otherwise()
	})
}

func (p *parser) logical(operator string, operand func() node) node {
	n := operand()
	for p.accept(operator) {
		p.skip("\n")
		left, right, decisive := n.eval, operand().eval, operator == "||"
		n = computed(func() value {
			if left().truth() == decisive {
				return boolean(decisive)
			}
			return boolean(right().truth())
		})
	}
	return n
}

func (p *parser) membership() node {
	n := p.matching()
	for p.accept("in") {
		if n.list == nil {
			n.list = []node{n}
		}
		key, table := p.key(n.list), p.arrayName()
		n = p.comparing(computed(func() value { return boolean(table().table().cells[key()] != nil) }))
	}
	return n
}

func (p *parser) matching() node {
	n := p.comparing(p.piped())
	for p.at("~", "!~") {
		wanted, subject, re := p.advance() == "~", n.eval, p.patternOf(p.comparing(p.piped()))
		n = computed(func() value {
			s := p.machine.text(subject())
			return boolean(re().Match(s) == wanted)
		})
	}
	return n
}

// patternOf gives an expression's meaning where a regular expression is expected.
func (m *machine) patternOf(n node) func() *posixre.Regexp {
	if n.literal != nil {
		return n.literal
	}
	return func() *posixre.Regexp { return m.regexp(m.text(n.eval())) }
}

func (p *parser) comparing(left node) node {
	if !p.at("<", "<=", "==", "!=", ">=") && (!p.at(">") || p.inPrint) {
		return left
	}
	operator, right := p.advance(), p.piped().eval
	var holds [3]value // if less, equal and greater
	for i, sign := range "<=>" {
		holds[i] = boolean(strings.ContainsRune(operator, sign) != (operator == "!="))
	}
	return computed(func() value { return holds[1+p.compare(left.eval(), right())] })
}

func (p *parser) piped() node {
	n := p.concatenation()
	for p.ahead("|", "getline") {
		p.advance()
		n = p.getline(n.eval)
	}
	return n
}

func (p *parser) concatenation() node {
	parts := []node{p.sum()}
	for p.at(nameToken, callToken, numberToken, stringToken, "$", "(", "!", "++", "--") {
		parts = append(parts, p.sum())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return computed(func() value { return text(p.joined(parts, "")) })
}

func (m *machine) joined(parts []node, separator string) string {
	texts := make([]string, 0, 8)
	for _, part := range parts {
		texts = append(texts, m.text(part.eval()))
	}
	return strings.Join(texts, separator)
}

func (p *parser) sum() node {
	return p.chain(func() node { return p.chain(p.unary, "*", "/", "%") }, "+", "-")
}

func (p *parser) chain(operand func() node, operators ...string) node {
	n := operand()
	for p.at(operators...) {
		n = p.binary(n, p.advance()[0], operand())
	}
	return n
}

func (m *machine) binary(left node, operator byte, right node) node {
	return computed(func() value { return m.arithmetic(left.eval().number(), operator, right.eval().number()) })
}

func (m *machine) arithmetic(a float64, operator byte, b float64) value {
	switch {
	case operator == '+':
		return number(a + b)
	case operator == '-':
		return number(a - b)
	case operator == '*':
		return number(a * b)
	case operator == '^':
		return number(math.Pow(a, b))
	case b == 0:
		m.fatalf("division by zero attempted")
	case operator == '/':
		return number(a / b)
	}
	return number(math.Mod(a, b))
}

func (p *parser) unary() node {
	defer p.nest()()
	switch {
	case p.accept("!"):
		operand := p.unary().eval
		return computed(func() value { return boolean(!operand().truth()) })
	case p.at("-", "+"):
		return p.binary(constant(number(0)), p.advance()[0], p.unary())
	}
	n := p.assignment()
	if p.accept("^") {
		return p.binary(n, '^', p.unary())
	}
	return n
}

// assignment binds tightest on its left, and loosest on its right: a && b = c || d.
func (p *parser) assignment() node {
	target := p.primary()
	switch {
	case target.locate == nil:
	case p.at("++", "--"):
		return p.step(p.advance(), target, false)
	case p.at("=", "+=", "-=", "*=", "/=", "%=", "^="):
		operator := p.kind[0]
		p.advance()
		p.skip("\n")
		right := p.expression().eval
		return computed(func() value {
			v := right()
			at := target.locate()
			if operator != '=' {
				v = p.arithmetic(p.load(at).number(), operator, v.number())
			}
			p.store(at, v)
			return v
		})
	}
	return target
}

func (p *parser) step(operator string, target node, prefix bool) node {
	if target.locate == nil {
		p.failf("%s needs a variable", operator)
	}
	return computed(func() value {
		at := target.locate()
		before := p.load(at).number()
		after := p.arithmetic(before, operator[0], 1)
		p.store(at, after)
		if prefix {
			return after
		}
		return number(before)
	})
}
