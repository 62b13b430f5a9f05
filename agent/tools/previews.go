package tools

import (
	"context"
	"fmt"
	"io"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/pdf"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles/document"
)

// Previews shows a thread's documents to a person. It uses the readers of read_file, and
// shares their limits. No error names a host path.
type Previews struct{ documents *documents }

// Page is a picture of a PDF's page, with the places of its text. It encodes as JSON.
type Page = pdf.Page

var (
	// ErrNoPage means that a PDF has no page of that number.
	ErrNoPage = pdf.ErrNoPage
	// ErrNoRoom means that the server is too busy for the call.
	ErrNoRoom = builtin.ErrNoRoom
)

// Text makes the text of a PDF or office file, unless that is kept already, and gives the text's path.
func (p *Previews) Text(ctx context.Context, thread agent.ThreadKey, path string) (string, error) {
	path, err := threadfiles.Clean(path)
	if err != nil {
		return "", err
	}
	if document.Format(path) == "" {
		return "", fmt.Errorf("%w: %s is not a PDF or office file", threadfiles.ErrPath, path)
	}
	file, _, err := p.documents.options.files().Of(thread.UserID, thread.ThreadID).Open(path)
	if err != nil {
		return "", err
	}
	file.Close()
	return document.TextOf(path), p.documents.prepare(ctx, thread, path)
}

// Page draws a page of a PDF. The first is 1.
func (p *Previews) Page(ctx context.Context, thread agent.ThreadKey, path string, number int) (Page, error) {
	d := p.documents
	file, info, err := d.options.files().Of(thread.UserID, thread.ThreadID).Open(path)
	if err != nil {
		return Page{}, err
	}
	defer file.Close()
	if info.Size() > maxDocumentBytes {
		return Page{}, errDocumentTooLarge
	}
	reader, err := d.readers.Acquire(ctx, thread.UserID, 1)
	if err != nil {
		return Page{}, ErrNoRoom
	}
	defer reader.Release()
	return d.pdf.Page(ctx, thread, io.NewSectionReader(file, 0, info.Size()), number)
}
