package pdf

import (
	"errors"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// maxGlyphs is several times what a newspaper's page has. It bounds the work of laying a page out.
const maxGlyphs = 200_000

// glyph is a character that is drawn.
type glyph struct {
	box // on the page
	setting
	char           rune
	afterSpace     bool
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
func (d *document) glyphs(page requests.Page) ([]glyph, error) {
	loaded, err := d.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return nil, err
	}
	text := loaded.TextPage
	defer func() { _, _ = d.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: text}) }()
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
		boxes, err := d.boxes(text, start, len(word))
		if err != nil {
			return nil, err
		}
		for i, char := range word {
			if pair := utf16.DecodeRune(last.char, char); pair != unicode.ReplacementChar {
				last.char, glyphs[len(glyphs)-1].char = pair, pair
				continue
			}
			g := glyph{box: boxes[i], setting: last.setting, char: d.meant(text, start+i, char), afterSpace: i == 0}
			if this, that := g.upright(), last.upright(); len(glyphs) == 0 || this.top != that.top || this.bottom != that.bottom {
				g.setting = d.setting(text, start+i)
			}
			glyphs, last = append(glyphs, g), g
		}
	}
	return glyphs, nil
}

// chars gives a page's characters by PDFium's indexes.
func (d *document) chars(text references.FPDF_TEXTPAGE) ([]rune, error) {
	counted, err := d.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: text})
	if err != nil || counted.Count <= 0 {
		return nil, err
	} else if counted.Count > maxGlyphs {
		return nil, errors.New("the page has too many characters")
	}
	// The text as a whole leaves out what has no Unicode, and so may be out of step.
	whole := optional(d.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: text, Count: counted.Count})).Text
	if chars := []rune(whole); len(chars) == counted.Count {
		return chars, nil
	}
	chars := make([]rune, counted.Count)
	for i := range chars {
		code, err := d.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: text, Index: i})
		if err != nil {
			return nil, err
		}
		chars[i] = rune(code.Unicode)
	}
	return chars, nil
}

// boxes gives the places of a word's characters. If one instruction drew them all, they have one
// size and baseline, and those between the first and the last are taken to be evenly spread.
func (d *document) boxes(text references.FPDF_TEXTPAGE, start, count int) ([]box, error) {
	isEven := count > 2 && optional(d.FPDFText_CountRects(&requests.FPDFText_CountRects{TextPage: text, StartIndex: start, Count: count})).Count == 1
	boxes := make([]box, count)
	for i := range boxes {
		if isEven && i > 0 && i < count-1 {
			continue
		}
		loose, err := d.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: text, Index: start + i})
		if err != nil {
			return nil, err
		}
		boxes[i] = boxOf(loose.Rect)
	}
	for i := 1; isEven && i < count-1; i++ {
		boxes[i] = boxes[0].towards(boxes[count-1], float64(i)/float64(count-1))
	}
	return boxes, nil
}

func (d *document) setting(text references.FPDF_TEXTPAGE, i int) setting {
	m := optional(d.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: text, Index: i})).Matrix
	size := optional(d.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: text, Index: i})).FontSize
	origin := optional(d.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: text, Index: i}))
	quarters := math.Atan2(float64(m.B)*size, float64(m.A)*size) / (math.Pi / 2)
	s := setting{turns: turns(math.Round(quarters)) & 3, isSlanted: math.Abs(quarters-math.Round(quarters)) > 0.1}
	s.baseline = s.turns.upright(point{origin.X, origin.Y}).y
	s.size = math.Abs(size) * math.Hypot(float64(m.C), float64(m.D))
	if !(s.size >= 1) {
		s.size = 1
	}
	return s
}

// pictorial has what common fonts draw at codes that word processors leave in the private-use area.
var pictorial = map[string]map[rune]rune{
	"Wingdings":  {0xFE: '☑', 0xFD: '☒', 0x78: '☒', 0xA8: '☐', 0x6F: '☐', 0x71: '☐', 0xFC: '✓', 0xFB: '✗', 0xA7: '▪', 0xE0: '→'},
	"OpenSymbol": {0xFE: '☑', 0xFD: '☒', 0xA8: '☐', 0xFC: '✓', 0xFB: '✗', 0xB7: '•'},
	"Symbol":     {0xB7: '•', 0x2D: '−', 0xB1: '±', 0xA3: '≤', 0xB3: '≥', 0xB4: '×', 0xB0: '°', 0x6D: 'μ'},
}

// meant gives the character that PDFium's code stands for.
func (d *document) meant(text references.FPDF_TEXTPAGE, i int, char rune) rune {
	switch {
	case char == 2 || char == 0xFFFE || char == 0xAD: // These are hyphens at the end of a line.
		return '-'
	case unicode.IsControl(char):
		return unicode.ReplacementChar
	case char>>8 == 0xF0:
		font := optional(d.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: text, Index: i})).FontName
		font = font[strings.Index(font, "+")+1:] // A subset's name has a prefix.
		for name, drawn := range pictorial {
			if strings.HasPrefix(font, name) && !strings.ContainsAny(font, "23") && drawn[char&0xFF] != 0 {
				return drawn[char&0xFF]
			}
		}
	}
	return char
}
