package commands

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/guest/shell/internal/proc"
)

func shuf(p *proc.Proc) {
	o := p.Options("n|head-count= e|echo")
	lines := o.Args
	if !o.Has("e") {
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
