package pdf

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
)

const maxTextBytes = 16 << 20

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
	state := reflect.ValueOf(instance.GetImplementation()).Elem()
	// Close would run more of the module, with no deadline.
	kill := sync.OnceFunc(func() { _ = instance.Kill() })
	defer kill()
	defer context.AfterFunc(ctx, kill)()
	text, err := pages(instance, file)
	if ctx.Err() != nil {
		// A form that could not be closed stays in a global table of the library's, with a pointer
		// to this state. Emptying it lets the instance's memory be collected.
		state.SetZero()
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
	d := &document{Pdfium: instance, ref: opened.Document, objectsLeft: maxObjects}
	defer d.closeForm()
	var all strings.Builder
	for _, note := range d.notes() {
		all.WriteString(note + "\n\n")
	}
	read := 0
	for i := range count.PageCount {
		text, err := d.page(i)
		if err != nil {
			text = "[This page is damaged, or too large to read.]"
		} else {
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
