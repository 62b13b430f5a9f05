package gateway

import (
	"strings"

	"github.com/deerflow-wasm/deerflow/gateway/web"
)

// workspacePages are the paths that the workspace's own router answers.
var workspacePages = []string{"/", "/setup", "/login", "/workspace", "/workspace/*page"}

// workspacePolicy lets images come from anywhere, since a user may ask for one that a
// reply links to. The workspace fetches none unasked.
const workspacePolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; " +
	"img-src 'self' data: blob: https: http:; media-src 'self'; form-action 'none'; base-uri 'self'; frame-ancestors 'none'"

func (s *Server) addWorkspaceRoutes() {
	for _, path := range workspacePages {
		s.route("GET", path, anyone, workspacePage)
	}
	s.route("GET", "/static/*file", anyone, workspaceFile)
}

func workspacePage(c *call) error {
	c.Header("Content-Security-Policy", workspacePolicy)
	c.Header("Referrer-Policy", "same-origin")
	return web.Serve(c.Writer, c.Request, "index.html")
}

func workspaceFile(c *call) error {
	return missingFile(web.Serve(c.Writer, c.Request, strings.TrimPrefix(c.Request.URL.Path, "/")))
}
