// Package jq puts jq's command line around gojq, whose own is tied to the
// process's streams and folder.
package jq

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/guest/shell/internal/proc"
)

// additions are builtins of jq that gojq lacks. Its objects are always in the order of their keys.
const additions = `def keys_unsorted: keys; def leaf_paths: paths(scalars); `

// Main is the jq command.
func Main(p *proc.Proc) {
	named := namedArguments(p)
	o := p.Options("r|raw-output j|join-output c|compact-output n|null-input s|slurp R|raw-input e|exit-status " +
		"S|sort-keys M|monochrome-output f|from-file= tab indent= args")
	program := "."
	if o.Has("f") {
		program = p.ReadFile(o.Get("f", ""), 2)
	} else if len(o.Args) > 0 {
		program, o.Args = o.Args[0], o.Args[1:]
	}
	positional := []any{}
	for ; o.Has("args") && len(o.Args) > 0; o.Args = o.Args[1:] {
		positional = append(positional, o.Args[0])
	}
	variables := map[string]any{"$ARGS": map[string]any{"named": named, "positional": positional}}
	for name, v := range named {
		variables["$"+name] = v
	}
	in := &inputs{p: p, names: o.Files(), raw: o.Has("R"), slurp: o.Has("s")}
	defer in.close()
	f := newFilter(p, o, program, variables, in)
	if o.Has("n") {
		f.run(nil)
	}
	for more := !o.Has("n"); more; {
		var v any
		if v, more = in.Next(); more {
			f.run(v)
		}
	}
	if p.Status == 0 && o.Has("e") {
		p.Status = f.verdict
	}
}

// namedArguments takes out of p.Args the options that have two values.
func namedArguments(p *proc.Proc) map[string]any {
	named := map[string]any{}
	var others []string
	for rest := p.Args; len(rest) > 0; rest = rest[1:] {
		option := rest[0]
		if !slices.Contains([]string{"--arg", "--argjson", "--slurpfile", "--rawfile"}, option) {
			others = append(others, option)
			continue
		} else if len(rest) < 3 {
			p.Fatalf(2, "%s takes a name and a value", option)
		}
		name, text := rest[1], rest[2]
		switch rest = rest[2:]; option {
		case "--arg":
			named[name] = text
		case "--rawfile":
			named[name] = p.ReadFile(text, 2)
		case "--slurpfile":
			named[name], _ = (&inputs{p: p, names: []string{text}, slurp: true}).Next()
		default:
			var v any
			if !json.Valid([]byte(text)) || newDecoder(strings.NewReader(text)).Decode(&v) != nil {
				p.Fatalf(2, "invalid JSON text passed to --argjson %s", name)
			}
			named[name] = v
		}
	}
	p.Args = others
	return named
}

// filter is a compiled program, and how to write what it gives.
type filter struct {
	*proc.Proc
	code        *gojq.Code
	values      []any
	raw         bool
	indent, end string
	verdict     int // the status for -e
}

func newFilter(p *proc.Proc, o *proc.Options, program string, variables map[string]any, in *inputs) *filter {
	f := &filter{Proc: p, raw: o.Has("r", "j"), indent: strings.Repeat(" ", min(7, o.Count("indent", 2))), end: "\n", verdict: 4}
	if o.Has("c") {
		f.indent = ""
	} else if o.Has("tab") {
		f.indent = "\t"
	}
	if o.Has("j") {
		f.end = ""
	}
	names := slices.Sorted(maps.Keys(variables))
	for _, name := range names {
		f.values = append(f.values, variables[name])
	}
	logging := func(name, format string) gojq.CompilerOption {
		return gojq.WithFunction(name, 0, 0, func(v any, _ []any) any {
			fmt.Fprintf(p.Stderr, format, encode(v))
			return v
		})
	}
	query, err := gojq.Parse(additions + program)
	if err == nil {
		f.code, err = gojq.Compile(query, gojq.WithVariables(names), gojq.WithEnvironLoader(p.Env), gojq.WithInputIter(in),
			logging("debug", "[\"DEBUG:\",%s]\n"), logging("stderr", "%s"),
			gojq.WithFunction("input_filename", 0, 0, func(any, []any) any { return in.name }))
	}
	if err != nil {
		p.Fatalf(3, "error: %v", err)
	}
	return f
}

func encode(v any) []byte {
	text, _ := gojq.Marshal(v) // It never fails.
	return text
}

func (f *filter) run(input any) {
	results := f.code.RunWithContext(f.Ctx, input, f.values...)
	for v, more := results.Next(); more; v, more = results.Next() {
		if err, failed := v.(error); failed {
			f.report(err)
			return
		}
		f.print(v)
	}
}

func (f *filter) report(err error) {
	f.Check()
	halt, halted := errors.AsType[*gojq.HaltError](err)
	if !halted {
		f.Failf(5, "error: %s", strings.TrimPrefix(err.Error(), "error: "))
		return
	}
	f.Flush()
	if text, isText := halt.Value().(string); isText {
		fmt.Fprint(f.Stderr, text)
	} else if halt.Value() != nil {
		fmt.Fprintf(f.Stderr, "%s\n", encode(halt.Value()))
	}
	f.Exit(halt.ExitCode())
}

func (f *filter) print(v any) {
	if f.verdict = 0; v == nil || v == false {
		f.verdict = 1
	}
	if text, isText := v.(string); isText && f.raw {
		f.Print(text, f.end)
		return
	}
	text := encode(v)
	if f.indent != "" {
		var indented bytes.Buffer
		if err := json.Indent(&indented, text, "", f.indent); err != nil {
			f.Fatalf(5, "error: %v", err)
		}
		text = indented.Bytes()
	}
	_, _ = f.Out().Write(text)
	f.Print(f.end)
}
