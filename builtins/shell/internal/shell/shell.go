// Package shell runs a command line on mvdan.cc/sh, with our commands for
// programs and package proc for files.
package shell

import (
	"context"
	"errors"
	"io"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire/transcript"
)

// shell is what all the interpreters of one command line share.
type shell struct {
	system   proc.System
	commands map[string]proc.Command
	stop     func(error)
}

// Run gives the exit status of a command line. It calls stop, which must end ctx,
// if there are too many processes. It does not wait for background jobs.
func Run(ctx context.Context, line string, env []string, commands map[string]proc.Command, output io.Writer, stop func(error)) int {
	s := &shell{commands: commands, stop: stop}
	s.system.Find = s.find
	p := &proc.Proc{
		System: &s.system, Ctx: proc.Yielding(ctx), Name: "bash", Dir: "/mnt/user-data/workspace",
		Env: func() []string { return env }, Stdout: output, Stderr: output,
	}
	return p.Run(func(p *proc.Proc) { s.interpret(p, script{text: line, name: "bash"}, nil) })
}

// depthKey is for how many shells are waiting on this one.
type depthKey struct{}

// script has a name for $0, and a path if it is from a file.
type script struct{ text, name, path string }

// interpret runs a script in a new interpreter. params are as for "set".
func (s *shell) interpret(p *proc.Proc, script script, params []string) {
	depth, _ := p.Ctx.Value(depthKey{}).(int)
	if depth > transcript.MaxProcesses {
		s.stop(transcript.ErrProcesses)
		p.Check()
	}
	env := p.Env()
	file, err := parse(script.text, script.name, env)
	if err != nil {
		p.Fatalf(2, "%v", err)
	}
	runner, err := interp.New(
		func(r *interp.Runner) error { // interp.Dir would look at the disk
			r.Dir = p.Dir
			return nil
		},
		interp.Env(&environment{Environ: expand.ListEnviron(env...), script: script.path, started: time.Now()}),
		interp.Params(params...), interp.StdIO(p.In(), p.Stdout, p.Stderr),
		interp.CallHandler(s.call), interp.OpenHandler(s.open), interp.StatHandler(s.stat),
		interp.ReadDirHandler2(s.readDir), interp.AccessHandler(s.access), interp.ProcSubstHandler(s.substitute),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return s.exec }),
	)
	if err == nil {
		err = runner.Run(context.WithValue(p.Ctx, depthKey{}, depth+1), file)
	}
	if status, ok := errors.AsType[interp.ExitStatus](err); ok {
		p.Status = int(status)
		return
	}
	p.Check()
	if err != nil {
		p.Failf(1, "%v", err)
	}
}

// process gives the place in which the interpreter called a handler.
func (s *shell) process(ctx context.Context) *proc.Proc {
	hc := interp.HandlerCtx(ctx)
	return &proc.Proc{
		System: &s.system, Ctx: ctx, Dir: hc.Dir, Stdin: hc.Stdin, Stdout: hc.Stdout, Stderr: hc.Stderr,
		Env: func() []string { return exported(hc.Env) },
	}
}

func exported(env expand.Environ) (pairs []string) {
	latest := maps.Collect(env.Each) // which gives a variable once for each scope that has it
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		if v := latest[name]; v.Exported && v.IsSet() && v.Kind == expand.String {
			pairs = append(pairs, name+"="+v.Str)
		}
	}
	return pairs
}

// call sees every simple command first, and diverts the builtins that we replace.
func (s *shell) call(_ context.Context, args []string) ([]string, error) {
	if runtime.NumGoroutine() > transcript.MaxProcesses {
		s.stop(transcript.ErrProcesses)
		return nil, transcript.ErrProcesses
	}
	if args[0] == "trap" {
		return withoutSignals(args), nil
	} else if args[0] == "pwd" { // With no links, -P changes nothing.
		return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-P" }), nil
	} else if replaced(args) {
		return append([]string{ownBuiltin}, args...), nil
	}
	return args, nil
}

func (s *shell) exec(ctx context.Context, args []string) error {
	p := s.process(ctx)
	if args[0] == ownBuiltin {
		return s.builtin(p, args[1], args[2:])
	}
	p.Name, p.Args = args[0], args[1:]
	return exitStatus(p.Start())
}

func exitStatus(status int) error {
	if uint8(status) == 0 {
		return nil
	}
	return interp.ExitStatus(status)
}

// program gives the command that a name, or its usual path, stands for.
func (s *shell) program(name string) proc.Command {
	if dir := path.Dir(name); dir == "/bin" || dir == "/usr/bin" || dir == "/usr/local/bin" {
		name = path.Base(name)
	}
	switch name {
	case "bash", "sh":
		return s.bash
	case "which":
		return s.which
	case "test", "[":
		return func(p *proc.Proc) {
			s.interpret(p, script{text: name + ` "$@"`, name: name}, append([]string{"--"}, p.Args...))
		}
	}
	return s.commands[name]
}

func (s *shell) find(name string) proc.Command {
	if command := s.program(name); command != nil {
		return command
	}
	return func(p *proc.Proc) {
		p.Name = "bash"
		if !strings.Contains(name, "/") {
			p.Fatalf(127, "%s: command not found (this sandbox has only the commands in the tool's description)", name)
		}
		text := p.ReadFile(name, 127)
		first, _, _ := strings.Cut(text, "\n")
		if options, ok := pythonOptions(first); ok {
			p.Exit(p.Child(slices.Concat([]string{"python3"}, options, []string{name}, p.Args)...).Start())
		}
		if strings.HasPrefix(first, "#!") && !slices.ContainsFunc(strings.Fields(first[2:]), isShell) || strings.Contains(first, "\x00") {
			p.Fatalf(126, "%s: cannot execute: this sandbox runs only shell and Python scripts", name)
		}
		var options []string
		if fields := strings.Fields(first); strings.HasPrefix(first, "#!") && strings.HasPrefix(fields[len(fields)-1], "-") {
			options = fields[len(fields)-1:]
		}
		s.interpret(p, script{text, name, name}, slices.Concat(options, []string{"--"}, p.Args))
	}
}

// pythonOptions gives what follows Python's name in a script's first line, if that asks for Python 3.
func pythonOptions(first string) ([]string, bool) {
	line, isShebang := strings.CutPrefix(strings.TrimPrefix(first, "\uFEFF"), "#!")
	fields := strings.Fields(line)
	i := slices.IndexFunc(fields, func(field string) bool {
		name := path.Base(field)
		return name == "python" || strings.HasPrefix(name, "python3")
	})
	return fields[i+1:], isShebang && i >= 0
}

func isShell(program string) bool { return path.Base(program) == "bash" || path.Base(program) == "sh" }

func (s *shell) bash(p *proc.Proc) {
	o := p.Options("+c s e E u x n l o=")
	var params []string
	for _, letter := range []string{"e", "E", "u", "x", "n"} {
		if o.Has(letter) {
			params = append(params, "-"+letter)
		}
	}
	for _, name := range o.All("o") {
		params = append(params, "-o", name)
	}
	params = append(params, "--")
	switch {
	case o.Has("c") && len(o.Operands(1, -1)) == 1:
		s.interpret(p, script{text: o.Args[0], name: "bash"}, params)
	case o.Has("c"):
		s.interpret(p, script{text: o.Args[0], name: o.Args[1]}, append(params, o.Args[2:]...))
	case o.Has("s") || len(o.Args) == 0:
		s.interpret(p, script{text: p.ReadFile("-", 127), name: "bash"}, append(params, o.Args...))
	default:
		s.interpret(p, script{p.ReadFile(o.Args[0], 127), o.Args[0], o.Args[0]}, append(params, o.Args[1:]...))
	}
}

func (s *shell) which(p *proc.Proc) {
	for _, name := range p.Options("").Args {
		if s.program(name) == nil {
			p.Status = 1
		} else {
			p.Print("/usr/bin/", path.Base(name), "\n")
		}
	}
}
