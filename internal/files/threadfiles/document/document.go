// Package document says which of a thread's files are documents, and where their text
// is kept. Guests use it too.
package document

import (
	"io/fs"
	"path"
	"strings"
	"time"
)

// TextFolder holds the text of the documents beside it.
const TextFolder = ".text"

var formats = map[string]string{
	".pdf":  "pdf",
	".docx": "docx", ".docm": "docx", ".dotx": "docx",
	".pptx": "pptx", ".pptm": "pptx", ".ppsx": "pptx", ".potx": "pptx",
	".xlsx": "xlsx", ".xlsm": "xlsx", ".xltx": "xlsx", ".xls": "xls", ".xlsb": "xlsb", ".ods": "ods",
}

// Format gives a document's format by its name, such as "pdf" or "xlsx", or "" for any other file.
func Format(name string) string {
	return formats[strings.ToLower(path.Ext(name))]
}

// TextOf gives the path of a document's text.
func TextOf(name string) string {
	const maxName = 255 - len(".txt")
	base := path.Base(name)
	return path.Join(path.Dir(name), TextFolder, strings.ToValidUTF8(base[:min(len(base), maxName)], "")+".txt")
}

// revision goes up when a reader is corrected, so that the texts which it wrote are made again.
const revision = 1

// Stamp is the time of modification that a text is given once it has been written. It is the
// document's, moved by the revision in steps that the coarsest file system keeps.
func Stamp(document fs.FileInfo) time.Time { return document.ModTime().Add(revision * 2 * time.Second) }

// Current reports whether text is whole, and what today's readers make of the document as it is now.
func Current(document, text fs.FileInfo) bool { return text.ModTime().Equal(Stamp(document)) }
