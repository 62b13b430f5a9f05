package main

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
)

// additions are files for the interpreter's packages, which the edits below call. The
// underscore keeps Go from building them here.
//
//go:embed _interpreter
var additions embed.FS

// These mend what mvdan.cc/sh lacks or would silently do otherwise than bash, where no
// handler reaches. Each has a paragraph in the bash package's testdata/lines.
func init() {
	edits = slices.Concat(edits, controlFlow, traps, variables, redirections, declarations, conditions, builtins, expansions)
	names, _ := fs.Glob(additions, "_interpreter/*/*.go") // The pattern is well formed.
	for _, name := range names {
		text, _ := additions.ReadFile(name) // It was just listed.
		file := library + strings.Replace(strings.TrimPrefix(name, "_interpreter/"), "/", "/added_", 1)
		edits = append(edits, edit{file: file, new: strings.ReplaceAll(string(text), "\r\n", "\n")})
	}
}

const (
	library = "mvdan.cc/sh/v3/"
	api     = library + "interp/api.go"
	builtin = library + "interp/builtin.go"
	runner  = library + "interp/runner.go"
	test    = library + "interp/test.go"
	vars    = library + "interp/vars.go"
	arith   = library + "expand/arith.go"
	environ = library + "expand/environ.go"
	expand  = library + "expand/expand.go"
	param   = library + "expand/param.go"
)

var controlFlow = []edit{
	// break and continue skip the rest of an if, a case or a block.
	after(runner, "stop(ctx context.Context) bool {", "if r.inLoop && r.breakEnclosing+r.contnEnclosing > 0 { return true }"),
	// for ((…)) goes on after a body that failed, and return ends any loop at once.
	{runner, "!r.exit.ok() || r.loopStmtsBroken", "r.loopStmtsBroken"},
	{runner, "}\n\treturn false\n}\n\nfunc (r *Runner) call(", "}\n\treturn r.stop(ctx)\n}\n\nfunc (r *Runner) call("},
	// The status of while is that of its body.
	after(runner, "for !r.stop(ctx) {", "ofBody := r.exit.code"),
	after(runner, "== cm.Until\n\t\t\tr.exit.clear()", "if stop && !r.stop(ctx) { r.exit.code = ofBody }"),
	// set -e does not hold within $(…), after !, or within a subshell that is a condition,
	// and is not set off by the mere status of a compound command.
	after(runner, "r2.cmdSubst = cw, cw", `r2.opts[optErrExit] = r.opts[optErrExit] && r.shopt("inherit_errexit"); r2.inheritErrTrap(r)`),
	after(api, "r2.didReset = true", "r2.noErrExit, r2.added = r.noErrExit, r.added.forSubshell()"),
	{runner, "r.cmd(ctx, st.Cmd)", `wasExempt := r.noErrExit
		r.noErrExit = wasExempt || st.Negated
		r.cmd(ctx, st.Cmd)
		if r.noErrExit = wasExempt; isCompound(st.Cmd) {
			defer func() { r.noErrExit = wasExempt }()
			r.noErrExit = true
		}
		r.noteStatus(st.Cmd)`},
	{runner, "if st.Negated {", "if r.exit.exiting || r.exit.returning {\n} else if st.Negated {"},
	// $? is that of a $(…) earlier in the same command.
	after(runner, "r.lastExpandExit = r2.exit", "r.lastExit.code = r2.exit.code"),
	// A bare return gives the status of the last command.
	before(builtin, "exit.returning = true", "if len(args) == 0 { exit.code = r.lastExit.code }"),
	{api, "{name: \"nocasematch\"}", "{name: \"nocasematch\", supported: true}"},
	{api, "\"inherit_errexit\",\n\t\tdefaultState: true,", "\"inherit_errexit\", supported: true,"},
	after(api, `{' ', "pipefail"},`, `{'E', "errtrace"}, {'C', "noclobber"},`),
	after(api, "\toptPipeFail\n", "optErrTrace\noptNoClobber"),
}

var traps = []edit{
	// exit in a trap ends the trap and the shell.
	instead(runner, "(r *Runner) ", "trapCallback"),
	{runner, "!r.handlingTrap && (r.exit.returning || r.exit.exiting)", "r.exit.returning || r.exit.exiting"},
	// A subshell runs its own EXIT trap, and only set -E passes the ERR trap down.
	after(runner, "func (r *Runner) exitSubshell() {", `r.trapCallback(r.ectx, r.callbackExit, "exit")`),
	after(runner, "case *syntax.Subshell:\n\t\tr2 := r.subshell(false)", "r2.inheritErrTrap(r)"),
}

var variables = []edit{
	after(api, "type Runner struct {", "added"),
	after(vars, "lookupVar(name string) expand.Variable {", "if vr, ok := r.special(name); ok { return vr }"),
	{vars, "vr.Declared() {\n\t\treturn vr\n\t}\n\treturn expand.Variable{}", "vr.Declared() {\n\t\treturn vr\n\t}\n\treturn preset(name)"},
	{param, `case "LINENO":`, `case "the interpreter answers for LINENO":`},
	{api, `"g" + strconv.Itoa(len(r.bgProcs)+1)`, "strconv.Itoa(newProcessID())"},
	before(runner, "if r.opts[optPipeFail] &&", "r.notePipeline(cm.X, r2)"),
	after(runner, "r.call(ctx, cm.Args[0].Pos(), fields)", "r.lastArgument = fields[len(fields)-1]"),
	after(vars, "setFunc(name string, body *syntax.Stmt) {", "definedIn[body] = r.source()"),
	{runner, "r.stmt(ctx, body)", "leave := r.enterFunction(name, body)\nr.stmt(ctx, body)\nleave()"},
	before(builtin, "oldInSource := r.inSource", `defer r.enter("source", args[0])()`),
}

var redirections = []edit{
	instead(runner, "(r *Runner) ", "redir"),
	// A command's words are expanded before its redirections, so `echo "$(cat f)" > f` keeps f.
	before(runner, "oldIn, oldOut, oldErr := r.stdin, r.stdout, r.stderr", "defer r.endStatement(ctx, st, r.beginStatement(st))"),
	{runner, "for _, rd := range st.Redirs {", "for _, rd := range r.expandFirst(st) {"},
	{runner, "r.lastExpandExit = exitStatus{}\n\t\tfields := r.fields(args...)", "fields := r.fieldsOf(cm, args)"},
	after(runner, "r.keptFiles = append(r.keptFiles, files...)", "r.keepRedirections()"),
	// >(…) writes where the shell does now, and is waited for.
	{runner, "stdout := r.origStdout", "stdout := r.stdout"},
	after(runner, "bg.procSubst = true", "if ps.Op == syntax.CmdOut { r.consumers = append(r.consumers, bg.done) }"),
	after(runner, "r.keptFiles = nil", "r.awaitKept()"),
}

var declarations = []edit{
	after(environ, "type Variable struct {", "Conversion byte"),
	instead(runner, "(r *Runner) ", "printDeclare"),
	{runner, `switch flag := fp.flag(); flag {
					case "-x", "-r":`, `switch flag := declareFlag(cm.Variant.Value, fp.flag()); flag {
					case "-F":
						declQuery = flag
					case "-x", "-r", "+x", "-i", "-l", "-u":`},
	before(runner, `if declQuery == "-f" {`, "if r.declareFunction(name, declQuery, modes) { continue }"),
	before(runner, "case \"-r\":\n\t\t\t\t\tvr.ReadOnly = true", `case "+x":
			vr.Exported = false
		case "-i", "-l", "-u":
			vr.Conversion = mode[1]`),
	{runner, "r.assignVal(name, vr, as, valType)", "r.assignVal(name, vr, r.arrayFromText(as, valType), valType)"},
	after(runner, "modes []string, valType, declQuery string) {", "if r.listAll(local, modes, valType, declQuery) { return }"),
	after(vars, "scope declScope) error {", "if err := r.assigning(name, &vr, scope); err != nil { return err }"),
	before(vars, "prev, err := r.convertKind(name, prev, valType)", `if as.Append && prev.Conversion == 'i' { str = "+(" + str + ")" }`),
}

var conditions = []edit{
	before(test, "switch x := expr.(type) {", "if holds, isLogical := r.logical(ctx, expr, classic); isLogical { return holds }"),
	after(builtin, `case "test":`, "if holds, ok := compareTexts(args); ok { exit.oneIf(!holds); return exit }"),
	after(test, "case *syntax.BinaryTest:", "if holds, decided := r.decide(ctx, x, classic); decided { return holds }"),
	after(runner, "match(pat, name string) bool {", `if r.shopt("nocasematch") { pat, name = strings.ToLower(pat), strings.ToLower(name) }`),
	// [[ -v array[key] ]] looks at the element.
	after(test, "case syntax.TsVarSet:", "if name, key, ok := cutElemSubscript(x); ok { return r.hasElement(name, key) }"),
}

var builtins = []edit{
	// A function comes before a builtin that our call handler would replace.
	before(runner, "args, err = r.callHandler(", "typed := args"),
	after(runner, "handlerKindCall, pos), args)", "if r.Funcs[typed[0]] != nil { args = typed }"),
	{builtin, "r.out(dir)", `if rest, ok := strings.CutPrefix(dir+"/", r.envGet("HOME")+"/"); ok { dir = strings.TrimSuffix("~/"+rest, "/") }
		r.out(dir)`},
	// A prompt is only for a terminal, and the report of time is not part of the output.
	{builtin, "r.out(prompt)", "_ = prompt"},
	before(runner, `format := "%s\t%s\n"`, "defer func(out io.Writer) { r.stdout = out }(r.stdout); r.stdout = r.stderr"),
	before(builtin, `case "-p", "-d", "-n", "-N":`, readFromDescriptor),
	before(builtin, "case \"-t\":\n", readFromDescriptor),
	after(builtin, "dropDelim := false", "skipped, most := int64(0), int64(0)"),
	before(builtin, "case \"-t\":\n", `case "-s":
		count, _ := fp.optValue()
		skipped = atoi(count)
	case "-n":
		count, _ := fp.optValue()
		most = atoi(count)`),
	{builtin, "bufio.NewScanner(r.stdin)", "lineScanner(r.stdin, most > 0)"},
	{builtin, "for scanner.Scan() {", "for (most == 0 || int64(len(vr.List)) < most) && scanner.Scan() {\nif skipped--; skipped >= 0 { continue }"},
	after(builtin, `case "set":`, "if len(args) == 0 { r.listVariables() }"),
	// getopts passes over --, always sets OPTIND, and gives ? for an option that lacks its value.
	{builtin, "if len(arg) < 2 || arg[0] != '-' || arg[1] == '-' {", `if string(arg) == "--" { g.argidx++ }
		if len(arg) < 2 || arg[0] != '-' || string(arg) == "--" {`},
	{builtin, "if optind-1 != r.optState.argidx {\n\t\t\tr.setVarString", "{\nr.setVarString"},
	after(builtin, "case opt == ':' && diagnostics:", `r.setVarString(varName, "?")`),
}

const readFromDescriptor = `case "-u":
	fd, _ := fp.optValue()
	defer func(in stdinFile) { r.stdin = in }(r.stdin)
	if !r.readFrom(fd) { return failf(1, "%s: %s: invalid file descriptor\n", name, fd) }`

const refuseReturn = `if strings.Contains(str, "\r") { return 0, fmt.Errorf("%q: arithmetic syntax error", str) }
	str = strings.TrimSpace(str)`

var expansions = []edit{
	{environ, "slices.Sorted(maps.Keys(v.Map))", "InHashOrder(maps.Keys(v.Map))"},
	// Some quotes and tildes mean to bash what they do not to the parser.
	after(runner, "scriptStmts(ctx context.Context, stmts []*syntax.Stmt) {", "mendWords(stmts)"),
	after(param, "paramExpResolved(pe *syntax.ParamExp, p param, quoted bool) (string, error) {", `if err := e.refuseBytes(pe, p); err != nil { return "", err }`),
	// A carriage return after a number is an error, as when it comes from a file of Windows.
	{arith, "(str, token string) (int, error) {\n\tstr = strings.TrimSpace(str)", "(str, token string) (int, error) {\n" + refuseReturn},
	// Two separators that are not white space have an empty field between them.
	before(expand, "splitAdd := func(val string) bool {", "afterBlank := false"),
	{expand, "if !flush() {\n\t\t\t\t\treturn false", `blank := r == ' ' || r == '\t' || r == '\n'
		if !blank && !afterBlank && len(curField) == 0 { curField = append(curField, fieldPart{quote: quoteSingle}) }
		afterBlank = blank && (afterBlank || len(curField) > 0)
		if !flush() { return false`},
	// The quotes in ${x:+"a b"} hold, although the whole has none.
	before(expand, "if elems, ok := e.unquotedElemFields(wp, p); ok {", `if quoted, ok, err := e.quotedOperand(wp, &p); err != nil {
			return nil, err
		} else if ok {
			for j, field := range quoted {
				if j > 0 && !flush() { return nil, errTooManyFields }
				curField = append(curField, fieldPart{quote: quoteDouble, val: field})
			}
			continue
		}`),
	after(expand, "type expander struct {", "operation *syntax.BinaryArithm"),
	{arith, "n, err := e.arithmExpr(expr)", "n, err := e.arithmWithin(expr)"},
	{arith, "return e.arithmValue(str)\n\tcase *syntax.ParenArithm:", "return e.operand(expr, str)\ncase *syntax.ParenArithm:"},
	{param, "quoted, err := syntax.Quote(str, syntax.LangBash)", "quoted, err := quoteAlways(str)"},
	{param, "return syntax.Quote(str, syntax.LangBash)\n\tcase \"E\":", "return quoteAlways(str)\n\tcase \"E\":"},
	// In ${x/…/…}, an & that is not quoted stands for the match.
	{param, "e.literal(repl.With)", "e.replacement(repl.With)"},
	{param, "+ with + elem", "+ withMatch(with, elem[loc[0]:loc[1]]) + elem"},
	{param, "(elem, func(string) string {", "(elem, func(match string) string {\nwith := withMatch(with, match)"},
	// The shortest suffix is sought in the last line of a text too.
	{param, `".*(" + expr`, `"(?s).*(" + expr`},
	// Extended patterns work in ${x#…}, in ${x/…} and with no other wildcard, and !(…) leaves hidden files out.
	{param, "removePattern(elem, arg, suffix, small)", "e.remove(elem, arg, suffix, small)"},
	{param, "compilePattern(orig, anchor)", "compilePattern(orig, anchor, e.patternMode())"},
	{expand, "anchor byte) *regexp.Regexp {\n\texpr, err := pattern.Regexp(pat, 0)", "anchor byte, mode ...pattern.Mode) *regexp.Regexp {\nexpr, err := pattern.Regexp(pat, append(mode, 0)[0])"},
	{expand, "pattern.HasMeta(escaped, 0)", "pattern.HasMeta(escaped, 0) || e.isExtended(escaped)"},
	{expand, "!pattern.HasMeta(part, 0)", "!pattern.HasMeta(part, 0) && !e.isExtended(part)"},
	after(expand, "matcher, err := internal.ExtendedPatternMatcher(part, mode)", "matcher = e.withoutHidden(part, matcher)"),
}

// after and before add a statement to a library.
func after(file, place, statement string) edit {
	return edit{file, place, place + "\n" + statement + "\n"}
}

func before(file, place, statement string) edit { return edit{file, place, statement + "\n" + place} }

// instead gives a library's function the name libraryName, so that an added one can take its place.
func instead(file, receiver, name string) edit {
	return edit{file, "func " + receiver + name + "(", "func " + receiver + "library" + strings.ToUpper(name[:1]) + name[1:] + "("}
}
