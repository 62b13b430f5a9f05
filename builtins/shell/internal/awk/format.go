package awk

import (
	"bufio"
	"math"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
)

func (m *machine) print(out *bufio.Writer, values []value) {
	if len(values) == 0 {
		_, _ = out.WriteString(m.field(0).s)
	}
	for i, v := range values {
		if i > 0 {
			_, _ = out.WriteString(m.text(*m.ofs))
		}
		_, _ = out.WriteString(m.formatted(v, m.ofmt))
	}
	_, _ = out.WriteString(m.text(*m.ors))
}

// sprintf takes the format, then its arguments.
func (m *machine) sprintf(args []value) string {
	next := func() (v value) {
		if len(args) == 0 {
			m.fatalf("not enough arguments to satisfy format string")
		}
		v, args = args[0], args[1:]
		return v
	}
	var out strings.Builder
	for format := m.text(next()); ; {
		before, after, found := strings.Cut(format, "%")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		var d cformat.Directive
		switch d, format = cformat.Cut(after, func() int { return next().int() }); {
		case d.Verb == '%':
			out.WriteByte('%')
		case d.Verb == 's' && d.Precision >= 0:
			out.WriteString(d.Pad(m.substring(m.text(next()), 1, d.Precision), 0))
		case d.Verb == 's':
			out.WriteString(d.Pad(m.text(next()), 0))
		case d.Verb == 'c':
			v := next()
			if _, numeric := v.numeric(); numeric {
				v.s = string(rune(v.int()))
			}
			out.WriteString(d.Pad(m.substring(v.s, 1, 1), 0))
		case d.IsInt() || d.IsFloat():
			out.WriteString(m.formatNumber(d, next().number()))
		default: // as in "100%\n"
			out.WriteString("%" + after[:len(after)-len(format)])
		}
	}
}

func (m *machine) formatNumber(d cformat.Directive, n float64) string {
	switch {
	case d.IsInt() && math.Abs(n) < math.MaxInt64:
		return d.Int(int64(n))
	case d.IsInt():
		d.Verb, d.Precision = 'f', 0
	case !d.IsFloat():
		m.fatalf("CONVFMT and OFMT need a directive for a number")
	}
	return d.Float(n)
}
