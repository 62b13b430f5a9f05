package shell

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parse reads a script, and rewrites what the interpreter would do otherwise than
// bash. What can't be mended is refused before anything runs.
func parse(script, name string) (*syntax.File, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, fmt.Errorf("syntax error at %w", err)
	}
	file.Name = name
	refuse := func(what string) { err = fmt.Errorf("%s is not supported in this sandbox", what) }
	var statuses bool
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			statuses = statuses || node.Param != nil && node.Param.Value == "PIPESTATUS"
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				// Or its variables, its cd and its exit would be those of the shell itself.
				node.Y = &syntax.Stmt{Cmd: &syntax.Subshell{Stmts: []*syntax.Stmt{node.Y}}}
			}
		case *syntax.Word:
			for i, part := range node.Parts {
				if sub, ok := part.(*syntax.ProcSubst); ok && sub.Op == syntax.CmdIn {
					node.Parts[i] = spooled(sub.Stmts)
				} else if ok {
					refuse(">(…)")
				}
			}
		case *syntax.CoprocClause:
			refuse("coproc")
		}
		return true
	})
	if statuses {
		refuse("PIPESTATUS (use set -o pipefail)")
	}
	return file, err
}

// spooled stands in for <(…), which needs a named pipe. The commands run to
// their end, and their output is then read from memory.
func spooled(stmts []*syntax.Stmt) syntax.WordPart {
	word := func(text string) *syntax.Word {
		return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
	}
	pipeline := &syntax.BinaryCmd{
		Op: syntax.Pipe,
		X:  &syntax.Stmt{Cmd: &syntax.Subshell{Stmts: stmts}},
		Y:  &syntax.Stmt{Cmd: &syntax.CallExpr{Args: []*syntax.Word{word(ownBuiltin), word("spool")}}},
	}
	return &syntax.DblQuoted{Parts: []syntax.WordPart{&syntax.CmdSubst{Stmts: []*syntax.Stmt{{Cmd: pipeline}}}}}
}

// rewritten gives the text of a script after parse, for the builtins that parse their own.
func rewritten(script string) (string, error) {
	file, err := parse(script, "")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = syntax.NewPrinter().Print(&text, file)
	return text.String(), err
}
