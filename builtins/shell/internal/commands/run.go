package commands

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// xargs runs one command at a time, whatever -P allows.
func xargs(p *proc.Proc) {
	o := p.Options("+0|null d|delimiter= I= n|max-args= L|max-lines= r|no-run-if-empty t|verbose P|max-procs=")
	argv := pick(len(o.Args) == 0, []string{"echo"}, o.Args)
	run := func(argv []string) {
		if o.Has("t") {
			fmt.Fprintln(p.Stderr, strings.Join(argv, " "))
		}
		child := p.Child(argv...)
		child.Stdin = nil
		switch status := child.Start(); status {
		case 0:
		case 126, 127:
			p.Exit(status)
		case 255:
			p.Fatalf(124, "%s: exited with status 255; aborting", argv[0])
		case proc.BrokenPipe:
			p.Fatalf(125, "%s: terminated by signal 13", argv[0])
		default:
			p.Status = 123
		}
		p.Check()
	}
	items := xargsItems(p, o)
	if o.Has("I") {
		for _, item := range items {
			run(substituted(argv, o.Get("I", ""), item[0]))
		}
		return
	}
	if len(items) == 0 && !o.Has("r") {
		run(argv)
	}
	for batch := range slices.Chunk(items, max(1, o.Count(o.Last("n", "L"), math.MaxInt32))) {
		run(slices.Concat(argv, slices.Concat(batch...)))
	}
}

// xargsItems gives what -n or -L counts: single arguments, or those of each line.
func xargsItems(p *proc.Proc, o *proc.Options) (items [][]string) {
	input := strings.NewReader(p.ReadFile("-", 1))
	if o.Has("0", "d") {
		delimiter := cformat.Unescape(o.Get("d", "\x00"))
		if len(delimiter) != 1 {
			p.Fatalf(1, "the delimiter must be a single character")
		}
		for item := range proc.Records(input, delimiter[0]) {
			items = append(items, []string{strings.TrimSuffix(item, delimiter)})
		}
		return items
	}
	for line := range proc.Lines(input) {
		words := quotedWords(p, strings.TrimLeft(line, " \t"), pick(o.Has("I"), "", " \t"))
		if o.Last("n", "L") == "L" && len(words) > 0 {
			items = append(items, words)
		} else {
			items = slices.AppendSeq(items, slices.Chunk(words, 1))
		}
	}
	return items
}

func quotedWords(p *proc.Proc, line, separators string) (words []string) {
	for ; line != ""; line = strings.TrimLeft(line, separators) {
		var word strings.Builder
		for line != "" && !strings.Contains(separators, line[:1]) {
			part, closed := line[:1], true
			line = line[1:]
			if part == `\` && line != "" {
				part, line = line[:1], line[1:]
			} else if part == `"` || part == "'" {
				part, line, closed = strings.Cut(line, part)
			}
			word.WriteString(part)
			if !closed {
				p.Fatalf(1, "unmatched quote; by default quotes are special to xargs unless you use the -0 option")
			}
		}
		words = append(words, word.String())
	}
	return words
}

func env(p *proc.Proc) {
	o := p.Options("+i|ignore-environment u|unset=")
	pairs, argv := pick(o.Has("i"), nil, slices.Clone(p.Env())), o.Args
	unset := func(name string) {
		pairs = slices.DeleteFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
	}
	for _, name := range o.All("u") {
		unset(name)
	}
	for ; len(argv) > 0 && strings.Contains(argv[0], "="); argv = argv[1:] {
		name, _, _ := strings.Cut(argv[0], "=")
		unset(name)
		pairs = append(pairs, argv[0])
	}
	child := p.Child(pick(len(argv) == 0, []string{"printenv"}, argv)...)
	child.Env = func() []string { return pairs }
	p.Status = child.Start()
}

func printenv(p *proc.Proc) {
	names, pairs := p.Options("").Args, p.Env()
	for _, pair := range pick(len(names) == 0, pairs, nil) {
		p.Print(pair, "\n")
	}
	for _, name := range names {
		if slices.ContainsFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, name+"=") }) {
			p.Print(p.Getenv(name), "\n")
		} else {
			p.Status = 1
		}
	}
}

func interval(p *proc.Proc, text string) time.Duration {
	n, unit := cformat.Number(text)
	scale := map[string]float64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[unit]
	if unit == text || scale == 0 || n < 0 {
		p.Fatalf(1, "invalid time interval ‘%s’", text)
	}
	const year = 365 * 86400
	return time.Duration(min(n*scale, year) * float64(time.Second))
}

func sleep(p *proc.Proc) {
	for _, arg := range p.Options("").Operands(1, -1) {
		select {
		case <-time.After(interval(p, arg)):
		case <-p.Ctx.Done():
			p.Exit(proc.Terminated)
		}
	}
}

func timeout(p *proc.Proc) {
	args := p.Options("+").Operands(2, -1)
	ctx, cancel := context.WithTimeout(p.Ctx, cmp.Or(interval(p, args[0]), 24*time.Hour))
	defer cancel()
	child := p.Child(args[1:]...)
	child.Ctx = proc.Yielding(ctx)
	done := make(chan int, 1)
	go func() { done <- child.Start() }() // It may be waiting on a pipe, where nothing can interrupt it.
	select {
	case p.Status = <-done:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		p.Status = 124
	}
}
