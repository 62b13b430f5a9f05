package commands

import (
	"math"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

func uniq(p *proc.Proc) {
	o := p.Options("c|count d|repeated D u|unique i|ignore-case f|skip-fields= s|skip-chars= w|check-chars=")
	if len(o.Operands(0, 2)) == 2 {
		defer redirect(p, o.Args[1])()
	}
	fields, chars, width, fold := o.Count("f", 0), o.Count("s", 0), o.Count("w", math.MaxInt), o.Has("i")
	keyOf := func(line string) string {
		if fields > 0 {
			_, end := fieldSpan(line, "", fields)
			line = line[end:]
		}
		line = line[min(chars, len(line)):]
		if fold {
			line = upperASCII(line)
		}
		return line[:min(width, len(line))]
	}
	var first, key string
	count, all, counted, noSingles, noRepeats := 0, o.Has("D"), o.Has("c"), o.Has("d", "D"), o.Has("u", "D")
	finish := func() {
		if count == 1 && !noSingles || count > 1 && !noRepeats {
			if counted {
				p.Printf("%7d ", count)
			}
			p.Print(first, "\n")
		}
	}
	for _, r := range p.Each(o.Files()[:1]) {
		for line := range proc.Lines(r) {
			if next := keyOf(line); count == 0 || next != key {
				finish()
				first, key, count = line, next, 0
			} else if all {
				p.Print(pick(count == 1, first+"\n", ""), line, "\n")
			}
			count++
		}
	}
	finish()
}
