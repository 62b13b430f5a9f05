package commands

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// counts are in the order in which wc prints them.
type counts [5]int

var countOptions = [...]string{"l", "w", "m", "c", "L"}

func wc(p *proc.Proc) {
	o := p.Options("l|lines w|words m|chars c|bytes L|max-line-length")
	shown := []int{0, 1, 3}
	if o.Has(countOptions[:]...) {
		shown = slices.DeleteFunc([]int{0, 1, 2, 3, 4}, func(i int) bool { return !o.Has(countOptions[i]) })
	}
	width := 1
	if len(shown) > 1 || len(o.Args) > 1 {
		width = countWidth(p, o.Files())
	}
	report := func(c counts, name string) {
		for i, column := range shown {
			p.Printf("%s%*d", pick(i > 0, " ", ""), width, c[column])
		}
		p.Print(pick(len(o.Args) > 0, " "+name, ""), "\n")
	}
	var total counts
	for name, r := range p.Each(o.Files()) {
		c := count(r, slices.ContainsFunc(shown, func(i int) bool { return i != 0 && i != 3 }))
		if o.Has("m") && p.InBytes() {
			c[2] = c[3]
		}
		report(c, name)
		total = counts{total[0] + c[0], total[1] + c[1], total[2] + c[2], total[3] + c[3], max(total[4], c[4])}
	}
	if len(o.Args) > 1 {
		report(total, "total")
	}
}

// countWidth is what the files' size needs, or seven for a stream.
func countWidth(p *proc.Proc, names []string) int {
	least, size := 1, int64(0)
	for _, name := range names {
		info, err := p.Stat(name)
		if file := p.InFile(); name == "-" && file != nil {
			info, err = file.Stat()
		}
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		} else if err == nil || name == "-" {
			least = 7
		}
	}
	return max(least, len(fmt.Sprint(size)))
}

func count(r io.Reader, decode bool) (c counts) {
	if !decode {
		for buffer := make([]byte, 16<<10); ; {
			n, err := r.Read(buffer)
			c[0], c[3] = c[0]+bytes.Count(buffer[:n], []byte("\n")), c[3]+n
			if err != nil {
				return c
			}
		}
	}
	for record := range proc.Records(r, '\n') {
		line, ended := strings.CutSuffix(record, "\n")
		columns := 0
		for _, char := range line {
			if char == '\t' {
				columns += 8 - columns%8
			} else if ' ' <= char && char <= '~' {
				columns++
			} else if unicode.IsGraphic(char) {
				columns += columnsOf(string(char))
			}
		}
		c = counts{c[0] + pick(ended, 1, 0), c[1] + len(strings.Fields(line)), c[2] + utf8.RuneCountInString(strings.ToValidUTF8(record, "")), c[3] + len(record), max(c[4], columns)}
	}
	return c
}
