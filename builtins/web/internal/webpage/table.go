package webpage

import (
	"errors"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
)

const (
	// maxFilling bounds the cells of a page's tables together with the bytes that spans add to them.
	maxFilling = 4 << 20
	// maxRepeated is the length of the longest value that is repeated in the cells that it spans.
	maxRepeated = 200
)

var errTables = errors.New("the page's tables span too many cells to be written out")

// tables writes a page's tables. The converter's own plugin gives up on one with a list or a
// line break in a cell, whose values then run together, and puts no bound on spans.
type tables struct{ room int }

type cell struct {
	text             string
	heading          bool
	top, left        int
	bottom, rightEnd int // both exclusive
}

func childrenNamed(n *html.Node, names ...string) []*html.Node {
	return slices.DeleteFunc(dom.AllChildElements(n), func(child *html.Node) bool { return !is(child, names...) })
}

func rowGroups(table *html.Node) []*html.Node { return childrenNamed(table, "thead", "tbody", "tfoot") }

// isLayout reports whether a table only arranges a page: it says so, or it has no headers and
// either one row or whole sections in its cells.
func isLayout(table *html.Node) bool {
	if role := attribute(table, "role"); role == "presentation" || role == "none" {
		return true
	}
	rows := 0
	for _, group := range rowGroups(table) {
		for _, row := range childrenNamed(group, "tr") {
			rows++
			if len(childrenNamed(row, "th")) > 0 {
				return false
			}
		}
	}
	return rows < 2 || first(table, "table", "h1", "h2") != nil
}

// flatten makes a table's cells follow each other as paragraphs.
func flatten(n *html.Node) {
	if !is(n, "td", "th", "caption") {
		for _, part := range childrenNamed(n, "caption", "thead", "tbody", "tfoot", "tr", "td", "th") {
			flatten(part)
		}
	}
	rename(n, "div")
}

func (t *tables) render(ctx converter.Context, w converter.Writer, table *html.Node) converter.RenderStatus {
	cells, height, width := t.place(ctx, table)
	grid := t.fill(cells, height, width)
	var text strings.Builder
	for _, caption := range childrenNamed(table, "caption") {
		text.WriteString(rendered(ctx, caption) + "\n\n")
	}
	// Markdown's first row is a header, so a table that has none gets an empty one.
	if len(grid) > 0 && !slices.ContainsFunc(cells, func(c cell) bool { return c.top == 0 && c.heading && c.rightEnd >= width }) {
		grid = slices.Insert(grid, 0, make([]string, width))
	}
	for i, row := range grid {
		text.WriteString("| " + strings.Join(row, " | ") + " |\n")
		if i == 0 {
			text.WriteString(strings.Repeat("|---", width) + "|\n")
		}
	}
	_, _ = w.WriteString("\n\n" + text.String() + "\n") // it writes to memory
	return converter.RenderSuccess
}

// place finds where each cell lies. The width ends with the last column in which one starts,
// since colspan="100" is a common way to say "all".
func (t *tables) place(ctx converter.Context, table *html.Node) (cells []cell, height, width int) {
	var takenUntil []int // by column, the row at which the spans from above end
	for _, group := range rowGroups(table) {
		rows := childrenNamed(group, "tr")
		end := height + len(rows)
		for _, row := range rows {
			column := 0
			for _, n := range childrenNamed(row, "td", "th") {
				for ; column < len(takenUntil) && takenUntil[column] > height; column++ {
					t.room--
				}
				if t.room < 0 || column > t.room {
					t.room = -1
					return nil, 0, 0
				}
				c := cell{oneLine(rendered(ctx, n)), is(n, "th") || is(group, "thead"), height, column, end, column + min(max(integer(n, "colspan", 1), 1), 1000)}
				if span := integer(n, "rowspan", 1); span != 0 { // 0 is the rest of the group
					c.bottom = min(height+max(span, 1), end)
				}
				if c.bottom > height+1 {
					takenUntil = append(takenUntil, make([]int, max(0, c.rightEnd-len(takenUntil)))...)
					for i := c.left; i < c.rightEnd; i++ {
						takenUntil[i] = c.bottom
						t.room--
					}
				}
				cells, width, column = append(cells, c), max(width, column+1), c.rightEnd
			}
			height++
		}
	}
	return cells, height, width
}

// fill repeats a value in the rows that it spans, and a header in its columns too, so that each
// row can be read alone. A value that is repeated along a row would look like several.
func (t *tables) fill(cells []cell, height, width int) [][]string {
	t.room -= height * width
	if t.room < 0 || width == 0 {
		return nil
	}
	grid := slices.Collect(slices.Chunk(make([]string, height*width), width))
	for _, c := range cells {
		for y := c.top; y < c.bottom; y++ {
			for x := c.left; x < min(c.rightEnd, width); x++ {
				text := c.text
				switch long := len(text) > maxRepeated; {
				case text == "":
				case x > c.left && (long || !c.heading):
					text = "[merged left]"
				case y > c.top && long:
					text = "[merged above]"
				}
				grid[y][x] = text
				if x > c.left || y > c.top {
					t.room -= len(text) + 1
				}
				if t.room < 0 {
					return nil
				}
			}
		}
	}
	return grid
}

func oneLine(text string) string {
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(text, codeNewline, "\n")) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "<br>"), "|", `\|`)
}
