package pdf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// The library keeps a handle for each object until the file is closed, so only so many are looked at.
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

func (d *document) artwork(page requests.Page) (*artwork, error) {
	count, err := d.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil {
		return nil, err
	}
	allowed := min(d.objectsLeft, maxPageObjects)
	art := &artwork{objectsLeft: allowed}
	for i := 0; i < count.Count && art.spend(); i++ {
		object := optional(d.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})).PageObject
		d.inspect(art, object, func(p point) point { return p })
	}
	d.objectsLeft -= allowed - art.objectsLeft
	for _, rules := range art.rules {
		slices.SortFunc(rules, func(a, b box) int { return cmp.Compare(a.centre().y, b.centre().y) })
	}
	return art, nil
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
func (d *document) inspect(art *artwork, object references.FPDF_PAGEOBJECT, onPage func(point) point) {
	bounds := func() box {
		b := optional(d.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object}))
		return box{float64(b.Left), float64(b.Bottom), float64(b.Right), float64(b.Top)}.moved(onPage)
	}
	switch optional(d.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})).Type {
	case enums.FPDF_PAGEOBJ_TEXT:
		mode := optional(d.FPDFTextObj_GetTextRenderMode(&requests.FPDFTextObj_GetTextRenderMode{PageObject: object}))
		if mode.TextRenderMode == enums.FPDF_TEXTRENDERMODE_INVISIBLE {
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
			segments := optional(d.FPDFPath_CountSegments(&requests.FPDFPath_CountSegments{PageObject: object})).Count
			art.hasShapes = segments != 4 && segments != 5
		}
	case enums.FPDF_PAGEOBJ_FORM:
		m := optional(d.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: object})).Matrix
		count := optional(d.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: object})).Count
		for i := 0; i < count && art.spend(); i++ {
			inner := optional(d.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)})).PageObject
			d.inspect(art, inner, func(p point) point { return onPage(transform(m, p)) })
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
