package commands

import (
	"cmp"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

func cat(p *proc.Proc) {
	o := p.Options("n|number b|number-nonblank s|squeeze-blank A|show-all E|show-ends T|show-tabs v|show-nonprinting e u")
	number, blanks, atStart := 0, 0, true
	plain, squeeze, numberAll, numberFull := !o.Has("n", "b", "s", "A", "E", "T", "v", "e"), o.Has("s"), o.Has("n") && !o.Has("b"), o.Has("b")
	for name, r := range p.Each(o.Files()) {
		if out, ok := p.Stdout.(*os.File); ok && out.Name() == p.Abs(name) {
			if info, err := out.Stat(); err == nil && info.Size() > 0 {
				p.Failf(1, "%s: input file is output file", name)
				continue
			}
		}
		if plain {
			copyAll(p.Checked(p.Stdout), r)
			continue
		}
		for record := range proc.Records(r, '\n') {
			line, ended := strings.CutSuffix(record, "\n")
			blanks = pick(line == "" && atStart, blanks+1, 0)
			if squeeze && blanks > 1 {
				continue
			}
			if atStart && (numberAll || numberFull && line != "") {
				number++
				p.Printf("%6d\t", number)
			}
			if o.Has("A", "v", "e") {
				line = visible(line)
			}
			if o.Has("A", "T") {
				line = strings.ReplaceAll(line, "\t", "^I")
			}
			p.Print(line, pick(ended, pick(o.Has("A", "E", "e"), "$\n", "\n"), ""))
			atStart = ended
		}
	}
}

// visible writes control characters, but for tabs, and bytes beyond ASCII as cat -v does.
func visible(text string) string {
	var out []byte
	for _, b := range []byte(text) {
		high := b >= 0x80
		if high {
			out, b = append(out, "M-"...), b&0x7f
		}
		if b < ' ' && (high || b != '\t') || b == 0x7f {
			out, b = append(out, '^'), b^0x40
		}
		out = append(out, b)
	}
	return string(out)
}

var oldCount = regexp.MustCompile(`^[-+]\d+$`)

// ends runs head or tail: part gets the count's sign, and whether that is of bytes.
func ends(p *proc.Proc, part func(r io.Reader, sign string, n int, ofBytes bool)) {
	p.Args = slices.Clone(p.Args)
	for i, arg := range p.Args { // as in "head -5"
		if oldCount.MatchString(arg) && (i == 0 || arg[0] == '-' && !strings.HasPrefix(p.Args[i-1], "-")) {
			p.Args[i] = "-n" + strings.TrimPrefix(arg, "-")
		}
	}
	o := p.Options("n|lines= c|bytes= q|quiet|silent v|verbose")
	unit := cmp.Or(o.Last("n", "c"), "n")
	count := o.Get(unit, "10")
	digits := strings.TrimLeft(count, "+-")
	n := scaled(p, digits, pick(unit == "n", "lines", "bytes"))
	gap := ""
	for name, r := range p.Inputs(o.Files(), 1, "cannot open '%s' for reading: %s") {
		if o.Has("v") || len(o.Args) > 1 && !o.Has("q") {
			p.Print(gap, "==> ", pick(name == "-", "standard input", name), " <==\n")
			gap = "\n"
		}
		part(r, count[:len(count)-len(digits)], n, unit == "c")
	}
}

// scaled reads a count such as 10K.
func scaled(p *proc.Proc, text, unit string) int {
	number := strings.TrimRight(text, "kKMGB")
	scale := map[string]int{"": 1, "k": 1 << 10, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "kB": 1e3, "KB": 1e3, "MB": 1e6, "GB": 1e9}[text[len(number):]]
	n, err := strconv.ParseUint(number, 10, 32)
	if err != nil || scale == 0 {
		p.Fatalf(1, "invalid number of %s: '%s'", unit, text)
	}
	return int(n) * scale
}

// lastOf gives the last n lines or bytes, and passes on those before them.
func lastOf(r io.Reader, n int, ofBytes bool, earlier func(string)) []string {
	var kept []string
	size := 0
	weight := func(piece string) int { return pick(ofBytes, len(piece), 1) }
	for line := range proc.Records(r, '\n') {
		kept, size = append(kept, line), size+weight(line)
		for len(kept) > 0 && size-weight(kept[0]) >= n {
			earlier(kept[0])
			kept, size = kept[1:], size-weight(kept[0])
		}
	}
	if size > n {
		earlier(kept[0][:size-n])
		kept[0] = kept[0][size-n:]
	}
	return kept
}

func head(p *proc.Proc) {
	ends(p, func(r io.Reader, sign string, n int, ofBytes bool) {
		switch {
		case sign == "-":
			lastOf(r, n, ofBytes, func(text string) { p.Print(text) })
		case ofBytes:
			copyAll(p.Out(), io.LimitReader(r, int64(n)))
		case n > 0:
			buffered := proc.Buffered(r)
			for line := "\n"; n > 0 && line != ""; n-- {
				line, _ = buffered.ReadString('\n')
				p.Print(line)
			}
			proc.Unread(r, buffered.Buffered())
		}
	})
}

func tail(p *proc.Proc) {
	ends(p, func(r io.Reader, sign string, n int, ofBytes bool) {
		if sign != "+" {
			p.Print(lastOf(r, n, ofBytes, func(string) {})...)
			return
		}
		buffered := proc.Buffered(r)
		for err := error(nil); n > 1 && err == nil; n-- {
			if ofBytes {
				_, err = buffered.ReadByte()
			} else {
				_, err = buffered.ReadString('\n')
			}
		}
		copyAll(p.Out(), buffered)
	})
}

func tac(p *proc.Proc) {
	for _, r := range p.Each(p.Options("").Files()) {
		lines := slices.Collect(proc.Records(r, '\n'))
		slices.Reverse(lines)
		p.Print(lines...)
	}
}

func rev(p *proc.Proc) {
	for _, r := range p.Each(p.Options("").Files()) {
		for record := range proc.Records(r, '\n') {
			line := strings.TrimSuffix(record, "\n")
			chars := strings.Split(line, "")
			slices.Reverse(chars)
			p.Print(append(chars, record[len(line):])...)
		}
	}
}

func nl(p *proc.Proc) {
	o := p.Options("b|body-numbering= w|number-width= s|number-separator= v|starting-line-number= n|number-format=")
	style, width, separator, number := o.Get("b", "t"), o.Count("w", 6), o.Get("s", "\t"), o.Count("v", 1)
	format := map[string]string{"rn": "%*d", "ln": "%-*d", "rz": "%0*d"}[o.Get("n", "rn")]
	if style != "t" && style != "a" || format == "" {
		p.Unsupported("that style of numbering")
	}
	for _, r := range p.Each(o.Files()) {
		for line := range proc.Lines(r) {
			if line == "" && style == "t" {
				p.Printf("%*s\n", width+len(separator), "")
				continue
			}
			p.Printf(format+"%s%s\n", width, number, separator, line)
			number++
		}
	}
}

func tee(p *proc.Proc) {
	o := p.Options("a|append")
	outputs := []io.Writer{p.Checked(p.Stdout)}
	for _, name := range o.Args {
		file, err := p.Create(name, o.Has("a"))
		if err != nil {
			p.Failf(1, "%s: %s", name, proc.Reason(err))
			continue
		}
		defer file.Close()
		outputs = append(outputs, p.Checked(file))
	}
	for _, r := range p.Each([]string{"-"}) {
		copyAll(io.MultiWriter(outputs...), r)
	}
}
