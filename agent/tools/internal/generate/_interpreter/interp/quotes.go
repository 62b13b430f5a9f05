package interp

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// keepSingleQuotes makes the single quotes in "${x:-'a'}" into text, as they are in bash.
func keepSingleQuotes(stmts []*syntax.Stmt) {
	for _, st := range stmts {
		for node := range syntax.Preorder(st) {
			if quoted, ok := node.(*syntax.DblQuoted); ok {
				keepIn(quoted.Parts)
			} else if rd, ok := node.(*syntax.Redirect); ok && rd.Hdoc != nil {
				keepIn(rd.Hdoc.Parts)
			}
		}
	}
}

func keepIn(parts []syntax.WordPart) {
	for _, part := range parts {
		pe, ok := part.(*syntax.ParamExp)
		if !ok || pe.Exp == nil || pe.Exp.Word == nil || !strings.ContainsAny(pe.Exp.Op.String(), "-+=") {
			continue
		}
		var kept []syntax.WordPart
		for _, part := range pe.Exp.Word.Parts {
			if single, ok := part.(*syntax.SglQuoted); !ok || single.Dollar {
				kept = append(kept, part)
			} else if word, err := syntax.NewParser().Document(strings.NewReader("'" + single.Value + "'")); err == nil {
				kept = append(kept, &syntax.DblQuoted{Parts: word.Parts})
			} else {
				kept = append(kept, part)
			}
		}
		pe.Exp.Word.Parts = kept
	}
}
