package threadfiles

import (
	"io/fs"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles/document"
)

// HasText reports whether the text of the document at a clean path is kept, and current.
func (t Thread) HasText(name string, info fs.FileInfo) bool {
	file, text, err := t.Open(document.TextOf(name))
	if err != nil {
		return false
	}
	file.Close()
	return document.Current(info, text)
}

// MarkText records that the text of the document at a clean path has been written.
func (t Thread) MarkText(name string, info fs.FileInfo) error {
	root, err := t.open()
	if err != nil {
		return err
	}
	defer root.Close()
	text := document.TextOf(name)
	return named(text, root.Chtimes(relative(text), time.Time{}, document.Stamp(info)))
}
