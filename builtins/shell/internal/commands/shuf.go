package commands

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

func shuf(p *proc.Proc) {
	o := p.Options("n|head-count= e|echo i|input-range=")
	lines := o.Args
	if o.Has("i") {
		shufRange(p, o)
		return
	} else if !o.Has("e") {
		o.Operands(0, 1)
		lines = nil
		for _, r := range p.Each(o.Files()) {
			lines = slices.Collect(proc.Lines(r))
		}
	}
	for _, i := range rand.Perm(len(lines))[:min(len(lines), o.Count("n", math.MaxInt))] {
		p.Print(lines[i], "\n")
	}
}

// shufRange keeps only the numbers that it has moved, so a few from a vast range cost little.
func shufRange(p *proc.Proc, o *proc.Options) {
	low, high, _ := strings.Cut(o.Get("i", ""), "-")
	first, last := scaled(p, low, "the range"), scaled(p, high, "the range")
	moved := map[int]int{}
	for i := range min(last-first+1, o.Count("n", math.MaxInt)) {
		j := i + rand.IntN(last-first+1-i)
		p.Print(strconv.Itoa(first+j+moved[j]), "\n")
		moved[j] = i + moved[i] - j
	}
}
