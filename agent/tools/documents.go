package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/pdf"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/contention/fair"
	"github.com/deerflow-wasm/deerflow/internal/contention/keylock"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles/document"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
	"github.com/deerflow-wasm/deerflow/runtime"
)

const (
	maxDocumentBytes = 100 << 20
	maxConvertTime   = 3 * time.Minute
	// A reader keeps a processor busy, so more of them for one user would only run out of time together.
	maxReaders, maxReadersPerUser = 16, 2
)

var errDocumentTooLarge = fmt.Errorf("it is over the limit of %d MiB", maxDocumentBytes>>20)

// documents keeps the text of PDF and office files beside them.
type documents struct {
	options Options
	pdf     *pdf.Reader
	office  *builtin.Guest
	readers *fair.Pool
	locks   keylock.Locks[threadFile]
}

type threadFile struct {
	thread agent.ThreadKey
	path   string
}

func newDocuments(o Options) *documents {
	common := builtin.Options(o).WithDefaults()
	return &documents{options: o, pdf: pdf.New(common, maxConvertTime), office: builtin.New(common, builtin.Spec{
		Name: "office", Grant: hostfuncs.Grant{Files: hostfuncs.FilesWrite},
		Limits: runtime.Limits{Memory: 768 << 20, Timeout: maxConvertTime},
	}), readers: fair.New(fair.Options{Capacity: maxReaders, PerUser: maxReadersPerUser, Queue: 1024})}
}

func (d *documents) Close() error { return errors.Join(d.pdf.Close(), d.office.Close()) }

// prepare makes sure that the file at a path has its text, if it is a document. What is
// wrong with a path is left for the tool to say.
func (d *documents) prepare(ctx context.Context, thread agent.ThreadKey, path string) error {
	path, _ = wire.Resolve(path)
	if document.Format(path) == "" {
		return nil
	}
	if err := d.locks.Lock(ctx, threadFile{thread, path}); err != nil {
		return err
	}
	defer d.locks.Unlock(threadFile{thread, path})
	files := d.options.files().Of(thread.UserID, thread.ThreadID)
	file, info, err := files.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	switch {
	case files.HasText(path, info):
		return nil
	case info.Size() > maxDocumentBytes:
		err = errDocumentTooLarge
	default:
		err = d.convert(ctx, thread, path, io.NewSectionReader(file, 0, info.Size()))
	}
	if err != nil {
		return fmt.Errorf("the text of %s can't be read: %w. The file is kept as it is", path, err)
	}
	return files.MarkText(path, info)
}

// convert reads none of the file until it has a reader.
func (d *documents) convert(ctx context.Context, thread agent.ThreadKey, path string, file *io.SectionReader) error {
	reader, err := d.readers.Acquire(ctx, thread.UserID, 1)
	if err != nil {
		return builtin.ErrNoRoom
	}
	defer reader.Release()
	if document.Format(path) == "pdf" {
		return d.convertPDF(ctx, thread, path, file)
	}
	return d.convertOffice(ctx, thread, path)
}

func (d *documents) convertOffice(ctx context.Context, thread agent.ThreadKey, path string) error {
	var reply wire.Reply
	err := d.office.Call(ctx, thread, "convert", wire.Convert{Path: path, Text: document.TextOf(path)}, &reply)
	if reply.Error {
		return errors.New(reply.Text)
	}
	return err
}

func (d *documents) convertPDF(ctx context.Context, thread agent.ThreadKey, path string, file *io.SectionReader) error {
	text, err := d.pdf.Text(ctx, thread, file)
	if err != nil {
		return err
	}
	return d.options.files().Of(thread.UserID, thread.ThreadID).WriteFile(ctx, document.TextOf(path), []byte(text))
}
