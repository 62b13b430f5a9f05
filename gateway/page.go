package gateway

import (
	"embed"
	"net/http"
)

// pageFiles are the page on which people make the first administrator and sign in.
//
//go:embed page
var pageFiles embed.FS

const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
	"img-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"

func pageFile(name string) handler {
	return func(c *call) error {
		c.Header("Content-Security-Policy", pagePolicy)
		http.ServeFileFS(c.Writer, c.Request, pageFiles, "page/"+name)
		return nil
	}
}
