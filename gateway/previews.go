package gateway

import (
	"errors"
	"io/fs"
	"net/http"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// pdfPage answers with a picture of a page. The sandbox draws it, so no browser parses the file.
func (s *Server) pdfPage(c *call) error {
	number, err := strconv.Atoi(c.query("page"))
	if err != nil {
		return invalid("page must be an integer.")
	}
	page, err := s.app.PDFPage(c.ctx, c.threadKey(), c.param("path"), number)
	if err != nil {
		return unpreviewable(c, err)
	}
	return c.ok(page)
}

// unpreviewable words a reader's error. The readers are guests, so their causes come only as text.
func unpreviewable(c *call, err error) error {
	switch {
	case c.ctx.Err() != nil, asRefusal(err) != nil, errors.Is(err, record.ErrUnavailable):
		return err
	case errors.Is(err, fs.ErrNotExist):
		return missingFile(err)
	case errors.Is(err, tools.ErrNoPage):
		return refuse(http.StatusNotFound, "Page not found.")
	case errors.Is(err, tools.ErrNoRoom), errors.Is(err, runtime.ErrOverloaded):
		return refuse(http.StatusServiceUnavailable, "The server is busy. Try again shortly.").as("document_busy")
	}
	cause := err.Error()
	if inner := errors.Unwrap(err); inner != nil && strings.Contains(cause, "can't be read: ") {
		cause = inner.Error() // without the file's name, which may have any words in it
	}
	r := invalid("The file cannot be shown: %s.", cause)
	switch {
	case strings.Contains(cause, "password"):
		return r.as("document_locked")
	case strings.Contains(cause, "damaged"):
		return r.as("document_damaged")
	}
	return r.as("document_unreadable", "cause", cause)
}
