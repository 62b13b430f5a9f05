package expand

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// arithmWithin notes the operation to which the words directly under an expression belong.
func (e *expander) arithmWithin(expr syntax.ArithmExpr) (int, error) {
	if _, isWord := expr.(*syntax.Word); isWord {
		return e.arithmExpr(expr)
	}
	outer := e.operation
	e.operation, _ = expr.(*syntax.BinaryArithm)
	n, err := e.arithmExpr(expr)
	e.operation = outer
	return n, err
}

// operand gives the value of a word. Bash puts the text of $x in its place before it parses,
// and the library takes it as one value, so the cases in which those differ are errors.
func (e *expander) operand(word *syntax.Word, text string) (int, error) {
	if e.NoUnset && syntax.ValidName(text) && !e.Env.Get(text).IsSet() {
		return 0, UnsetParameterError{Node: &syntax.ParamExp{Param: &syntax.Lit{Value: text}}, Message: "unbound variable"}
	}
	if strings.Contains(text, "\r") {
		return e.arithmString(text, text)
	}
	operation := e.operation
	e.operation = nil
	defer func() { e.operation = operation }()
	if operation == nil || word.Lit() != "" || isElement(word) {
		return e.arithmValue(text)
	}
	adds := operation.Op == syntax.Add || operation.Op == syntax.Sub
	multiplies := operation.Op == syntax.Mul || operation.Op == syntax.Quo || operation.Op == syntax.Rem || operation.Op == syntax.Pow
	first := operation.X == syntax.ArithmExpr(word)
	switch text = strings.TrimSpace(text); {
	case text == "" && (!adds || !first):
		return 0, fmt.Errorf("arithmetic syntax error: an operand of %s is empty", operation.Op)
	case (multiplies || operation.Op == syntax.Sub && !first) && strings.ContainsAny(strings.TrimLeft(text, "+-"), "+-") && text[0] != '(':
		return 0, fmt.Errorf("%s as an operand of %s is not supported in this sandbox: put it in parentheses", text, operation.Op)
	}
	return e.arithmValue(text)
}

// isElement reports whether a word is such as a[i], with no dollar sign.
func isElement(word *syntax.Word) bool {
	pe, ok := word.Parts[0].(*syntax.ParamExp)
	return ok && !pe.Dollar.IsValid()
}
