package main

func init() { edits = append(edits, interpreterFixes...) }

const runner = "mvdan.cc/sh/v3/interp/runner.go"

// interpreterFixes mend what mvdan.cc/sh would silently do otherwise than bash, where
// no handler reaches. Each has a line in the bash package's testdata/lines/language.txt.
var interpreterFixes = []edit{
	// break and continue skip the rest of an if, a case or a block.
	after(runner, "stop(ctx context.Context) bool {", "if r.inLoop && r.breakEnclosing+r.contnEnclosing > 0 { return true }"),
	// for ((…)) goes on after a body that failed, and return ends any loop at once.
	{runner, "!r.exit.ok() || r.loopStmtsBroken", "r.loopStmtsBroken"},
	{runner, "}\n\treturn false\n}\n\nfunc (r *Runner) call(", "}\n\treturn r.stop(ctx)\n}\n\nfunc (r *Runner) call("},
	// The status of while is that of its body.
	after(runner, "for !r.stop(ctx) {", "ofBody := r.exit.code"),
	after(runner, "== cm.Until\n\t\t\tr.exit.clear()", "if stop && !r.stop(ctx) { r.exit.code = ofBody }"),
	// set -e does not hold within $(…), or within a subshell that is a condition, and
	// is not set off by the mere status of a compound command.
	after(runner, "r2.cmdSubst = cw, cw", "r2.opts[optErrExit] = false"),
	after("mvdan.cc/sh/v3/interp/api.go", "r2.didReset = true", "r2.noErrExit = r.noErrExit"),
	after(runner, "r.cmd(ctx, st.Cmd)", `switch st.Cmd.(type) {
		case *syntax.Block, *syntax.IfClause, *syntax.CaseClause, *syntax.ForClause, *syntax.WhileClause:
			defer func(was bool) { r.noErrExit = was }(r.noErrExit)
			r.noErrExit = true
		}`),
	// [[ -v array[key] ]] looks at the element.
	after("mvdan.cc/sh/v3/interp/test.go", "case syntax.TsVarSet:", `if name, key, ok := cutElemSubscript(x); ok {
			if array := r.lookupVar(name); array.Kind == expand.Associative {
				_, found := array.Map[key]
				return found
			}
			word, err := syntax.NewParser().Document(strings.NewReader("${" + x + "+set}"))
			return err == nil && r.document(word) != ""
		}`),
}

// after adds a statement to a library.
func after(file, place, statement string) edit {
	return edit{file, place, place + "\n" + statement + "\n"}
}
