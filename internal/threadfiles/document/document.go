// Package document says which of a thread's files are documents, and where their text
// is kept. Guests use it too.
package document

import (
	"io/fs"
	"path"
	"strings"
)

// TextFolder holds the text of the documents beside it.
const TextFolder = ".text"

// Format gives "pdf", "docx" or "xlsx" by a file's name, or "" for any other file.
func Format(name string) string {
	return map[string]string{".pdf": "pdf", ".docx": "docx", ".xlsx": "xlsx", ".xlsm": "xlsx"}[strings.ToLower(path.Ext(name))]
}

// TextOf gives the path of a document's text.
func TextOf(name string) string {
	const maxName = 255 - len(".txt")
	base := path.Base(name)
	return path.Join(path.Dir(name), TextFolder, strings.ToValidUTF8(base[:min(len(base), maxName)], "")+".txt")
}

// Current reports whether text is whole, and that of the document as it is now. A text
// is given its document's time of modification once it has been written.
func Current(document, text fs.FileInfo) bool { return text.ModTime().Equal(document.ModTime()) }
