package commands

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

func yes(p *proc.Proc) {
	line := cmp.Or(strings.Join(p.Args, " "), "y") + "\n"
	for lines := strings.Repeat(line, 1+8192/len(line)); ; {
		p.Print(lines)
	}
}

func seq(p *proc.Proc) {
	// A negative number is an operand.
	for i, arg := range p.Args {
		if _, rest := cformat.Number(arg); rest == "" && strings.HasPrefix(arg, "-") {
			p.Args = slices.Insert(slices.Clone(p.Args), i, "--")
			break
		}
	}
	o := p.Options("s|separator= w|equal-width f|format=")
	args := o.Operands(1, 3)
	args = [][]string{{"1", "1", args[0]}, {args[0], "1", args[len(args)-1]}, args}[len(args)-1]
	var numbers [3]float64
	decimals := 0
	for i, arg := range args {
		var rest string
		numbers[i], rest = cformat.Number(arg)
		if rest != "" || arg == "" {
			p.Fatalf(1, "invalid floating point argument: '%s'", arg)
		}
		if strings.ContainsAny(arg, "eE") && numbers[i] != math.Trunc(numbers[i]) || math.Abs(numbers[i]) > 1<<53 {
			p.Unsupported("the number %s", arg)
		}
		if _, fraction, _ := strings.Cut(arg, "."); i < 2 {
			decimals = max(decimals, len(fraction))
		}
	}
	first, step, last := numbers[0], numbers[1], numbers[2]
	if step == 0 {
		p.Fatalf(1, "invalid Zero increment value: '%s'", args[1])
	}
	format := func(n float64) string { return strconv.FormatFloat(n, 'f', decimals, 64) }
	if decimals == 0 {
		format = func(n float64) string { return strconv.FormatInt(int64(n), 10) }
	}
	if o.Has("f") {
		before, after, _ := strings.Cut(o.Get("f", ""), "%")
		d, after := cformat.Cut(after, func() int { return 0 })
		if !d.IsFloat() || strings.Contains(after, "%") {
			p.Unsupported("the format '%s'", o.Get("f", ""))
		}
		format = func(n float64) string { return before + d.Float(n) + after }
	} else if o.Has("w") {
		format = cformat.Directive{Flags: "0", Width: max(len(format(first)), len(format(last))), Precision: decimals, Verb: 'f'}.Float
	}
	count, separator := math.Floor((last-first)/step+1e-9), o.Get("s", "\n")
	for i := 0.0; i <= count; i++ {
		p.Print(format(first+i*step), pick(i == count, "\n", separator))
	}
}
