package commands

import (
	"io"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

func split(p *proc.Proc) {
	o := p.Options("l|lines= b|bytes= d|numeric-suffixes a|suffix-length= additional-suffix=")
	o.Operands(0, 2)
	size, prefix := o.Count("l", 1000), append(o.Files()[1:], "x")[0]
	if o.Has("b") {
		size = scaled(p, o.Get("b", ""), "bytes")
	}
	if size == 0 {
		p.Fatalf(1, "invalid size: '0'")
	}
	digits := pick(o.Has("d"), "0123456789", "abcdefghijklmnopqrstuvwxyz")
	for _, r := range p.Each(o.Files()[:1]) {
		for n, in := 0, proc.Buffered(r); ; n++ {
			if _, err := in.Peek(1); err != nil {
				return
			}
			suffix, rest := "", n
			for range min(o.Count("a", 2), 255) {
				suffix, rest = string(digits[rest%len(digits)])+suffix, rest/len(digits)
			}
			if rest > 0 || !o.Has("a") && suffix[0] == digits[len(digits)-1] { // where GNU's makes them longer
				p.Fatalf(1, "output file suffixes exhausted; give a greater length with -a")
			}
			var lines strings.Builder
			for i, line := 0, "\n"; !o.Has("b") && i < size && line != ""; i++ {
				line, _ = in.ReadString('\n')
				lines.WriteString(line)
			}
			name := prefix + suffix + o.Get("additional-suffix", "")
			if err := writeFile(p, name, pick[io.Reader](o.Has("b"), io.LimitReader(in, int64(size)), strings.NewReader(lines.String()))); err != nil {
				p.Fatalf(1, "%s: %s", name, proc.Reason(err))
			}
		}
	}
}
