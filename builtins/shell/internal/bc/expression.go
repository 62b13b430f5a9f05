package bc

import (
	"fmt"
	"math/big"
	"strings"
)

// node is a compiled expression.
type node struct {
	eval func() number
	// variable gives the name of what it stands for, if it can be assigned to.
	variable func() string
	// assigns is set for an assignment, whose value a statement does not print.
	assigns bool
}

func truth(holds bool) number {
	if holds {
		return whole(1)
	}
	return whole(0)
}

// levels are the operators that group from the left, from the loosest.
var levels = [][]string{{"||"}, {"&&"}, {"<", "<=", ">", ">=", "==", "!="}, {"+", "-"}, {"*", "/", "%"}}

const (
	comparisons = 2
	sums        = 3
)

func (m *machine) expression() node { return m.level(0) }

func (m *machine) level(level int) node {
	if level == len(levels) {
		return m.power()
	}
	n := m.level(level + 1)
	for m.at(levels[level]...) {
		n = m.binary(n, m.advance(), m.level(level+1))
	}
	return n
}

func (m *machine) power() node {
	defer m.nest()()
	n := m.unary()
	if m.at("^") {
		return m.binary(n, m.advance(), m.power())
	}
	return n
}

func (m *machine) binary(left node, operator string, right node) node {
	return node{eval: func() number {
		a := left.eval()
		if operator == "&&" && a.sign() == 0 || operator == "||" && a.sign() != 0 {
			return truth(operator == "||")
		}
		return m.operate(a, operator, right.eval())
	}}
}

func (m *machine) operate(a number, operator string, b number) number {
	scale := m.setting("scale")
	if b.sign() == 0 && (operator == "/" || operator == "%") {
		m.Fatalf(1, "divide by zero")
	}
	switch operator {
	case "&&", "||":
		return truth(b.sign() != 0)
	case "+":
		return a.add(b)
	case "-":
		return a.sub(b)
	case "*":
		m.fits(a.digits() + b.digits())
		return a.mul(b).at(min(a.scale+b.scale, max(scale, a.scale, b.scale)))
	case "/":
		return a.div(b, scale)
	case "%":
		return a.sub(a.div(b, scale).mul(b))
	case "^":
		return m.raise(a, b, scale)
	}
	sign := "<=>"[1+a.sub(b).sign()]
	return truth(strings.Contains(operator, string(sign)) != (operator == "!="))
}

func (m *machine) fits(digits int) {
	m.Check()
	if digits > 2*maxDigits {
		m.Fatalf(1, "a number would have more than %d digits", 2*maxDigits)
	}
}

func (m *machine) raise(a, b number, scale int) number {
	if b.scale != 0 {
		m.Failf(m.Status, "warning: the fraction of an exponent is ignored; for a real power write e(y*l(x)), with -l")
	}
	exponent := m.integer(b, "an exponent", -1<<31, 1<<31)
	times := max(exponent, -exponent)
	m.fits(max((a.units.BitLen()-1)*times*30103/100000, a.scale*times))
	exact := number{new(big.Int).Exp(a.units, big.NewInt(int64(times)), nil), a.scale * times}
	if exponent < 0 {
		return m.operate(whole(1), "/", exact)
	}
	return exact.at(min(exact.scale, max(scale, a.scale)))
}

// unary has the operators whose operand is on their right. A minus binds tighter than ^.
func (m *machine) unary() node {
	defer m.nest()()
	switch {
	case m.accept("!"):
		operand := m.level(comparisons).eval
		return node{eval: func() number { return truth(operand().sign() == 0) }}
	case m.accept("-"):
		operand := m.unary().eval
		return node{eval: func() number { return operand().neg() }}
	case m.at("++", "--"):
		return m.step(m.advance(), m.primary(), true)
	}
	n := m.primary()
	switch {
	case n.variable == nil:
	case m.at("++", "--"):
		return m.step(m.advance(), n, false)
	case m.at("=", "+=", "-=", "*=", "/=", "%=", "^="):
		operator, right := m.advance()[:1], m.level(sums).eval
		return node{assigns: true, eval: func() number {
			name := n.variable()
			if operator == "=" {
				return m.set(name, right())
			}
			return m.set(name, m.operate(m.get(name), operator, right()))
		}}
	}
	return n
}

func (m *machine) step(operator string, target node, prefix bool) node {
	if target.variable == nil {
		m.syntaxError()
	}
	return node{eval: func() number {
		name := target.variable()
		before := m.get(name)
		if after := m.set(name, m.operate(before, operator[:1], whole(1))); prefix {
			return after
		}
		return before
	}}
}

func (m *machine) primary() node {
	if m.accept("(") {
		n := node{eval: m.expression().eval}
		m.expect(")")
		return n
	} else if !m.atName() {
		return m.literal()
	}
	name := m.name()
	variable := func() string { return name }
	if m.accept("(") {
		return m.called(name)
	} else if m.accept("[") {
		index := m.optional("]")
		variable = func() string { return fmt.Sprint(name, "[", m.integer(index(), "an index", 0, 1<<24), "]") }
	}
	return node{eval: func() number { return m.get(variable()) }, variable: variable}
}

// literal is read in the base that holds when it is run.
func (m *machine) literal() node {
	text := strings.ReplaceAll(m.token, "\\\n", "")
	if strings.Trim(text, ".") == "" || strings.Trim(text, "0123456789ABCDEF.") != "" || strings.Count(text, ".") > 1 {
		m.syntaxError()
	}
	m.fits(len(text))
	m.advance()
	base, value := 0, number{}
	return node{eval: func() number {
		if now := m.setting("ibase"); now != base {
			base, value = now, parseNumber(text, now)
		}
		return value
	}}
}

func (m *machine) called(name string) node {
	var args []node
	for more := !m.at(")"); more; more = m.accept(",") {
		args = append(args, m.expression())
	}
	m.expect(")")
	return node{eval: func() number {
		values := make([]number, len(args))
		for i, arg := range args {
			values[i] = arg.eval()
		}
		switch {
		case len(values) != 1:
		case name == "scale":
			return whole(values[0].scale)
		case name == "length":
			return whole(max(values[0].scale, len(strings.TrimPrefix(values[0].units.String(), "-"))))
		case name == "sqrt" && values[0].sign() < 0:
			m.Fatalf(1, "square root of a negative number")
		case name == "sqrt" && values[0].sub(whole(1)).sign() == 0:
			return whole(1)
		case name == "sqrt":
			return values[0].sqrt(max(m.setting("scale"), values[0].scale))
		}
		return m.call(name, values)
	}}
}
