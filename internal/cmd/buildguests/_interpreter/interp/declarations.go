package interp

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// declareFlag gives the option of declare that means the same as one of export.
func declareFlag(builtin, flag string) string {
	if builtin == "export" && flag == "-n" {
		return "+x"
	}
	return flag
}

// declareFunction obeys export -f and declare -F, and reports whether it was one of those.
// A function is passed to a new shell as bash passes it, in the environment.
func (r *Runner) declareFunction(name, query string, modes []string) bool {
	exporting := query == "-f" && slices.Contains(modes, "-x")
	switch body := r.Funcs[name]; {
	case !exporting && query != "-F":
		return false
	case body == nil && exporting:
		r.errf("bash: export: %s: not a function\n", name)
		r.exit.code = 1
	case body == nil:
		r.exit.code = 1
	case exporting:
		vr := text("() " + printed(body))
		vr.Exported = true
		r.setVar("BASH_FUNC_"+name+"%%", vr)
	default:
		r.outf("%s\n", name)
	}
	return true
}

// listAll obeys the forms of declare with no names for which the library prints nothing.
func (r *Runner) listAll(local bool, modes []string, valType, query string) bool {
	if !local && len(modes) == 0 && valType == "" && query == "" {
		r.listVariables()
	} else if query != "-f" && query != "-F" {
		return false
	}
	for _, name := range slices.Sorted(maps.Keys(r.Funcs)) {
		if query == "-F" {
			r.outf("declare -f %s\n", name)
		} else {
			r.outf("%s()\n%s\n", name, printed(r.Funcs[name]))
		}
	}
	return true
}

func (r *Runner) listVariables() {
	for _, name := range slices.Sorted(maps.Keys(maps.Collect(r.writeEnv.Each))) {
		if vr := r.writeEnv.Get(name); !vr.IsSet() || !syntax.ValidName(name) {
			continue
		} else if vr.Kind != expand.String {
			r.outf("%s=%s\n", name, declaredValue(vr))
		} else if vr.Str == "" {
			r.outf("%s=\n", name)
		} else {
			r.outf("%s=%s\n", name, quoteBash(vr.Str))
		}
	}
}

func (r *Runner) printDeclare(name string, vr expand.Variable) {
	flags := vr.Flags()
	if kind := len(flags) - len(strings.TrimLeft(flags, "aA")); vr.Conversion == 'i' {
		flags = flags[:kind] + "i" + flags[kind:]
	} else if vr.Conversion != 0 {
		flags += string(vr.Conversion)
	} else if flags == "" {
		flags = "-"
	}
	r.outf("declare -%s %s", flags, name)
	if vr.IsSet() {
		r.out("=" + declaredValue(vr))
	}
	r.out("\n")
}

var inDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")

func doubleQuoted(value string) string {
	if strings.ContainsFunc(value, unicode.IsControl) {
		return quoteBash(value)
	}
	return `"` + inDoubleQuotes.Replace(value) + `"`
}

func declaredValue(vr expand.Variable) string {
	var elements []string
	switch vr.Kind {
	case expand.Indexed:
		for i, value := range vr.List {
			if vr.Indexes != nil {
				i = vr.Indexes[i]
			}
			elements = append(elements, "["+strconv.Itoa(i)+"]="+doubleQuoted(value))
		}
	case expand.Associative:
		for _, key := range expand.InHashOrder(maps.Keys(vr.Map)) {
			value := doubleQuoted(vr.Map[key])
			if quoteBash(key) != key {
				key = doubleQuoted(key)
			}
			elements = append(elements, "["+key+"]="+value)
		}
		elements = append(elements, "")
	default:
		return doubleQuoted(vr.Str)
	}
	return "(" + strings.Join(elements, " ") + ")"
}

// arrayFromText reads the elements in declare -a 'name=(a b)'.
func (r *Runner) arrayFromText(as *syntax.Assign, valType string) *syntax.Assign {
	if as.Value == nil || valType != "-a" && valType != "-A" {
		return as
	}
	value, expanded := r.assignWord(as.Value), *as
	expanded.Value = expandedWord(value)
	if !strings.HasPrefix(value, "(") || !strings.HasSuffix(value, ")") {
		return &expanded
	}
	if file, err := syntax.NewParser().Parse(strings.NewReader("a="+value), ""); err == nil {
		if call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr); ok {
			expanded.Value, expanded.Array = nil, call.Assigns[0].Array
		}
	}
	return &expanded
}
