package commands

import (
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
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
			p.Print(cell)
			if i < len(widths)-1 {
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
		if unicode.In(char, unicode.Mn, unicode.Me, unicode.Cf) {
			continue
		}
		kind := width.LookupRune(char).Kind()
		n += pick(kind == width.EastAsianWide || kind == width.EastAsianFullwidth, 2, 1)
	}
	return n
}

// advance gives the column after a byte. GNU's fold and expand count bytes, not characters.
func advance(column int, b byte, tab int) int {
	switch b {
	case '\t':
		return column + tab - column%tab
	case '\b':
		return max(0, column-1)
	}
	return column + 1
}

func fold(p *proc.Proc) {
	if len(p.Args) > 0 && contextCount.MatchString(p.Args[0]) {
		p.Args = slices.Concat([]string{"-w", p.Args[0][1:]}, p.Args[1:])
	}
	o := p.Options("w|width= s|spaces b|bytes")
	most, atSpaces, inBytes := o.Count("w", 80), o.Has("s"), o.Has("b")
	if most == 0 {
		p.Fatalf(1, "invalid number of columns: ‘0’")
	}
	for _, r := range p.Each(o.Files()) {
		for line := range proc.Records(r, '\n') {
			for i, column := 0, 0; i < len(line) && line[i] != '\n'; i++ {
				column = pick(inBytes, column+1, pick(line[i] == '\r', 0, advance(column, line[i], 8)))
				if column <= most || i == 0 {
					continue
				} else if blank := strings.LastIndexAny(line[:i], " \t"); atSpaces && blank >= 0 {
					i = blank + 1
				}
				p.Print(line[:i], "\n")
				line, i, column = line[i:], -1, 0
			}
			p.Print(line)
		}
	}
}

func expand(p *proc.Proc) {
	o := p.Options("t|tabs= i|initial")
	tab, initial := o.Count("t", 8), o.Has("i")
	if tab == 0 || tab > 1<<16 {
		p.Fatalf(1, "the size of a tab must be from 1 to 65536")
	}
	for _, r := range p.Each(o.Files()) {
		for line := range proc.Records(r, '\n') {
			end := pick(initial, len(line)-len(strings.TrimLeft(line, " \t")), len(line))
			for i, column := 0, 0; i < end; i++ {
				next := advance(column, line[i], tab)
				p.Print(pick(line[i] == '\t', strings.Repeat(" ", max(0, next-column)), line[i:i+1]))
				column = next
			}
			p.Print(line[end:])
		}
	}
}

func tree(p *proc.Proc) {
	o := p.Options("a d L= I= dirsfirst noreport")
	ignored := anyGlob(p, strings.Split(strings.Join(o.All("I"), "|"), "|"))
	dirs, files := 0, 0
	var list func(dir, indent string, depth int) int
	list = func(dir, indent string, depth int) (shown int) {
		entries, _ := p.ReadDir(dir) // It was there just now.
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
			return strings.HasPrefix(e.Name(), ".") && !o.Has("a") || !e.IsDir() && o.Has("d") || ignored(e.Name())
		})
		if o.Has("dirsfirst") {
			slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return pick(b.IsDir(), 1, 0) - pick(a.IsDir(), 1, 0) })
		}
		for i, e := range entries {
			last := i == len(entries)-1
			p.Print(indent, pick(last, "└── ", "├── "), e.Name(), "\n")
			if !e.IsDir() {
				files++
				continue
			}
			dirs++
			if depth > 1 {
				list(proc.Join(dir, e.Name()), indent+pick(last, "    ", "│\u00a0\u00a0 "), depth-1)
			}
		}
		return len(entries)
	}
	for _, root := range pick(len(o.Args) == 0, []string{"."}, o.Args) {
		if !p.IsDir(root) {
			p.Fatalf(2, "%s is not a folder", root)
		}
		p.Print(root, "\n")
		shown := list(root, "", o.Count("L", math.MaxInt))
		dirs += min(1, shown)
	}
	if !o.Has("noreport") {
		p.Printf("\n%d director%s", dirs, pick(dirs == 1, "y", "ies"))
		p.Print(pick(o.Has("d"), "", fmt.Sprintf(", %d file%s", files, pick(files == 1, "", "s"))), "\n")
	}
}
