package commands

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/guest/shell/internal/proc"
)

// column lays out a table, as util-linux's does with -t.
func column(p *proc.Proc) {
	o := p.Options("t|table s|separator= o|output-separator=")
	if !o.Has("t") {
		p.Unsupported("column without -t")
	}
	var rows [][]string
	var widths []int
	for _, r := range p.Each(o.Files()) {
		for line := range proc.Lines(r) {
			cells := strings.Fields(line)
			if len(cells) == 0 {
				continue
			} else if o.Has("s") {
				cells = splitAny(line, o.Get("s", ""))
			}
			widths = append(widths, make([]int, max(0, len(cells)-len(widths)))...)
			for i, cell := range cells {
				widths[i] = max(widths[i], columnsOf(cell))
			}
			rows = append(rows, cells)
		}
	}
	gap := o.Get("o", "  ")
	for _, cells := range rows {
		for i, cell := range append(cells, make([]string, len(widths)-len(cells))...) {
			if p.Print(cell); i < len(widths)-1 {
				p.Print(strings.Repeat(" ", widths[i]-columnsOf(cell)), gap)
			}
		}
		p.Print("\n")
	}
}

// splitAny cuts a line at each of the separators, and keeps empty fields.
func splitAny(line, separators string) (fields []string) {
	for {
		i := strings.IndexAny(line, separators)
		if i < 0 {
			return append(fields, line)
		}
		_, size := utf8.DecodeRuneInString(line[i:])
		fields, line = append(fields, line[:i]), line[i+size:]
	}
}

// columnsOf is how wide a text is on a terminal.
func columnsOf(text string) (n int) {
	for _, char := range text {
		kind := width.LookupRune(char).Kind()
		n += pick(kind == width.EastAsianWide || kind == width.EastAsianFullwidth, 2, 1)
	}
	return n
}

// od shows single bytes, as characters or in hexadecimal.
func od(p *proc.Proc) {
	o := p.Options("c t|format= A|address-radix= N|read-bytes= v|output-duplicates")
	formats := slices.Concat(pick(o.Has("c"), []string{"c"}, nil), o.All("t"))
	if len(formats) != 1 || formats[0] != "c" && formats[0] != "x1" {
		p.Unsupported("a format other than one of -c and -tx1")
	}
	address, known := map[string]string{"o": "%07o", "d": "%07d", "x": "%06x", "n": ""}[o.Get("A", "o")]
	if !known {
		p.Fatalf(1, "invalid output address radix '%s'", o.Get("A", ""))
	}
	o.Operands(0, 1)
	data := p.ReadFile(o.Files()[0], 1)
	data = data[:min(len(data), o.Count("N", math.MaxInt))]
	const perLine = 16
	for at, repeats := 0, 0; at < len(data); at += perLine {
		line := data[at:min(at+perLine, len(data))]
		if at > 0 && line == data[at-perLine:at] && !o.Has("v") {
			repeats++
			p.Print(pick(repeats == 1, "*\n", ""))
			continue
		}
		if repeats = 0; address != "" {
			p.Printf(address, at)
		}
		for _, b := range []byte(line) {
			p.Print(showByte(b, formats[0]))
		}
		p.Print("\n")
	}
	if address != "" {
		p.Printf(address+"\n", len(data))
	}
}

func showByte(b byte, format string) string {
	switch escape := strings.IndexByte("\x00\a\b\t\n\v\f\r", b); {
	case format == "x1":
		return fmt.Sprintf(" %02x", b)
	case escape >= 0:
		return `  \` + "0abtnvfr"[escape:][:1]
	case b < ' ' || b > '~':
		return fmt.Sprintf(" %03o", b)
	}
	return fmt.Sprintf("%4c", b)
}
