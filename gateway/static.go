package gateway

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"encoding/binary"
	"html"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
)

// workspaceZip is the browser application under web/src, as "task generate:web" builds it.
//
//go:embed web/dist/workspace.zip
var workspaceZip []byte

var staticFiles = sync.OnceValues(func() (*zip.Reader, error) {
	return zip.NewReader(bytes.NewReader(workspaceZip), int64(len(workspaceZip)))
})

// folderVariable may name an output folder of Vite to take the files from, so that
// a change to the workspace can be seen without linking the server again.
const folderVariable = "DEERFLOW_WORKSPACE_DIR"

// indexPage returns the workspace's one document, for a server under a path prefix such as "/deerflow", or "".
// The workspace makes all its addresses from the document's base, and those of frames with the origin in frames.
func indexPage(prefix, frames string) ([]byte, error) {
	var files fs.FS
	files, err := staticFiles()
	if err != nil {
		return nil, err
	}
	if dir := os.Getenv(folderVariable); dir != "" {
		files = os.DirFS(dir)
	}
	page, err := fs.ReadFile(files, "index.html")
	base := `<base href="` + html.EscapeString(prefix) + `/" data-frames="` + html.EscapeString(frames) + `"`
	return bytes.Replace(page, []byte(`<base href="/"`), []byte(base), 1), err
}

// serveStatic answers with a file of the workspace, such as "static/icon.svg", or returns an
// error that is fs.ErrNotExist having written nothing.
func serveStatic(w http.ResponseWriter, r *http.Request, name string) error {
	if !fs.ValidPath(name) {
		return fs.ErrNotExist
	}
	if dir := os.Getenv(folderVariable); dir != "" {
		data, err := fs.ReadFile(os.DirFS(dir), name)
		if err != nil {
			return err
		}
		w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
		_, err = w.Write(data)
		return err
	}
	files, err := staticFiles()
	if err != nil {
		return err
	}
	for _, file := range files.File {
		if file.Name == name {
			return sendStatic(w, r, file)
		}
	}
	return fs.ErrNotExist
}

func sendStatic(w http.ResponseWriter, r *http.Request, file *zip.File) error {
	header := w.Header()
	tag := `W/"` + strconv.FormatUint(uint64(file.CRC32), 16) + `"`
	header.Set("Content-Type", mime.TypeByExtension(path.Ext(file.Name)))
	header.Set("Cache-Control", "no-cache")
	header.Add("Vary", "Accept-Encoding")
	header.Set("Etag", tag)
	if r.Header.Get("If-None-Match") == tag {
		w.WriteHeader(http.StatusNotModified)
		return nil
	}
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Encoding", "gzip")
		return writeGzip(w, file)
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.CopyN(w, content, file.FileInfo().Size())
	return err
}

// writeGzip compresses nothing: a zip entry and a gzip stream (RFC 1952) are the same
// deflated bytes and checksum, differently wrapped.
func writeGzip(w io.Writer, file *zip.File) error {
	deflated, err := file.OpenRaw()
	if err != nil {
		return err
	}
	const head = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
	tail := binary.LittleEndian.AppendUint32(nil, file.CRC32)
	tail = binary.LittleEndian.AppendUint32(tail, uint32(file.UncompressedSize64))
	_, err = io.Copy(w, io.MultiReader(strings.NewReader(head), deflated, bytes.NewReader(tail)))
	return err
}
