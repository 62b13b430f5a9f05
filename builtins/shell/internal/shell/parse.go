package shell

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parse reads a script, after the functions that its parent shell has exported to it.
func parse(script, name string, env []string) (*syntax.File, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, fmt.Errorf("syntax error at %w", err)
	}
	file.Name = name
	for node := range syntax.Preorder(file) {
		if _, ok := node.(*syntax.CoprocClause); ok {
			return nil, fmt.Errorf("coproc is not supported in this sandbox")
		}
	}
	for _, pair := range env {
		if rest, ok := strings.CutPrefix(pair, "BASH_FUNC_"); ok {
			file.Stmts = append(definition(strings.Replace(rest, "%%=", "", 1)), file.Stmts...)
		}
	}
	return file, nil
}

// definition gives nothing unless the text is one function, so that a variable can't run a command.
func definition(text string) []*syntax.Stmt {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil
	} else if _, ok := file.Stmts[0].Cmd.(*syntax.FuncDecl); !ok {
		return nil
	}
	file.Stmts[0].Semicolon = syntax.Pos{}
	return file.Stmts
}
