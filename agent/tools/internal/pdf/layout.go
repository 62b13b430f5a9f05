package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// layOut writes phrases where they stand on the page, so that a table keeps its rows and columns
// in whatever order it was drawn. Text in other directions comes after that of the main one.
func layOut(phrases []phrase, labels []label) string {
	var directions [5][]phrase // the last has the slanted text
	var glyphs [4]int
	for _, p := range phrases {
		if p.isSlanted {
			directions[4] = append(directions[4], p)
		} else {
			directions[p.turns] = append(directions[p.turns], p)
			glyphs[p.turns] += len(p.glyphs)
		}
	}
	main := turns(slices.Index(glyphs[:], slices.Max(glyphs[:])))
	flows := flowsOf(directions[main])
	for _, l := range labels {
		place(flows, l.moved(main.upright), l.text)
	}
	for t := range turns(4) {
		if t != main {
			flows = append(flows, directions[t])
		}
	}
	var blocks []string
	for _, flow := range flows {
		if len(flow) > 0 {
			blocks = append(blocks, grid(flow))
		}
	}
	for _, p := range directions[4] {
		blocks = append(blocks, p.text)
	}
	return strings.Join(blocks, "\n\n")
}

// flowsOf gives a page that has columns of prose as one flow for each, and any other page as one
// flow. A new column starts where the drawing goes back up the page.
func flowsOf(phrases []phrase) [][]phrase {
	const minLines, minGlyphs = 6, 20
	isNextLine := func(a, b phrase) bool {
		drop := (a.baseline - b.baseline) / a.size
		return drop > 0.5 && drop < 3 && math.Abs(a.left-b.left) < 3*a.size
	}
	var columns []box
	for _, lines := range stretches(phrases, isNextLine) {
		glyphs, column := 0, box{lines[0].left, lines[len(lines)-1].baseline, lines[0].right, lines[0].baseline}
		for _, line := range lines {
			glyphs, column.right = glyphs+len(line.glyphs), max(column.right, line.right)
		}
		if len(lines) < minLines || glyphs < minGlyphs*len(lines) {
			continue
		}
		isBeside := func(other box) bool {
			return other.bottom < column.top && column.bottom < other.top && (other.right < column.left || column.right < other.left)
		}
		if slices.ContainsFunc(columns, isBeside) {
			return stretches(phrases, func(a, b phrase) bool { return b.baseline-a.baseline < (minLines-2)*a.size })
		}
		columns = append(columns, column)
	}
	return [][]phrase{phrases}
}

// place adds a label on the line of the nearest text that is level with it, or on a line of its own.
func place(flows [][]phrase, at box, text string) {
	const size = 10
	label := phrase{setting: setting{baseline: at.centre().y - size/3, size: size}, left: at.left, right: at.right, text: text}
	home, nearest := 0, math.Inf(1)
	for i, flow := range flows {
		for _, p := range flow {
			middle := p.baseline + p.size/3
			distance := max(p.left-at.right, at.left-p.right, 0) + 10*math.Abs(middle-at.centre().y)
			if len(p.glyphs) > 0 && at.bottom <= middle && middle <= at.top && distance < nearest {
				home, nearest, label.setting = i, distance, p.setting
			}
		}
	}
	flows[home] = append(flows[home], label)
}

// cell is a phrase on a grid of characters.
type cell struct {
	phrase
	line, column int
}

// grid writes phrases as lines. Those that start at one place on the page start in one column.
func grid(phrases []phrase) string {
	lines := linesOf(phrases)
	var cells []*cell
	var sizes []float64
	for _, line := range lines {
		for i := range line {
			cells, sizes = append(cells, &line[i]), append(sizes, line[i].size)
		}
	}
	slices.SortStableFunc(cells, func(a, b *cell) int { return cmp.Compare(a.left, b.left) })
	slices.Sort(sizes)

	// A character is about half an em wide. Where text needs more room than that gives it, all
	// that lies further right moves too.
	const maxColumns, between = 300, 2
	margin := cells[0].left
	unit := max(sizes[len(sizes)/2]/2, (cells[len(cells)-1].left-margin)/maxColumns)
	ends, shift := make([]int, len(lines)), 0
	for _, aligned := range stretches(cells, func(a, b *cell) bool { return b.left-a.left < 0.1 }) {
		own := min(max(int(math.Round((aligned[0].left-margin)/unit)), 0), maxColumns)
		for _, c := range aligned {
			shift = min(max(shift, ends[c.line]-own), maxColumns)
		}
		for _, c := range aligned {
			c.column = max(own+shift, ends[c.line])
			ends[c.line] = c.column + displayWidth(c.text) + between
		}
	}

	var text strings.Builder
	for i, line := range lines {
		if i > 0 {
			text.WriteByte('\n')
			if above := lines[i-1][0]; above.baseline-line[0].baseline > 2.2*max(above.size, line[0].size) {
				text.WriteByte('\n')
			}
		}
		column := 0
		for _, c := range line {
			text.WriteString(strings.Repeat(" ", max(c.column-column, 0)) + c.text)
			column = c.column + displayWidth(c.text)
		}
	}
	return text.String()
}

// linesOf sorts phrases from the top down, and from left to right.
func linesOf(phrases []phrase) (lines [][]cell) {
	slices.SortStableFunc(phrases, func(a, b phrase) int { return cmp.Compare(b.baseline, a.baseline) })
	var first phrase
	for i, p := range phrases {
		if i == 0 || first.baseline-p.baseline > 0.45*min(first.size, p.size) {
			lines, first = append(lines, nil), p
		}
		last := len(lines) - 1
		lines[last] = append(lines[last], cell{phrase: p, line: last})
	}
	for _, line := range lines {
		slices.SortStableFunc(line, func(a, b cell) int { return cmp.Compare(a.left, b.left) })
	}
	return lines
}

// displayWidth counts a Chinese character twice, as a terminal does.
func displayWidth(text string) (columns int) {
	for _, char := range text {
		if kind := width.LookupRune(char).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns += 2
		} else if !unicode.Is(unicode.Mn, char) {
			columns++
		}
	}
	return columns
}
