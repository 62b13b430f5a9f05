package pdf

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode"
)

// Distances between glyphs are in ems, which are the size of the type.
const (
	// columnGap is more than justified text has between its words.
	columnGap = 0.9
	// wordGap is less than the narrowest space.
	wordGap = 0.1
)

// phrase is text on one line with no wide gap in it: a line of prose, or of a table's cell.
type phrase struct {
	setting
	left, right float64 // once the text is upright
	glyphs      []glyph
	text        string
}

// phrasesOf keeps the order in which the glyphs are drawn.
func phrasesOf(glyphs []glyph) (phrases []phrase) {
	start := 0
	for i := range glyphs {
		if i+1 < len(glyphs) && continues(glyphs[i], glyphs[i+1]) {
			continue
		}
		p := phrase{setting: glyphs[start].setting, left: math.Inf(1), right: math.Inf(-1), glyphs: glyphs[start : i+1]}
		for _, g := range p.glyphs {
			p.left, p.right = min(p.left, g.upright().left), max(p.right, g.upright().right)
			if g.size > p.size {
				p.setting = g.setting
			}
		}
		phrases, start = append(phrases, p), i+1
	}
	return phrases
}

// gap is the room between two glyphs, whichever is on the left.
func gap(a, b glyph) float64 {
	return max(b.upright().left-a.upright().right, a.upright().left-b.upright().right)
}

func continues(a, b glyph) bool {
	em := max(a.size, b.size)
	switch {
	case !b.afterSpace && a.setting == b.setting && gap(a, b) < 2*em && b.upright().left >= a.upright().left:
		return true // The places of a word's inner letters are estimates.
	case a.isSlanted || b.isSlanted:
		return a.isSlanted == b.isSlanted && math.Hypot(a.centre().x-b.centre().x, a.centre().y-b.centre().y) < 2*em
	case a.turns != b.turns || math.Abs(a.baseline-b.baseline) > 0.65*em:
		return false
	case isRightToLeft(a.char) && isRightToLeft(b.char):
		return gap(a, b) < columnGap*em
	case isRightToLeft(a.char) || isRightToLeft(b.char):
		// A number within such text is drawn from its far end.
		return gap(a, b) < 4*em
	}
	return gap(a, b) < columnGap*em && b.upright().left > a.upright().left-0.6*em
}

func isRightToLeft(char rune) bool {
	return char >= 0x590 && unicode.In(char, unicode.Hebrew, unicode.Arabic)
}

// strike marks the glyphs that a rule passes through. A rule that goes on past the phrase is
// part of a grid.
func (p *phrase) strike(all [4][]box) {
	rules := all[p.turns]
	first := sort.Search(len(rules), func(i int) bool { return rules[i].centre().y > p.baseline+0.15*p.size })
	for _, rule := range rules[first:] {
		if rule.centre().y > p.baseline+0.5*p.size {
			break
		} else if rule.left < p.left-p.size || rule.right > p.right+p.size {
			continue
		}
		for i, g := range p.glyphs {
			x := g.upright().centre().x
			p.glyphs[i].struck = g.struck || rule.left < x && x < rule.right
		}
	}
}

// piece is a glyph's text, after any space, and the sign of its script: '^', '_' or 0.
type piece struct {
	glyph
	text string
	sign rune
}

// render sets the phrase's text, with marks for what is hidden, struck out, raised or lowered.
func (p *phrase) render(withScripts bool) {
	pieces := make([]piece, len(p.glyphs))
	normal := p.setting
	for i, g := range p.glyphs {
		pieces[i] = piece{glyph: g, text: string(g.char)}
		if unicode.Is(unicode.Co, g.char) { // Only its font knows what such a character is.
			pieces[i].text = fmt.Sprintf("[symbol %X]", g.char)
		}
		// PDFium also reports a space where the baseline moves, and on a page that it takes for vertical
		// writing a line break after each instruction. Such a space needs room as well.
		isSpaced := i > 0 && g.afterSpace &&
			(g.isSlanted || !g.afterBreak && g.baseline == p.glyphs[i-1].baseline || gap(p.glyphs[i-1], g) > wordGap*g.size)
		if isSpaced {
			pieces[i].text = " " + pieces[i].text
		}
		rise, isSmaller := (g.baseline-normal.baseline)/normal.size, g.size < 0.92*normal.size
		switch {
		case !withScripts || g.isSlanted:
		case rise > 0.15 && isSmaller, rise > 0.25 && i > 0 && g.size <= normal.size:
			pieces[i].sign = '^'
		case rise < -0.08 && isSmaller, rise < -0.25 && i > 0 && g.size <= normal.size && !isSpaced && p.glyphs[0].baseline > g.baseline:
			pieces[i].sign = '_'
		default:
			normal = g.setting
		}
	}
	p.text = marked(pieces, func(c piece) bool { return c.hidden }, "[hidden: ", "]", func(pieces []piece) string {
		return marked(pieces, func(c piece) bool { return c.struck }, "~~", "~~", scripted)
	})
}

// marked puts marks around each stretch of pieces that has a property.
func marked(pieces []piece, has func(piece) bool, before, after string, inner func([]piece) string) string {
	var text strings.Builder
	for _, stretch := range stretches(pieces, func(a, b piece) bool { return has(a) == has(b) }) {
		if has(stretch[0]) {
			text.WriteString(enclosed(before, inner(stretch), after))
		} else {
			text.WriteString(inner(stretch))
		}
	}
	return text.String()
}

// scripted writes a script in parentheses unless it is one number or word that the next
// character does not seem to continue.
func scripted(pieces []piece) string {
	var all strings.Builder
	groups := stretches(pieces, func(a, b piece) bool { return a.sign == b.sign })
	for i, group := range groups {
		var text strings.Builder
		for _, c := range group {
			text.WriteString(c.text)
		}
		if group[0].sign == 0 {
			all.WriteString(text.String())
			continue
		}
		body, next := []rune(strings.TrimSpace(text.String())), ' '
		if i+1 < len(groups) && groups[i+1][0].sign == 0 {
			next = []rune(groups[i+1][0].text)[0]
		}
		isToken := len(body) == 1
		for _, class := range []func(rune) bool{unicode.IsNumber, unicode.IsLetter} {
			if !slices.ContainsFunc(body, func(char rune) bool { return !class(char) }) {
				isToken = !class(next)
			}
		}
		if sign := string(group[0].sign); isToken {
			all.WriteString(enclosed(sign, text.String(), ""))
		} else {
			all.WriteString(enclosed(sign+"(", text.String(), ")"))
		}
	}
	return all.String()
}

// enclosed puts marks around text, after any space at its start.
func enclosed(before, text, after string) string {
	body := strings.TrimPrefix(text, " ")
	return text[:len(text)-len(body)] + before + body + after
}

// stretches cuts a list wherever two neighbours don't belong together.
func stretches[T any](list []T, together func(a, b T) bool) (all [][]T) {
	start := 0
	for i := range list {
		if i+1 == len(list) || !together(list[i], list[i+1]) {
			all, start = append(all, list[start:i+1:i+1]), i+1
		}
	}
	return all
}
