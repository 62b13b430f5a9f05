package gateway

import (
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// artifact serves a file that a model or a user wrote, so it must never run on this
// origin: markup is an attachment and, if opened anyway, is sandboxed; scripts and
// styles are plain text, which no page can include.
func (s *Server) artifact(c *call) error {
	download, err := c.flag("download")
	if err != nil {
		return err
	}
	name := c.param("path")
	switch view := c.query("view"); view {
	case "page":
		return s.pdfPage(c)
	case "text":
		if name, err = s.app.DocumentText(c.ctx, c.threadKey(), name); err != nil {
			return unpreviewable(c, err)
		}
	default:
		if err := oneOf("view", view, "text", "page"); err != nil {
			return err
		}
	}
	file, info, err := s.files(c.threadKey()).Open(name)
	if err != nil {
		return missingFile(err)
	}
	defer file.Close()

	mediaType := mime.TypeByExtension(path.Ext(info.Name()))
	if mediaType == "" {
		head, err := io.ReadAll(io.NewSectionReader(file, 0, 512))
		if err != nil {
			return err
		}
		mediaType = http.DetectContentType(head)
	}
	disposition := "inline"
	if download || strings.Contains(mediaType, "html") || strings.Contains(mediaType, "xml") {
		disposition = "attachment"
	}
	if strings.Contains(mediaType, "script") || strings.HasPrefix(mediaType, "text/css") {
		mediaType = "text/plain; charset=utf-8"
	}
	c.setHeader("Content-Type", mediaType)
	c.setHeader("Content-Security-Policy", "sandbox")
	c.setHeader("Content-Disposition", disposition+"; filename*=UTF-8''"+strings.ReplaceAll(url.QueryEscape(info.Name()), "+", "%20"))
	http.ServeContent(c.Writer, c.Request, "", info.ModTime(), file)
	return nil
}
