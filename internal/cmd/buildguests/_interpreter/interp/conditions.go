package interp

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// clause is an operand of && and ||, with the operator before it.
type clause struct {
	afterOr, negated bool
	expr             syntax.TestExpr
}

// clauses undoes the parser's grouping, which is from the right and knows no precedence.
func clauses(expr syntax.TestExpr, first clause) []clause {
	if x, ok := expr.(*syntax.UnaryTest); ok && x.Op == syntax.TsNot {
		return clauses(x.X, clause{afterOr: first.afterOr, negated: !first.negated})
	} else if x, ok := expr.(*syntax.BinaryTest); ok && (x.Op == syntax.AndTest || x.Op == syntax.OrTest) {
		return append(clauses(x.X, first), clauses(x.Y, clause{afterOr: x.Op == syntax.OrTest})...)
	}
	first.expr = expr
	return []clause{first}
}

// logical evaluates !, && and ||, in that order of precedence, and only as far as it must.
func (r *Runner) logical(ctx context.Context, expr syntax.TestExpr, classic bool) (_ string, isLogical bool) {
	if _, isWord := expr.(*syntax.Word); isWord {
		return "", false
	}
	all := clauses(expr, clause{})
	if all[0].expr == expr {
		return "", false
	}
	holds := true
	for _, t := range all {
		if t.afterOr && holds {
			break
		} else if t.afterOr || holds {
			holds = (r.bashTest(ctx, t.expr, classic) != "") != t.negated
		}
	}
	if holds {
		return "1", true
	}
	return "", true
}

// compareTexts decides a test of texts, whose operands may look like operators.
func compareTexts(args []string) (holds, ok bool) {
	switch {
	case len(args) == 1:
		return args[0] != "", true
	case len(args) == 2 && (args[0] == "-n" || args[0] == "-z"):
		return (args[1] == "") == (args[0] == "-z"), true
	case (len(args) == 2 || len(args) == 4) && args[0] == "!":
		holds, ok = compareTexts(args[1:])
		return !holds, ok
	case len(args) != 3:
		return false, false
	}
	switch args[1] {
	case "=", "==":
		return args[0] == args[2], true
	case "!=":
		return args[0] != args[2], true
	case "<":
		return args[0] < args[2], true
	case ">":
		return args[0] > args[2], true
	}
	return false, false
}

// decide evaluates the operators of [[ … ]] that differ from those of test. It gives the
// empty text for false.
func (r *Runner) decide(ctx context.Context, x *syntax.BinaryTest, classic bool) (_ string, decided bool) {
	if classic {
		return "", false
	}
	operand := func(side syntax.TestExpr) string { return r.bashTest(ctx, side, false) }
	var holds bool
	switch x.Op {
	case syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr:
		var numbers [2]string
		for i, side := range []syntax.TestExpr{x.X, x.Y} {
			n, err := expand.Arithm(r.ecfg, expandedWord(operand(side)))
			if err != nil {
				r.errf("bash: [[: %v\n", err)
				return "", true
			}
			numbers[i] = strconv.Itoa(n)
		}
		holds = r.binTest(ctx, x.Op, numbers[0], numbers[1])
	case syntax.TsReMatch:
		subject := operand(x.X)
		groups, err := r.host().Match(r.regexpWord(plainInBrackets(x.Y.(*syntax.Word))), subject, r.shopt("nocasematch"))
		if err != nil {
			r.errf("bash: [[: %v\n", err)
			r.exit.code = 2
		}
		r.setVar("BASH_REMATCH", expand.Variable{Set: true, Kind: expand.Indexed, List: groups})
		holds = groups != nil
	default:
		return "", false
	}
	if holds {
		return "1", true
	}
	return "", true
}

var (
	escapeOrBrackets = regexp.MustCompile(`\\.|\[[^\]]*\]`)
	escapedOperator  = regexp.MustCompile(`\\([.*+?(){}|$])`)
)

// plainInBrackets drops the shell's backslashes from a bracket expression, where they would be members.
func plainInBrackets(word *syntax.Word) *syntax.Word {
	plain := &syntax.Word{Parts: slices.Clone(word.Parts)}
	for i, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok && strings.Contains(lit.Value, `\`) {
			plain.Parts[i] = &syntax.Lit{Value: escapeOrBrackets.ReplaceAllStringFunc(lit.Value, func(found string) string {
				if found[0] == '[' {
					return escapedOperator.ReplaceAllString(found, "$1")
				}
				return found
			})}
		}
	}
	return plain
}

func (r *Runner) hasElement(name, key string) bool {
	if _, array := r.resolveName(name); array.Kind == expand.Associative {
		_, found := array.Map[key]
		return found
	}
	word, err := syntax.NewParser().Document(strings.NewReader("${" + name + "[" + key + "]+set}"))
	return err == nil && r.document(word) != ""
}
