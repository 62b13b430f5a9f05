package pdf

import (
	"fmt"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
)

// document is an open file. Whatever it leaves open goes when the call ends.
type document struct {
	pdfium
	handle      pointer
	form        pointer // 0 until a field is met
	objectsLeft *int
}

// notes names what a file has besides its pages.
func (d *document) notes() (notes []string) {
	if enums.FPDF_FORMTYPE(d.call("FPDF_GetFormType", d.handle)) == enums.FPDF_FORMTYPE_XFA_FULL {
		notes = append(notes, "[This file is an XFA form. Its fields and their values are not shown.]")
	}
	count := d.call("FPDFDoc_GetAttachmentCount", d.handle)
	for i := range min(count, maxAnnotations) {
		name := d.wide("FPDFAttachment_GetName", d.call("FPDFDoc_GetAttachment", d.handle, i))
		notes = append(notes, mark("Attached file, not shown", fmt.Sprintf("%.255s", name)))
	}
	if count > maxAnnotations {
		notes = append(notes, fmt.Sprintf("[Not shown: %d more attached files]", count-maxAnnotations))
	}
	return notes
}

// page gives a page's text as it is laid out, after a note on what is drawn and before its comments.
func (d *document) page(index int) (string, error) {
	page := d.call("FPDF_LoadPage", d.handle, index)
	if page == 0 {
		return "", errDamaged
	}
	defer d.call("FPDF_ClosePage", page)
	glyphs, err := d.glyphs(page)
	if err != nil {
		return "", err
	}
	art := d.artwork(page)
	annotations, err := d.annotations(page, glyphs)
	if err != nil {
		return "", err
	}
	area := d.double("FPDF_GetPageWidth", page) * d.double("FPDF_GetPageHeight", page)
	share := art.pictureArea / area

	// Text that a program recognised lies unseen over its scan, in sizes that mean nothing.
	isRecognised := share > 0.5 && len(art.unseen) > 0
	if !isRecognised {
		for i := range glyphs {
			glyphs[i].hidden = slices.ContainsFunc(art.unseen, func(b box) bool { return b.holds(glyphs[i].centre()) })
		}
	}
	phrases := phrasesOf(glyphs)
	for i := range phrases {
		phrases[i].strike(art.rules)
		phrases[i].render(!isRecognised)
	}
	text := layOut(phrases, annotations.placed)

	// A page number, a stamp or a running head is shorter than this.
	const fewGlyphs = 200
	var note string
	switch {
	case text == "":
		note = "[This page has no text. It may be a scan or a picture.]"
	case isRecognised:
		note = "[This page is a scan. Its text was recognised by a program, and may have mistakes.]"
	case share > 0.5 || share > 0.15 && len(glyphs) < fewGlyphs:
		note = "[This page may be a scan: much of it is a picture, which is not read. Only typed text is given.]"
	default:
		note = art.note()
	}
	blocks := []string{note, text, strings.Join(annotations.listed, "\n")}
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n\n"), nil
}

// mark names a thing in brackets, with its words on one line if it has any.
func mark(kind, words string) string {
	words = strings.Join(strings.Fields(words), " ")
	if words == "" {
		return "[" + kind + "]"
	}
	return "[" + kind + ": " + words + "]"
}
