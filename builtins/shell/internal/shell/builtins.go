package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// ownBuiltin goes before the name of a builtin that we run, so that the
// interpreter takes it for a program.
const ownBuiltin = "deerflow-builtin"

// replaced picks the builtins that lack something that scripts use, or that don't know our files.
func replaced(args []string) bool {
	switch args[0] {
	case "echo", "printf", "cd", "type", "hash":
		return true
	case "test", "[":
		return nonInteger(args[1:]) != nil
	case "command":
		return len(args) > 1 && (args[1] == "-v" || replaced(args[1:]))
	case "builtin":
		return len(args) > 1 && replaced(args[1:])
	}
	return false
}

// builtin runs a replacement. That may ask for one of the interpreter's own
// builtins to follow, which is the way to change the shell's state.
func (s *shell) builtin(p *proc.Proc, name string, args []string) error {
	if name == "builtin" || name == "command" && args[0] != "-v" {
		return s.builtin(p, args[0], args[1:])
	}
	hc := interp.HandlerCtx(p.Ctx)
	var then []string
	p.Name, p.Args = "bash: "+name, args
	status := p.Run(func(p *proc.Proc) {
		switch name {
		case "cd":
			then = cd(p)
		case "test", "[":
			p.Fatalf(2, "%s: integer expression expected", *nonInteger(args))
		case "command", "type", "hash":
			s.describe(p, name)
		case "printf":
			then = s.printf(p)
		default:
			s.commands[name](p)
		}
	})
	if status == proc.BrokenPipe { // which ends the shell that wrote
		return interp.Exit(status)
	}
	if then != nil {
		if err := hc.Builtin(p.Ctx, then); err != nil {
			return err
		}
	}
	return exitStatus(status)
}

var comparisons = []string{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}

// nonInteger finds an operand of test, such as 1.5, that the interpreter would take for 0.
func nonInteger(args []string) *string {
	for i := 1; i+1 < len(args); i++ {
		if !slices.Contains(comparisons, args[i]) || args[i+1] == "]" || args[i+1] == "=" {
			continue
		}
		for _, operand := range []string{args[i-1], args[i+1]} {
			if _, err := strconv.ParseInt(strings.Trim(operand, " \t\n"), 10, 64); err != nil {
				return &operand
			}
		}
	}
	return nil
}

// withoutSignals leaves out of a trap command the signals, which never come.
func withoutSignals(args []string) []string {
	if len(args) > 1 && args[1] == "--" {
		args = slices.Delete(slices.Clone(args), 1, 2)
	}
	if len(args) < 3 {
		return args
	}
	events := slices.DeleteFunc(slices.Clone(args[2:]), func(event string) bool {
		return slices.Contains([]string{"HUP", "INT", "QUIT", "TERM", "PIPE", "1", "2", "3", "13", "15"}, strings.TrimPrefix(event, "SIG"))
	})
	if i := slices.Index(events, "0"); i >= 0 {
		events[i] = "EXIT"
	}
	if len(events) == 0 {
		return []string{":"}
	}
	return slices.Concat(args[:2], events)
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func variable(p *proc.Proc, name string) string {
	if array, _, _ := strings.Cut(name, "["); !syntax.ValidName(array) {
		p.Fatalf(1, "`%s': not a valid identifier", name)
	}
	return name
}

func cd(p *proc.Proc) []string {
	args := p.Options("+L P").Operands(0, 1)
	if len(args) == 1 && args[0] != "-" {
		if interp.HandlerCtx(p.Ctx).Env.Get("CDPATH").Str != "" {
			p.Unsupported("CDPATH")
		} else if info, err := p.Stat(args[0]); err != nil {
			p.Fatalf(1, "%s: %s", args[0], proc.Reason(err))
		} else if !info.IsDir() {
			p.Fatalf(1, "%s: Not a directory", args[0])
		}
	}
	return append([]string{"cd"}, args...)
}

func (s *shell) printf(p *proc.Proc) []string {
	if len(p.Args) < 2 || p.Args[0] != "-v" {
		s.commands["printf"](p)
		return nil
	}
	var text strings.Builder
	child := p.Child(append([]string{"printf"}, p.Args[2:]...)...)
	child.Stdout = &text
	p.Status = child.Start()
	return []string{"eval", variable(p, p.Args[1]) + "=" + quote(text.String())}
}

// describe answers for our commands, and leaves other names to the interpreter.
func (s *shell) describe(p *proc.Proc, builtin string) {
	o := p.Options("v t p P")
	ask := []string{builtin}
	if option := o.Last("v", "t", "p", "P"); option != "" {
		ask = append(ask, "-"+option)
	}
	for _, name := range o.Args {
		switch ours := s.program(name) != nil && !interp.IsBuiltin(name); {
		case builtin == "hash" && !ours:
			p.Failf(1, "%s: not found", name)
		case builtin == "hash":
		case o.Has("v") && syntax.IsKeyword(name):
			p.Print(name, "\n")
		case !ours:
			p.Flush()
			if interp.HandlerCtx(p.Ctx).Builtin(p.Ctx, append(ask, name)) != nil {
				p.Status = 1
			}
		case o.Has("t"):
			p.Print("file\n")
		case o.Has("v", "p", "P"):
			p.Print("/usr/bin/", name, "\n")
		default:
			p.Print(name, " is /usr/bin/", name, "\n")
		}
	}
}
