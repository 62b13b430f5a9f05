package commands

import (
	"io"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

func sortCommand(p *proc.Proc) {
	o := p.Options("r|reverse n|numeric-sort g|general-numeric-sort h|human-numeric-sort V|version-sort f|ignore-case " +
		"b|ignore-leading-blanks u|unique s|stable k|key= t|field-separator= o|output= z|zero-terminated c|check C " +
		"M|month-sort d|dictionary-order S|buffer-size= T|temporary-directory= parallel=")
	keys, separator, end := sortKeys(p, o), o.Get("t", ""), pick(o.Has("z"), "\x00", "\n")
	if len(separator) > 1 {
		p.Fatalf(2, "multi-character tab '%s'", separator)
	}
	var lines []string
	for _, r := range p.Inputs(o.Files(), 2, "cannot read: %s: %s") {
		proc.Split{Delimiter: end[0]}.Each(r, func(line string) bool {
			if len(lines) == cap(lines) {
				lines = slices.Grow(lines, 3*len(lines))
			}
			lines = append(lines, line)
			return true
		})
	}
	if p.Status != 0 {
		return
	}
	var columns sortColumns
	for _, key := range keys {
		columns = append(columns, key.column(lines, separator))
	}
	unique := o.Has("u")
	if !o.Has("s", "u") && (len(keys) > 1 || keys[0] != sortKey{field: 1, char: 1}) {
		columns = append(columns, sortColumn{lines, o.Has("r")}) // the last resort
	}
	if o.Has("c", "C") {
		for i := uint64(1); i < uint64(len(lines)); i++ {
			if order := columns.compare(i-1, i); order > 0 || unique && order == 0 {
				p.Stderr = pick(o.Has("C"), io.Discard, p.Stderr)
				p.Fatalf(1, "%s:%d: disorder: %s", o.Files()[0], i+1, lines[i])
			}
		}
		return
	}
	if o.Has("o") {
		defer redirect(p, o.Get("o", ""))()
	}
	order := columns.order()
	for at, i := range order {
		if !unique || at == 0 || columns.compare(i, order[at-1]) != 0 {
			p.Print(lines[i], end)
		}
	}
}

// sortColumn has one text for each line.
type sortColumn struct {
	texts    []string
	reversed bool
}

// sortColumns order lines by the first, and those that tie by the next.
type sortColumns []sortColumn

func (columns sortColumns) compare(a, b uint64) int {
	for _, c := range columns {
		if order := strings.Compare(c.texts[a], c.texts[b]); order != 0 {
			return pick(c.reversed, -order, order)
		}
	}
	return 0
}

// order gives the lines' indices in order, and those of equal ones as they came. In WebAssembly a call
// for each comparison is most of a sort's time. So it sorts numbers, each of which has four bytes of a
// text, their count and its index. Those that tie are then sorted by their next four, or their next column.
func (columns sortColumns) order() []uint64 {
	const step, indexBits, indexMask = 4, 29, 1<<29 - 1
	type tie struct {
		order         []uint64
		column, depth int
	}
	order := make([]uint64, len(columns[0].texts))
	for i := range order {
		order[i] = uint64(i)
	}
	for ties := []tie{{order: order}}; len(ties) > 0; {
		t := ties[len(ties)-1]
		ties = ties[:len(ties)-1]
		texts, flip := columns[t.column].texts, pick(columns[t.column].reversed, ^uint64(indexMask), 0)
		for at, entry := range t.order {
			rest := texts[entry&indexMask][t.depth:]
			count := min(len(rest), step)
			entry = entry&indexMask | uint64(count)<<indexBits
			for i := range count {
				entry |= uint64(rest[i]) << (56 - 8*i)
			}
			t.order[at] = entry ^ flip
		}
		slices.Sort(t.order)
		for start, end := 0, 1; start < len(t.order); start, end = end, end+1 {
			head := t.order[start] >> indexBits
			for end < len(t.order) && t.order[end]>>indexBits == head {
				end++
			}
			switch {
			case end-start == 1:
			case (head^flip>>indexBits)&7 == step:
				ties = append(ties, tie{t.order[start:end], t.column, t.depth + step})
			case t.column+1 < len(columns):
				ties = append(ties, tie{t.order[start:end], t.column + 1, 0})
			}
		}
	}
	for at := range order {
		order[at] &= indexMask
	}
	return order
}

// redirect sends standard output, to which nothing has been written yet, to a file.
func redirect(p *proc.Proc, name string) (finish func()) {
	file, err := p.Create(name, false)
	if err != nil {
		p.Fatalf(2, "%s: %s", name, proc.Reason(err))
	}
	p.Stdout = file
	return func() {
		defer file.Close()
		p.Flush()
	}
}
