package pdf

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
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
func (d *document) annotations(page requests.Page, glyphs []glyph) (all annotations, err error) {
	count, err := d.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil {
		return all, err
	}
	size := 0
	if count.Count > maxAnnotations {
		all.listed = append(all.listed, fmt.Sprintf("[Not shown: %d more fields or annotations]", count.Count-maxAnnotations))
	}
	for i := range min(count.Count, maxAnnotations) {
		opened, err := d.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: i})
		if err != nil {
			all.listed = append(all.listed, mark("Damaged annotation", ""))
			continue
		}
		a := opened.Annotation
		kind := optional(d.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})).Subtype
		bounds := boxOf(optional(d.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: a})).Rect)
		text := d.describe(a, kind, bounds, glyphs)
		flags := optional(d.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: a})).Flags
		if text != "" && flags&enums.FPDF_ANNOT_FLAG_HIDDEN != 0 {
			text = mark("hidden", text)
		}
		_, _ = d.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: a})
		switch size += len(text); {
		case size > maxTextBytes:
			return all, errors.New("the annotations have too much text")
		case text == "":
		case kind == enums.FPDF_ANNOT_SUBTYPE_WIDGET || kind == enums.FPDF_ANNOT_SUBTYPE_FREETEXT:
			all.placed = append(all.placed, label{bounds, text})
		default:
			all.listed = append(all.listed, text)
		}
	}
	return all, nil
}

func (d *document) describe(a references.FPDF_ANNOTATION, kind enums.FPDF_ANNOTATION_SUBTYPE, bounds box, glyphs []glyph) string {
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
func (d *document) entry(a references.FPDF_ANNOTATION, key string) string {
	return optional(d.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a, Key: key})).Value
}

// address gives where a link leads, if that is outside the file.
func (d *document) address(a references.FPDF_ANNOTATION) string {
	link := optional(d.FPDFAnnot_GetLink(&requests.FPDFAnnot_GetLink{Annotation: a})).Link
	action := optional(d.FPDFLink_GetAction(&requests.FPDFLink_GetAction{Link: link})).Action
	if action == nil {
		return ""
	}
	if path := optional(d.FPDFAction_GetURIPath(&requests.FPDFAction_GetURIPath{Document: d.ref, Action: *action})).URIPath; path != nil {
		return *path
	}
	return ""
}

// areas gives a box for each line that an annotation marks, or else its bounds.
func (d *document) areas(a references.FPDF_ANNOTATION, bounds box) (areas []box) {
	count := optional(d.FPDFAnnot_CountAttachmentPoints(&requests.FPDFAnnot_CountAttachmentPoints{Annotation: a})).Count
	if count == 0 || count > maxAreas {
		return []box{bounds}
	}
	for i := range count {
		q := optional(d.FPDFAnnot_GetAttachmentPoints(&requests.FPDFAnnot_GetAttachmentPoints{Annotation: a, Index: i})).QuadPoints
		at := func(x, y float32) point { return point{float64(x), float64(y)} }
		areas = append(areas, around(at(q.X1, q.Y1), at(q.X2, q.Y2), at(q.X3, q.Y3), at(q.X4, q.Y4)))
	}
	return areas
}
