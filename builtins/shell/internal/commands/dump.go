package commands

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// window gives the part of the input that the options for an offset and a length choose.
func window(p *proc.Proc, o *proc.Options, skip, length string) (data []byte, start int) {
	count := func(option string, otherwise int64) int64 {
		n, err := strconv.ParseInt(o.Get(option, fmt.Sprint(otherwise)), 0, 64)
		if err != nil || n < 0 {
			p.Unsupported("the count '%s'", o.Get(option, ""))
		}
		return n
	}
	o.Operands(0, 1)
	for _, r := range p.Each(o.Files()) {
		skipped, _ := io.CopyN(io.Discard, r, count(skip, 0)) // A fault would have exited.
		return []byte(proc.Text(io.LimitReader(r, count(length, math.MaxInt64)))), int(skipped)
	}
	p.Exit(1)
	return nil, 0
}

func printable(data []byte) []byte {
	shown := bytes.Clone(data)
	for i, b := range shown {
		shown[i] = pick(b < ' ' || b > '~', '.', b)
	}
	return shown
}

func xxd(p *proc.Proc) {
	p.Args = slices.Clone(p.Args)
	if i := slices.IndexFunc(p.Args, func(arg string) bool { return arg == "-ps" || arg == "-plain" }); i >= 0 {
		p.Args[i] = "-p"
	}
	o := p.Options("p r u c= g= l= s=")
	if len(o.Operands(0, 2)) == 2 {
		defer redirect(p, o.Args[1])()
		o.Args = o.Args[:1]
	}
	data, start := window(p, o, "s", "l")
	if o.Has("r") {
		undump(p, string(data), o.Has("p"))
		return
	}
	perLine, group := o.Count("c", pick(o.Has("p"), 30, 16)), o.Count("g", 2)
	if !o.Has("p") && (perLine == 0 || perLine > 256) {
		p.Fatalf(1, "invalid number of columns (max. 256).")
	}
	perLine = pick(perLine == 0, max(1, len(data)), perLine)
	group, format := pick(group == 0, perLine, min(group, perLine)), pick(o.Has("u"), "%X", "%x")
	for line := range slices.Chunk(data, perLine) {
		if o.Has("p") {
			p.Printf(format+"\n", line)
			continue
		}
		var digits []byte
		for part := range slices.Chunk(line, group) {
			digits = fmt.Appendf(digits, format+" ", part)
		}
		p.Printf("%08x: %-*s %s\n", start, 2*perLine+(perLine+group-1)/group, digits, printable(line))
		start += perLine
	}
}

// undump reverses xxd. Each line of a dump that is not plain must start where the last one ended.
func undump(p *proc.Proc, dump string, plain bool) {
	lines, written := strings.Split(dump, "\n"), 0
	for _, line := range pick(plain, []string{strings.ReplaceAll(dump, "0x", "")}, lines) {
		if address, rest, _ := strings.Cut(line, ": "); !plain && line != "" {
			if at, err := strconv.ParseInt(address, 16, 64); err != nil || int(at) != written {
				p.Unsupported("a dump with a gap, at '%.20s',", line)
			}
			line, _, _ = strings.Cut(rest, "  ")
		}
		data, err := hex.DecodeString(strings.Join(strings.Fields(line), ""))
		p.Print(string(data))
		if err != nil {
			p.Fatalf(1, "the input is not pairs of hexadecimal digits")
		}
		written += len(data)
	}
}

func hexdump(p *proc.Proc) {
	o := p.Options("C|canonical v|no-squeezing n|length= s|skip=")
	if !o.Has("C") {
		p.Unsupported("hexdump without -C")
	}
	data, start := window(p, o, "s", "n")
	dumpLines(p, o, data, func(at int, line []byte) {
		p.Printf("%08x  %-23s  %-23s  |%s|\n", start+at, fmt.Sprintf("% x", line[:min(8, len(line))]), fmt.Sprintf("% x", line[min(8, len(line)):]), printable(line))
	})
	if start+len(data) > 0 {
		p.Printf("%08x\n", start+len(data))
	}
}

// dumpLines shows each 16 bytes. Without -v, a star stands for lines that repeat the last.
func dumpLines(p *proc.Proc, o *proc.Options, data []byte, show func(at int, line []byte)) {
	const perLine = 16
	for at, repeats := 0, 0; at < len(data); at += perLine {
		line := data[at:min(at+perLine, len(data))]
		if at > 0 && bytes.Equal(line, data[at-perLine:at]) && !o.Has("v") {
			repeats++
			p.Print(pick(repeats == 1, "*\n", ""))
			continue
		}
		repeats = 0
		show(at, line)
	}
}

// od shows single bytes, as characters or as numbers.
func od(p *proc.Proc) {
	o := p.Options("c t|format= A|address-radix= N|read-bytes= j|skip-bytes= v|output-duplicates")
	formats := slices.Concat(pick(o.Has("c"), []string{"c"}, nil), o.All("t"))
	if len(formats) != 1 || !slices.Contains([]string{"c", "x1", "u1"}, formats[0]) {
		p.Unsupported("a format other than one of -c, -tx1 and -tu1")
	}
	address, known := map[string]string{"o": "%07o", "d": "%07d", "x": "%06x", "n": ""}[o.Get("A", "o")]
	if !known {
		p.Fatalf(1, "invalid output address radix '%s'", o.Get("A", ""))
	}
	data, start := window(p, o, "j", "N")
	dumpLines(p, o, data, func(at int, line []byte) {
		if address != "" {
			p.Printf(address, start+at)
		}
		for _, b := range line {
			p.Print(showByte(b, formats[0]))
		}
		p.Print("\n")
	})
	if address != "" {
		p.Printf(address+"\n", start+len(data))
	}
}

func showByte(b byte, format string) string {
	switch escape := strings.IndexByte("\x00\a\b\t\n\v\f\r", b); {
	case format == "x1":
		return fmt.Sprintf(" %02x", b)
	case format == "u1":
		return fmt.Sprintf("%4d", b)
	case escape >= 0:
		return `  \` + "0abtnvfr"[escape:][:1]
	case b < ' ' || b > '~':
		return fmt.Sprintf(" %03o", b)
	}
	return fmt.Sprintf("%4c", b)
}

func stringsCommand(p *proc.Proc) {
	o := p.Options("a|all n|bytes=")
	least := max(1, o.Count("n", 4))
	for _, r := range p.Each(o.Files()) {
		for line := range proc.Lines(r) {
			for run := range strings.FieldsFuncSeq(line, func(char rune) bool { return char != '\t' && (char < ' ' || char > '~') }) {
				if len(run) >= least {
					p.Print(run, "\n")
				}
			}
		}
	}
}
