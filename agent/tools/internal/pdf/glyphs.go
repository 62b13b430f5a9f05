package pdf

import (
	"encoding/binary"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"
)

// maxGlyphs is several times what a newspaper's page has. It bounds the work of laying a page out.
const maxGlyphs = 200_000

// glyph is a character that is drawn.
type glyph struct {
	box // on the page
	setting
	char           rune
	afterSpace     bool
	afterBreak     bool // That space is one of the line breaks that PDFium adds.
	struck, hidden bool
}

// setting is how a run of text stands on the page.
type setting struct {
	turns     turns
	isSlanted bool    // whether it lies between two directions, as a watermark does
	baseline  float64 // once the text is upright
	size      float64
}

// upright gives the glyph's box with the page turned for reading it.
func (g glyph) upright() box { return g.moved(g.turns.upright) }

// glyphs gives a page's characters in the order in which they are drawn. Calls into the module are
// most of the cost, so it asks about whole words, and about the type only where that changes.
func (d *document) glyphs(page pointer) ([]glyph, error) {
	text := d.call("FPDFText_LoadPage", page)
	if text == 0 {
		return nil, errDamaged
	}
	defer d.call("FPDFText_ClosePage", text)
	chars, err := d.chars(text)
	if err != nil {
		return nil, err
	}
	var glyphs []glyph
	var last glyph
	end := 0
	for _, word := range stretches(chars, func(a, b rune) bool { return !unicode.IsSpace(a) && !unicode.IsSpace(b) }) {
		start := end
		end += len(word)
		if unicode.IsSpace(word[0]) {
			continue
		}
		boxes := d.boxes(text, start, len(word))
		for i, char := range word {
			if pair := utf16.DecodeRune(last.char, char); pair != unicode.ReplacementChar {
				last.char, glyphs[len(glyphs)-1].char = pair, pair
				continue
			}
			g := glyph{box: boxes[i], setting: last.setting, char: d.meant(text, start+i, char), afterSpace: i == 0}
			g.afterBreak = i == 0 && start > 2 && chars[start-1] == '\n' && !unicode.IsSpace(chars[start-3])
			if this, that := g.upright(), last.upright(); len(glyphs) == 0 || this.top != that.top || this.bottom != that.bottom {
				g.setting = d.setting(text, start+i)
			}
			glyphs, last = append(glyphs, g), g
		}
	}
	return glyphs, nil
}

// chars gives a page's characters by PDFium's indexes.
func (d *document) chars(text pointer) ([]rune, error) {
	count := d.call("FPDFText_CountChars", text)
	if count <= 0 {
		return nil, nil
	} else if count > maxGlyphs {
		return nil, errTooLarge
	}
	// The text as a whole leaves out what has no Unicode, and so may be out of step.
	buffer := d.alloc(2 * (count + 1))
	defer d.call("free", buffer)
	written := d.call("FPDFText_GetText", text, 0, count, buffer)
	if chars := []rune(decode(d.bytes(buffer, 2*min(written, count+1)))); len(chars) == count {
		return chars, nil
	}
	chars := make([]rune, count)
	for i := range chars {
		chars[i] = rune(d.call("FPDFText_GetUnicode", text, i))
	}
	return chars, d.err
}

// boxes gives the places of a word's characters. If one instruction drew them all, they have one
// size and baseline, and those between the first and the last are taken to be evenly spread.
func (d *document) boxes(text pointer, start, count int) []box {
	isEven := count > 2 && d.call("FPDFText_CountRects", text, start, count) == 1
	boxes := make([]box, count)
	for i := range boxes {
		if isEven && i > 0 && i < count-1 {
			continue
		}
		boxes[i] = d.rect("FPDFText_GetLooseCharBox", text, start+i)
	}
	for i := 1; isEven && i < count-1; i++ {
		boxes[i] = boxes[0].towards(boxes[count-1], float64(i)/float64(count-1))
	}
	return boxes
}

func (d *document) setting(text pointer, i int) setting {
	m := d.matrix("FPDFText_GetMatrix", text, i)
	size := d.double("FPDFText_GetFontSize", text, i)
	quarters := math.Atan2(m.b*size, m.a*size) / (math.Pi / 2)
	s := setting{turns: turns(math.Round(quarters)) & 3, isSlanted: math.Abs(quarters-math.Round(quarters)) > 0.1}
	s.baseline = s.turns.upright(d.origin(text, i)).y
	s.size = math.Abs(size) * math.Hypot(m.c, m.d)
	if !(s.size >= 1) {
		s.size = 1
	}
	return s
}

func (d *document) origin(text pointer, i int) point {
	if d.call("FPDFText_GetCharOrigin", text, i, d.scratch, d.scratch+8) == 0 {
		return point{}
	}
	return d.scratchPoint()
}

// scratchPoint reads the two doubles at the start of scratch.
func (d *document) scratchPoint() point {
	var doubles [2]float64
	_, _ = binary.Decode(d.bytes(d.scratch, 16), binary.LittleEndian, doubles[:]) // It is short only once err is set.
	return point{doubles[0], doubles[1]}
}

// pictorial has what common fonts draw at codes that word processors leave in the private-use area.
var pictorial = map[string]map[rune]rune{
	"Wingdings":  {0xFE: '☑', 0xFD: '☒', 0x78: '☒', 0xA8: '☐', 0x6F: '☐', 0x71: '☐', 0xFC: '✓', 0xFB: '✗', 0xA7: '▪', 0xE0: '→'},
	"OpenSymbol": {0xFE: '☑', 0xFD: '☒', 0xA8: '☐', 0xFC: '✓', 0xFB: '✗', 0xB7: '•'},
	"Symbol":     {0xB7: '•', 0x2D: '−', 0xB1: '±', 0xA3: '≤', 0xB3: '≥', 0xB4: '×', 0xB0: '°', 0x6D: 'μ'},
}

// meant gives the character that PDFium's code stands for.
func (d *document) meant(text pointer, i int, char rune) rune {
	switch {
	case char == 2 || char == 0xFFFE || char == 0xAD: // These are hyphens at the end of a line.
		return '-'
	case unicode.IsControl(char):
		return unicode.ReplacementChar
	case char>>8 == 0xF0:
		font := narrow(d.filled(func(buffer pointer, size int) int { return d.call("FPDFText_GetFontInfo", text, i, buffer, size, 0) }))
		font = font[strings.Index(font, "+")+1:] // A subset's name has a prefix.
		for name, drawn := range pictorial {
			if strings.HasPrefix(font, name) && !strings.ContainsAny(font, "23") && drawn[char&0xFF] != 0 {
				return drawn[char&0xFF]
			}
		}
	}
	return char
}
