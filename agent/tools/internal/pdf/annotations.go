package pdf

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
)

// These bound the work for one page, and for one annotation.
const maxAnnotations, maxAreas = 5000, 200

// annotations is what lies over a page.
type annotations struct {
	placed []label  // the fields and the typed text, which belong beside their captions
	listed []string // the comments and links, which follow the page's text
}

type label struct {
	box
	text string
}

var annotationNames = map[enums.FPDF_ANNOTATION_SUBTYPE]string{
	enums.FPDF_ANNOT_SUBTYPE_TEXT:           "Comment",
	enums.FPDF_ANNOT_SUBTYPE_FREETEXT:       "Typed",
	enums.FPDF_ANNOT_SUBTYPE_LINK:           "Link",
	enums.FPDF_ANNOT_SUBTYPE_HIGHLIGHT:      "Highlight",
	enums.FPDF_ANNOT_SUBTYPE_UNDERLINE:      "Underline",
	enums.FPDF_ANNOT_SUBTYPE_SQUIGGLY:       "Underline",
	enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT:      "Strike-out",
	enums.FPDF_ANNOT_SUBTYPE_CARET:          "Insertion",
	enums.FPDF_ANNOT_SUBTYPE_STAMP:          "Stamp",
	enums.FPDF_ANNOT_SUBTYPE_INK:            "Handwriting, not read",
	enums.FPDF_ANNOT_SUBTYPE_FILEATTACHMENT: "Attached file, not shown",
	enums.FPDF_ANNOT_SUBTYPE_REDACT:         "Redaction",
}

// annotations also marks the glyphs that one strikes out.
func (d *document) annotations(page pointer, glyphs []glyph) (all annotations, err error) {
	count, size := d.call("FPDFPage_GetAnnotCount", page), 0
	if count > maxAnnotations {
		all.listed = append(all.listed, fmt.Sprintf("[Not shown: %d more fields or annotations]", count-maxAnnotations))
	}
	for i := range min(count, maxAnnotations) {
		a := d.call("FPDFPage_GetAnnot", page, i)
		if a == 0 {
			all.listed = append(all.listed, mark("Damaged annotation", ""))
			continue
		}
		kind := enums.FPDF_ANNOTATION_SUBTYPE(d.call("FPDFAnnot_GetSubtype", a))
		bounds := d.rect("FPDFAnnot_GetRect", a)
		text := d.describe(a, kind, bounds, glyphs)
		if text != "" && enums.FPDF_ANNOT_FLAG(d.call("FPDFAnnot_GetFlags", a))&enums.FPDF_ANNOT_FLAG_HIDDEN != 0 {
			text = mark("hidden", text)
		}
		d.call("FPDFPage_CloseAnnot", a)
		switch size += len(text); {
		case size > maxTextBytes:
			return all, errTooLarge
		case text == "":
		case kind == enums.FPDF_ANNOT_SUBTYPE_WIDGET || kind == enums.FPDF_ANNOT_SUBTYPE_FREETEXT:
			all.placed = append(all.placed, label{bounds, text})
		default:
			all.listed = append(all.listed, text)
		}
	}
	return all, nil
}

func (d *document) describe(a pointer, kind enums.FPDF_ANNOTATION_SUBTYPE, bounds box, glyphs []glyph) string {
	words := d.entry(a, "Contents")
	switch kind {
	case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		return d.field(a)
	case enums.FPDF_ANNOT_SUBTYPE_POPUP: // It is the window of another annotation.
		return ""
	case enums.FPDF_ANNOT_SUBTYPE_LINK:
		words = d.address(a)
		if words == "" {
			return ""
		}
	case enums.FPDF_ANNOT_SUBTYPE_STAMP:
		words = cmp.Or(words, d.entry(a, "Name"))
	}
	name := cmp.Or(annotationNames[kind], "Drawn mark")
	if author := d.entry(a, "T"); author != "" {
		name += " by " + author
	}
	if kind == enums.FPDF_ANNOT_SUBTYPE_FREETEXT {
		return mark(name, words)
	}
	var covered strings.Builder
	for _, area := range d.areas(a, bounds) {
		for i, g := range glyphs {
			if !area.holds(g.centre()) {
				continue
			} else if g.afterSpace {
				covered.WriteByte(' ')
			}
			covered.WriteRune(g.char)
			glyphs[i].struck = g.struck || kind == enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT
		}
	}
	if quoted := []rune(strings.TrimSpace(covered.String())); len(quoted) > 300 {
		name += fmt.Sprintf(` on "%s…"`, string(quoted[:300]))
	} else if len(quoted) > 0 {
		name += fmt.Sprintf(` on "%s"`, string(quoted))
	}
	return mark(name, words)
}

// entry gives a string or a name from an annotation's own dictionary.
func (d *document) entry(a pointer, key string) string {
	return d.wide("FPDFAnnot_GetStringValue", a, d.key(key))
}

// address gives where a link leads, if that is outside the file.
func (d *document) address(a pointer) string {
	action := d.call("FPDFLink_GetAction", d.call("FPDFAnnot_GetLink", a))
	return narrow(d.filled(func(buffer pointer, size int) int {
		return d.call("FPDFAction_GetURIPath", d.handle, action, buffer, size)
	}))
}

// areas gives a box for each line that an annotation marks, or else its bounds.
func (d *document) areas(a pointer, bounds box) (areas []box) {
	count := d.call("FPDFAnnot_CountAttachmentPoints", a)
	if count <= 0 || count > maxAreas {
		return []box{bounds}
	}
	for i := range count {
		q := d.floats("FPDFAnnot_GetAttachmentPoints", a, i, d.scratch)
		areas = append(areas, around(point{q[0], q[1]}, point{q[2], q[3]}, point{q[4], q[5]}, point{q[6], q[7]}))
	}
	return areas
}
