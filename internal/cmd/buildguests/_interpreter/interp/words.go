package interp

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// mendWords rewrites words to ones that the library expands as bash does the originals.
func mendWords(stmts []*syntax.Stmt) {
	for _, st := range stmts {
		for node := range syntax.Preorder(st) {
			if quoted, ok := node.(*syntax.DblQuoted); ok {
				keepSingleQuotes(quoted.Parts)
			} else if rd, ok := node.(*syntax.Redirect); ok && rd.Hdoc != nil {
				keepSingleQuotes(rd.Hdoc.Parts)
			} else if call, ok := node.(*syntax.CallExpr); ok {
				for _, word := range call.Args {
					expandTilde(word)
				}
			}
		}
	}
}

var tilde = regexp.MustCompile(`^(?:([A-Za-z_]\w*=)~|~([-+]))(/.*|$)`)

// expandTilde is for ~+, ~- and an argument such as dir=~/a.
func expandTilde(word *syntax.Word) {
	lit, ok := word.Parts[0].(*syntax.Lit)
	if !ok || !strings.Contains(lit.Value, "~") {
		return
	} else if m := tilde.FindStringSubmatch(lit.Value); m != nil && (m[3] != "" || len(word.Parts) == 1) {
		name := &syntax.Lit{Value: map[string]string{"": "HOME", "+": "PWD", "-": "OLDPWD"}[m[2]]}
		folder := &syntax.DblQuoted{Parts: []syntax.WordPart{&syntax.ParamExp{Param: name}}}
		word.Parts = append([]syntax.WordPart{&syntax.Lit{Value: m[1]}, folder, &syntax.Lit{Value: m[3]}}, word.Parts[1:]...)
	}
}

// keepSingleQuotes makes the single quotes in "${x:-'a'}" into text.
func keepSingleQuotes(parts []syntax.WordPart) {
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
