// Package pdf reads the text of PDF files, and draws their pages, with PDFium, which is a built-in guest like the others,
// and has no grant. PDFium finds the characters, and this package lays them out.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/runtime"
)

const (
	maxMemory = 512 << 20
	// maxTraps bounds how often a file is opened again, after a page that ended the call.
	maxTraps = 10
)

const declaration = `{"api_version": 1, "namespace": "deerflow.pdf", "title": "PDF", "enabled": true,
	"tools": [{"name": "read", "export": "read", "description": "Reads the pages of a PDF file.", "input_schema": {"type": "object"}}]}`

var library = &internalapi.Library{Module: module, Stubs: stubs, Enter: enter}

// Reader is safe for concurrent use.
type Reader struct {
	guest *builtin.Guest
	limit time.Duration
}

// New does no work: the module is compiled for the first file. limit is the time for one file.
func New(o builtin.Options, limit time.Duration) *Reader {
	return &Reader{limit: limit, guest: builtin.New(o, builtin.Spec{
		Name: "pdf", Library: library,
		Limits: runtime.Limits{Memory: maxMemory, Timeout: limit},
	})}
}

// Close stops the work under way, and frees the module.
func (r *Reader) Close() error { return r.guest.Close() }

// jobKey holds a call's work: the reading of a file, or the drawing of a page.
type jobKey struct{}

type work interface {
	run(ctx context.Context, p pdfium) error
}

func enter(ctx context.Context, instance internalapi.Instance, handler string) ([]byte, error) {
	p := pdfium{instance: instance}
	if handler == "install" {
		p.call("_initialize")
		p.call("FPDF_InitLibrary")
		return []byte(declaration), p.err
	}
	return []byte("{}"), ctx.Value(jobKey{}).(work).run(ctx, p)
}

// Text gives a file's text, under a heading for each page. The time limit starts when
// its turn comes. The text of an error is fit for a model.
func (r *Reader) Text(ctx context.Context, thread agent.ThreadKey, file *io.SectionReader) (string, error) {
	j := &job{file: file, objectsLeft: maxObjects}
	ctx = context.WithValue(ctx, jobKey{}, j)
	// A page that traps, as one that is too large does, is passed over by a new call from the snapshot.
	for traps := 1; ; traps++ {
		err := r.guest.Call(ctx, thread, "read", struct{}{}, &struct{}{})
		switch {
		case err == nil:
			return j.result()
		case errors.Is(err, runtime.ErrTimeout), traps > 1 && errors.Is(err, context.DeadlineExceeded):
			return "", fmt.Errorf("stopped at the time limit of %g seconds", r.limit.Seconds())
		case !errors.Is(err, runtime.ErrFailed):
			return "", err
		case j.pages == 0:
			return "", errors.New("it is damaged, or too large to open")
		}
		if traps == 1 { // The calls that follow have what is left of the first one's time.
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, j.began.Add(r.limit))
			defer cancel()
		}
		j.add(damagedPage)
		if traps == maxTraps {
			j.leaveOut("too many pages before them are damaged")
		}
		if j.next == j.pages {
			return j.result()
		}
	}
}
