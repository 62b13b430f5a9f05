package commands

import (
	"bufio"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

var rangeSyntax = regexp.MustCompile(`^([1-9]\d*)?(-)?([1-9]\d*)?$`)

// selection reads a list such as 1,3-5. It gives whether a position from 1 is in it, and one past which none is.
func selection(p *proc.Proc, list string, complement bool) (selected func(int) bool, last int) {
	var ranges [][2]int
	for part := range strings.SplitSeq(list, ",") {
		m := rangeSyntax.FindStringSubmatch(part)
		if m == nil || m[1]+m[3] == "" || m[3] != "" && atoi(m[3]) < atoi(m[1]) {
			p.Fatalf(1, "invalid list '%s': positions are numbered from 1", list)
		}
		to := pick(m[2] == "", atoi(m[1]), cmp.Or(atoi(m[3]), math.MaxInt))
		ranges, last = append(ranges, [2]int{atoi(m[1]), to}), max(last, to)
	}
	return func(n int) bool {
		for _, r := range ranges {
			if r[0] <= n && n <= r[1] {
				return !complement
			}
		}
		return complement
	}, pick(complement, math.MaxInt, last)
}

// cut counts bytes for -c, as GNU's does.
func cut(p *proc.Proc) {
	o := p.Options("f|fields= d|delimiter= c|characters= b|bytes= s|only-delimited complement output-delimiter=")
	mode := o.Last("f", "c", "b")
	if mode == "" {
		p.Fatalf(1, "you must specify a list of bytes, characters, or fields")
	} else if mode != "f" && o.Has("d", "s", "output-delimiter") {
		p.Unsupported("a delimiter without -f")
	}
	selected, last := selection(p, o.Get(mode, ""), o.Has("complement"))
	delimiter := cmp.Or(o.Get("d", "\t"), "\x00")
	if len(delimiter) > 1 {
		p.Fatalf(1, "the delimiter must be a single character")
	}
	joiner, onlyDelimited := o.Get("output-delimiter", delimiter), o.Has("s")
	for _, r := range p.Each(o.Files()) {
		for line := range proc.Lines(r) {
			switch {
			case mode != "f":
				for i := range min(len(line), last) {
					if selected(i + 1) {
						p.Print(line[i : i+1])
					}
				}
			case strings.IndexByte(line, delimiter[0]) >= 0:
				n, start, gap := 1, 0, ""
				for end := 0; end <= len(line) && n <= last; end++ {
					if end < len(line) && line[end] != delimiter[0] {
						continue
					}
					if selected(n) {
						p.Print(gap, line[start:end])
						gap = joiner
					}
					n, start = n+1, end+1
				}
			case onlyDelimited:
				continue
			default:
				p.Print(line)
			}
			p.Print("\n")
		}
	}
}

func paste(p *proc.Proc) {
	o := p.Options("s|serial d|delimiters=")
	delimiters := strings.Split(cmp.Or(cformat.Unescape(o.Get("d", "\t")), "\x00"), "")
	row := func(cells []string) {
		for i, cell := range cells {
			if i > 0 {
				p.Print(strings.Trim(delimiters[(i-1)%len(delimiters)], "\x00"))
			}
			p.Print(cell)
		}
		p.Print("\n")
	}
	if o.Has("s") {
		for _, r := range p.Each(o.Files()) {
			row(slices.Collect(proc.Lines(r)))
		}
		return
	}
	var columns []*bufio.Reader
	stdin := proc.Buffered(p.In())
	for _, name := range o.Files() {
		if name == "-" {
			columns = append(columns, stdin)
		} else {
			columns = append(columns, proc.Buffered(strings.NewReader(p.ReadFile(name, 1))))
		}
	}
	for cells := make([]string, len(columns)); ; row(cells) {
		more := false
		for i, column := range columns {
			line, _ := column.ReadString('\n')
			cells[i], more = strings.TrimSuffix(line, "\n"), more || line != ""
		}
		if !more {
			return
		}
	}
}

func comm(p *proc.Proc) {
	o := p.Options("1 2 3")
	var sides [2][]string
	for i, name := range o.Operands(2, 2) {
		sides[i] = slices.Collect(proc.Lines(strings.NewReader(p.ReadFile(name, 1))))
		if !slices.IsSorted(sides[i]) {
			p.Failf(1, "file %d is not in sorted order", i+1)
		}
	}
	second := pick(o.Has("1"), "", "\t")
	indents := map[string]string{"2": second, "3": second + pick(o.Has("2"), "", "\t")}
	for a, b := sides[0], sides[1]; len(a)+len(b) > 0; {
		var column, line string
		switch {
		case len(b) == 0 || len(a) > 0 && a[0] < b[0]:
			column, line, a = "1", a[0], a[1:]
		case len(a) == 0 || b[0] < a[0]:
			column, line, b = "2", b[0], b[1:]
		default:
			column, line, a, b = "3", a[0], a[1:], b[1:]
		}
		if !o.Has(column) {
			p.Print(indents[column], line, "\n")
		}
	}
}
