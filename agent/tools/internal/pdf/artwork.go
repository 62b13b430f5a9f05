package pdf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
)

// Each object takes several calls, so only so many are looked at.
const (
	maxObjects     = 500_000
	maxPageObjects = 20_000
)

// artwork is what a page draws, as far as it bears on the text.
type artwork struct {
	pictures    int
	pictureArea float64
	hasShapes   bool
	// rules are the thin lines, for each direction of text: upright, and from the bottom up.
	rules  [4][]box
	unseen []box // of text that is drawn invisibly

	objectsLeft int
	isPartial   bool
}

func (d *document) artwork(page pointer) *artwork {
	count := d.call("FPDFPage_CountObjects", page)
	allowed := min(*d.objectsLeft, maxPageObjects)
	art := &artwork{objectsLeft: allowed}
	for i := 0; i < count && art.spend(); i++ {
		d.inspect(art, d.call("FPDFPage_GetObject", page, i), func(p point) point { return p })
	}
	*d.objectsLeft -= allowed - art.objectsLeft
	for _, rules := range art.rules {
		slices.SortFunc(rules, func(a, b box) int { return cmp.Compare(a.centre().y, b.centre().y) })
	}
	return art
}

// spend reports whether one more object may be looked at.
func (a *artwork) spend() bool {
	a.isPartial = a.objectsLeft == 0
	if !a.isPartial {
		a.objectsLeft--
	}
	return !a.isPartial
}

// inspect adds an object, whose points onPage moves to their places on the page.
func (d *document) inspect(art *artwork, object pointer, onPage func(point) point) {
	bounds := func() box {
		b := d.floats("FPDFPageObj_GetBounds", object, d.scratch, d.scratch+4, d.scratch+8, d.scratch+12)
		return box{b[0], b[1], b[2], b[3]}.moved(onPage)
	}
	switch enums.FPDF_PAGEOBJ(d.call("FPDFPageObj_GetType", object)) {
	case enums.FPDF_PAGEOBJ_TEXT:
		if enums.FPDF_TEXT_RENDERMODE(d.call("FPDFTextObj_GetTextRenderMode", object)) == enums.FPDF_TEXTRENDERMODE_INVISIBLE {
			b := bounds()
			// These bounds are those of the ink, and a glyph's box is taller.
			margin := min(b.width(), b.height()) / 4
			art.unseen = append(art.unseen, box{b.left, b.bottom - margin, b.right, b.top + margin})
		}
	case enums.FPDF_PAGEOBJ_IMAGE:
		b := bounds()
		art.pictures++
		art.pictureArea += b.width() * b.height()
	case enums.FPDF_PAGEOBJ_PATH:
		const thin = 3
		b := bounds()
		for t := range turns(4) {
			if rule := b.moved(t.upright); rule.height() <= thin && rule.width() > rule.height() {
				art.rules[t] = append(art.rules[t], rule)
			}
		}
		// A rectangle, which has four or five segments, is most often a cell's border or shading.
		if min(b.width(), b.height()) > thin && !art.hasShapes {
			segments := d.call("FPDFPath_CountSegments", object)
			art.hasShapes = segments != 4 && segments != 5
		}
	case enums.FPDF_PAGEOBJ_FORM:
		m, count := d.matrix("FPDFPageObj_GetMatrix", object), d.call("FPDFFormObj_CountObjects", object)
		for i := 0; i < count && art.spend(); i++ {
			d.inspect(art, d.call("FPDFFormObj_GetObject", object, i), func(p point) point { return onPage(m.transform(p)) })
		}
	}
}

// note says what the page has that its text does not show.
func (a *artwork) note() string {
	var things []string
	if a.pictures == 1 {
		things = append(things, "a picture")
	} else if a.pictures > 1 {
		things = append(things, fmt.Sprintf("%d pictures", a.pictures))
	}
	if a.hasShapes {
		things = append(things, "drawn shapes")
	}
	if a.isPartial {
		things = append(things, "any pictures or strike-outs among too many objects to check")
	}
	if len(things) == 0 {
		return ""
	}
	return mark("Not shown", strings.Join(things, ", "))
}
