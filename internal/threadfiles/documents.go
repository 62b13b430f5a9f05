package threadfiles

import (
	"path"
	"strings"
	"time"
)

// IsDocument reports whether a file's name is that of a PDF, Word or Excel file.
func IsDocument(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".pdf", ".docx", ".xlsx", ".xlsm":
		return true
	}
	return false
}

// TextOf gives the path at which a document's text is kept.
func TextOf(document string) string {
	return path.Join(path.Dir(document), ".text", path.Base(document)+".md")
}

// HasText reports whether the kept text is that of the document as last modified then.
func (t Thread) HasText(document string, modified time.Time) bool {
	file, info, err := t.Open(TextOf(document))
	if err != nil {
		return false
	}
	file.Close()
	return info.ModTime().Equal(modified)
}

// MarkText records that the kept text is whole, and that of the document as last
// modified then. The record is the text's own time of modification.
func (t Thread) MarkText(document string, modified time.Time) error {
	root, err := t.open()
	if err == nil {
		defer root.Close()
		err = root.Chtimes(relative(TextOf(document)), time.Time{}, modified)
	}
	return named(TextOf(document), err)
}
