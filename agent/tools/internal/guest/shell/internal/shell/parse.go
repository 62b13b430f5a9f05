package shell

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parse reads a script, and refuses what the interpreter lacks before anything runs.
func parse(script, name string) (*syntax.File, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, fmt.Errorf("syntax error at %w", err)
	}
	file.Name = name
	for node := range syntax.Preorder(file) {
		if redirect, ok := node.(*syntax.Redirect); ok && redirect.Op == syntax.RdrClob {
			redirect.Op = syntax.RdrOut // There is no noclobber to override.
		} else if what := lacking(node); what != "" {
			return nil, fmt.Errorf("%s is not supported in this sandbox", what)
		}
	}
	return file, nil
}

func lacking(node syntax.Node) string {
	switch node := node.(type) {
	case *syntax.ParamExp:
		if node.Param != nil && node.Param.Value == "PIPESTATUS" {
			return "PIPESTATUS (use set -o pipefail)"
		}
	case *syntax.ProcSubst:
		if node.Op != syntax.CmdIn {
			return ">(…)"
		}
	case *syntax.Redirect:
		if node.N != nil && !slices.Contains([]string{"0", "1", "2"}, node.N.Value) {
			return "the file descriptor " + node.N.Value
		}
	case *syntax.DeclClause:
		for _, arg := range node.Args {
			if arg.Name == nil && arg.Value != nil && strings.HasPrefix(arg.Value.Lit(), "-") && strings.ContainsAny(arg.Value.Lit(), "ilu") {
				return node.Variant.Value + " " + arg.Value.Lit()
			}
		}
	case *syntax.CoprocClause:
		return "coproc"
	}
	return ""
}
