package skills

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// alwaysAllowed only read, or only talk to the user. Without them a skill couldn't be followed.
var alwaysAllowed = []string{"read_file", "tool_search", "ask_clarification", "present_files", "write_todos"}

// foreignNames are what skills written for other agents call our tools.
var foreignNames = map[string]string{
	"Bash": "bash", "Read": "read_file", "Write": "write_file", "Edit": "str_replace", "MultiEdit": "str_replace",
	"LS": "ls", "Glob": "glob", "Grep": "grep", "WebFetch": "web_fetch", "WebSearch": "web_search", "Task": "task",
}

var scoped = regexp.MustCompile(`^(?:Bash|bash)\((.+)\)$`)

// allowance is what some entries of allowed-tools permit.
type allowance struct {
	tools []string
	// commands are the patterns of entries such as Bash(git:*).
	commands []string
}

// allow adds an entry. One with a scope that we can't enforce matches no tool.
func (a *allowance) allow(entry string) {
	if match := scoped.FindStringSubmatch(entry); match != nil {
		a.commands = append(a.commands, match[1])
	} else if namespace, name, ok := strings.Cut(entry, "/"); ok {
		a.tools = append(a.tools, bundle.ToolName(namespace, name))
	} else if name, ok := strings.CutPrefix(entry, "mcp__"); ok {
		a.tools = append(a.tools, strings.Replace(name, "__", "_", 1))
	} else if name, ok := foreignNames[entry]; ok {
		a.tools = append(a.tools, name)
	} else {
		a.tools = append(a.tools, entry)
	}
}

// whole reports whether any call of the tool is allowed.
func (a *allowance) whole(tool string) bool {
	return slices.Contains(alwaysAllowed, tool) || slices.Contains(a.tools, tool)
}

// some reports whether there is a call of the tool that is allowed.
func (a *allowance) some(tool string) bool {
	return a.whole(tool) || tool == "bash" && a.commands != nil
}

// runs reports whether every command in script fits a pattern. A script that writes to a file by
// redirection, sets a variable or defines a function could do anything, and so fits none.
func (a *allowance) runs(script string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) == 0 {
		return false
	}
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.CmdSubst,
			*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.ParamExp:
			if n.Exp != nil || n.Index != nil || n.Slice != nil || n.Excl { // these can assign, or evaluate text
				return false
			}
		case *syntax.Redirect:
			if !harmless(n) {
				return false
			}
		case *syntax.CallExpr:
			if !slices.ContainsFunc(a.commands, func(pattern string) bool { return fits(n.Args, pattern) }) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func harmless(r *syntax.Redirect) bool {
	target := r.Word.Lit()
	return slices.Contains([]syntax.RedirOperator{syntax.RdrIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc}, r.Op) ||
		target == "/dev/null" || r.Op == syntax.DplOut && (target == "1" || target == "2")
}

// fits matches a command against plain words, which may end in ":*" or "*" for any further ones.
func fits(command []*syntax.Word, pattern string) bool {
	start, open := strings.CutSuffix(pattern, "*")
	if open {
		start = strings.TrimSuffix(start, ":")
	}
	words := strings.Fields(start)
	if open {
		command = command[:min(len(command), len(words))]
	}
	return slices.EqualFunc(command, words, func(got *syntax.Word, want string) bool { return got.Lit() == want })
}
