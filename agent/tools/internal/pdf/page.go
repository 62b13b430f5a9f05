package pdf

import (
	"fmt"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// document is an open file.
type document struct {
	pdfium.Pdfium
	ref         references.FPDF_DOCUMENT
	form        references.FPDF_FORMHANDLE // empty until a field is met
	objectsLeft int
}

// optional gives an answer, or its zero value if there is none. PDFium reports a property that
// is absent as a failure. Each page starts with calls whose errors are checked.
func optional[T any](answer *T, err error) (value T) {
	if err == nil {
		value = *answer
	}
	return value
}

// notes names what a file has besides its pages.
func (d *document) notes() (notes []string) {
	if optional(d.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: d.ref})).FormType == enums.FPDF_FORMTYPE_XFA_FULL {
		notes = append(notes, "[This file is an XFA form. Its fields and their values are not shown.]")
	}
	for i := range optional(d.FPDFDoc_GetAttachmentCount(&requests.FPDFDoc_GetAttachmentCount{Document: d.ref})).AttachmentCount {
		file := optional(d.FPDFDoc_GetAttachment(&requests.FPDFDoc_GetAttachment{Document: d.ref, Index: i})).Attachment
		name := optional(d.FPDFAttachment_GetName(&requests.FPDFAttachment_GetName{Attachment: file})).Name
		notes = append(notes, mark("Attached file, not shown", fmt.Sprintf("%.255s", name)))
	}
	return notes
}

// page gives a page's text as it is laid out, after a note on what is drawn and before its comments.
func (d *document) page(index int) (string, error) {
	page := requests.Page{ByIndex: &requests.PageByIndex{Document: d.ref, Index: index}}
	glyphs, err := d.glyphs(page)
	if err != nil {
		return "", err
	}
	art, err := d.artwork(page)
	if err != nil {
		return "", err
	}
	annotations, err := d.annotations(page, glyphs)
	if err != nil {
		return "", err
	}
	area := optional(d.FPDF_GetPageWidth(&requests.FPDF_GetPageWidth{Page: page})).Width *
		optional(d.FPDF_GetPageHeight(&requests.FPDF_GetPageHeight{Page: page})).Height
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
