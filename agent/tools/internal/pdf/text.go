package pdf

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
)

const maxTextBytes = 16 << 20

// tidy undoes PDFium's line endings, and its marks for a hyphen at the end of a line.
var tidy = strings.NewReplacer("\r\n", "\n", "\uFFFE", "", "\x02", "", "\x00", "")

// Text gives a file's text, under a heading for each page. The time limit starts when
// its turn comes. The text of an error is fit for a model.
func (r *Reader) Text(ctx context.Context, file []byte, limit time.Duration) (string, error) {
	r.inUse.RLock()
	defer r.inUse.RUnlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.closed, cancel)()
	instance, err := r.instance(ctx)
	if err != nil {
		return "", err
	}
	ctx, stop := context.WithTimeoutCause(ctx, limit, fmt.Errorf("stopped at the time limit of %g seconds", limit.Seconds()))
	defer stop()
	// Close would run more of the module, with no deadline.
	kill := sync.OnceFunc(func() { _ = instance.Kill() })
	defer kill()
	defer context.AfterFunc(ctx, kill)()
	text, err := pages(instance, file)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return text, err
}

func pages(instance pdfium.Pdfium, file []byte) (string, error) {
	damaged := errors.New("it is damaged, or is not a PDF file")
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &file})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return "", errors.New("it is protected by a password")
	} else if err != nil {
		return "", damaged
	}
	count, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return "", damaged
	}
	var all strings.Builder
	read := 0
	for i := range count.PageCount {
		text, err := page(instance, requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}})
		switch {
		case err != nil:
			text = "[This page is damaged, or too large to read.]"
		case text == "":
			text = "[This page has no text. It may be a scan or a picture.]"
			fallthrough
		default:
			read++
		}
		if all.Len()+len(text) > maxTextBytes {
			fmt.Fprintf(&all, "[Pages %d to %d are left out: the text is over the limit of %d MiB.]\n", i+1, count.PageCount, maxTextBytes>>20)
			break
		}
		fmt.Fprintf(&all, "## Page %d\n\n%s\n\n", i+1, text)
	}
	if read == 0 {
		return "", damaged
	}
	return strings.TrimSpace(all.String()) + "\n", nil
}

// page does not use GetPageText, which calls into the module for each character.
func page(instance pdfium.Pdfium, which requests.Page) (string, error) {
	loaded, err := instance.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: which})
	if err != nil {
		return "", err
	}
	defer func() { _, _ = instance.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	chars, err := instance.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil || chars.Count <= 0 {
		return "", err
	}
	text, err := instance.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: chars.Count})
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(tidy.Replace(text.Text)), nil
}
