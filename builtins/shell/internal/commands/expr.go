package commands

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// exprLevels are expr's operators, from the loosest.
var exprLevels = [][]string{{"=", "==", "!=", "<", "<=", ">", ">="}, {"+", "-"}, {"*", "/", "%"}}

func expr(p *proc.Proc) {
	rest := p.Args
	next := func() (word string) {
		if len(rest) == 0 {
			p.Fatalf(2, "syntax error: missing argument")
		}
		word, rest = rest[0], rest[1:]
		return word
	}
	var parse func(level int) string
	parse = func(level int) (value string) {
		if level < len(exprLevels) {
			for value = parse(level + 1); len(rest) > 0 && slices.Contains(exprLevels[level], rest[0]); {
				value = operate(p, value, next(), parse(level+1), level == 0)
			}
			return value
		}
		value = next()
		switch value {
		case "length":
			value = strconv.Itoa(utf8.RuneCountInString(next()))
		case "(":
			value = parse(0)
			if next() != ")" {
				p.Fatalf(2, "syntax error: expecting ')'")
			}
		}
		return value
	}
	value := parse(0)
	if len(rest) > 0 {
		p.Unsupported("anything but arithmetic, comparison and length ('%s')", rest[0])
	}
	p.Print(value, "\n")
	p.Status = pick(value == "" || value == "0", 1, 0)
}

func operate(p *proc.Proc, left, operator, right string, compares bool) string {
	a, errA := strconv.Atoi(left)
	b, errB := strconv.Atoi(right)
	switch numeric := errA == nil && errB == nil; {
	case compares:
		sign := string("<=>"[1+pick(numeric, cmp.Compare(a, b), strings.Compare(left, right))])
		return pick(strings.Contains(operator, sign) != (operator == "!="), "1", "0")
	case !numeric:
		p.Fatalf(2, "non-integer argument")
	case operator == "*" && b != 0 && a*b/b != a, max(a, -a, b, -b) > 1<<62-1:
		p.Unsupported("a number this large (use bc)")
	case b == 0 && (operator == "/" || operator == "%"):
		p.Fatalf(2, "division by zero")
	}
	return strconv.Itoa(map[string]int{"+": a + b, "-": a - b, "*": a * b, "/": a / cmp.Or(b, 1), "%": a % cmp.Or(b, 1)}[operator])
}
