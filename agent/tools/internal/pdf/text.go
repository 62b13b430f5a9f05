package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

const (
	maxTextBytes = 16 << 20
	// hostMemory is about the most that the text and one page's layout hold outside the guest.
	hostMemory  = 24 << 20
	damagedPage = "[This page is damaged, or too large to read.]"
)

var (
	errDamaged  = errors.New("it is damaged, or is not a PDF file")
	errTooLarge = errors.New("the page has too much text")
)

// job is the reading of one file, which may take several calls.
type job struct {
	file  *io.SectionReader
	began time.Time // zero until the first call

	refusal           error // why the file can't be opened
	pages, next, read int
	objectsLeft       int
	text              strings.Builder
}

// run reads the pages from next on. Its error is the guest's, and leaves next at the page that caused it.
func (j *job) run(ctx context.Context, p pdfium) error {
	if j.began.IsZero() {
		j.began = time.Now()
	}
	if err := internalapi.AccountOf(ctx).Reserve(ctx, hostMemory); err != nil {
		return err
	}
	d := &document{pdfium: p, objectsLeft: &j.objectsLeft}
	j.refusal = d.open(j.file)
	if d.err != nil || j.refusal != nil {
		return d.err
	}
	if j.pages == 0 {
		for _, note := range d.notes() {
			j.text.WriteString(note + "\n\n")
		}
		j.pages = max(0, d.call("FPDF_GetPageCount", d.handle))
	}
	for j.next < j.pages && d.err == nil {
		if err := ctx.Err(); err != nil {
			return err
		}
		switch text, err := d.page(j.next); {
		case d.err != nil:
		case err != nil:
			j.add(damagedPage)
		default:
			j.read++
			j.add(text)
		}
	}
	return d.err
}

// open copies the file into the guest's memory, where it must stay while the document is in use.
func (d *document) open(file *io.SectionReader) error {
	size := int(file.Size())
	d.scratch = d.alloc(scratchSize)
	data := d.alloc(size)
	if _, err := io.ReadFull(io.NewSectionReader(file, 0, file.Size()), d.bytes(data, size)); err != nil {
		return errors.New("reading it failed") // err names the host's path
	}
	d.handle = d.call("FPDF_LoadMemDocument", data, size, 0)
	if d.handle != 0 {
		return nil
	}
	const errPassword, errSecurity = 4, 5
	if code := d.call("FPDF_GetLastError"); code == errPassword || code == errSecurity {
		return errors.New("it is protected by a password")
	}
	return errDamaged
}

// add takes the text of the next page.
func (j *job) add(text string) {
	if j.text.Len()+len(text) > maxTextBytes {
		j.leaveOut(fmt.Sprintf("the text is over the limit of %d MiB", maxTextBytes>>20))
		return
	}
	j.next++
	fmt.Fprintf(&j.text, "## Page %d\n\n%s\n\n", j.next, text)
}

// leaveOut ends the job with a note on the pages that remain.
func (j *job) leaveOut(why string) {
	if j.next < j.pages {
		fmt.Fprintf(&j.text, "[Pages %d to %d are left out: %s.]\n", j.next+1, j.pages, why)
	}
	j.next = j.pages
}

func (j *job) result() (string, error) {
	switch {
	case j.refusal != nil:
		return "", j.refusal
	case j.read == 0:
		return "", errDamaged
	}
	return strings.TrimSpace(j.text.String()) + "\n", nil
}
