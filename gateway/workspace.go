package gateway

import (
	"net/http"
	"strings"
)

// workspacePages are the paths that the workspace's own router answers.
var workspacePages = []string{"/", "/setup", "/login", "/workspace", "/workspace/*page"}

// workspacePolicy lets images come from anywhere, since a user may ask for one that a
// reply links to. The workspace fetches none unasked. A trusted plugin may load here all that
// it could in a frame. The policy ends with frame-src, which is what keeps a plugin's frame from
// navigating itself to another site.
const workspacePolicy = "default-src 'none'; script-src 'self' blob: 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; " +
	"connect-src 'self'; img-src 'self' data: blob: https: http:; font-src 'self' data: blob:; media-src 'self'; " +
	"form-action 'none'; base-uri 'self'; frame-ancestors 'none'; frame-src "

// addWorkspaceRoutes adds the workspace's own files, and the routes that are there for it.
func (s *Server) addWorkspaceRoutes() {
	for _, path := range workspacePages {
		s.route("GET", path, anyone, s.workspacePage)
	}
	s.route("GET", "/static/*file", anyone, workspaceFile)

	s.route("GET", framesPath+":namespace/:token", anyone, s.pluginFrame)
	s.route("GET", framesPath+"preview", anyone, s.previewFrame)
	s.route("GET", frameAssetsPath+":namespace/:token/*path", anyone, s.frameAsset)
	s.route("GET", "/api/plugin-builds", users, s.pluginBuilds)
	s.route("GET", "/api/plugin-states", users, s.pluginStates)
	s.route("POST", "/api/plugin-states/reload", admins, s.reloadPlugins)
	s.addCardRoutes()
	s.route("GET", "/api/plugins/:namespace/tools", pluginUsers, s.listPluginTools)
	s.route("POST", "/api/plugins/:namespace/tools/:name", pluginUsers, s.callPluginTool)
}

func (s *Server) workspacePage(c *call) error {
	frames := s.edge().Twin(c.visit)
	page, err := indexPage(c.prefix, frames)
	if err != nil {
		return err
	}
	c.setHeader("Content-Security-Policy", workspacePolicy+frames+c.prefix+framesPath)
	c.setHeader("Referrer-Policy", "same-origin")
	// A browser may look up the host of a link that nobody clicked, and a model can put data in that name.
	c.setHeader("X-DNS-Prefetch-Control", "off")
	c.send(http.StatusOK, "text/html; charset=utf-8", page)
	return nil
}

func (s *Server) pluginBuilds(c *call) error {
	return c.ok(s.app.Builds.Report())
}

// diagramPolicy is for the worker that draws diagrams, which reads a model's text. A worker takes no policy from its page.
const diagramPolicy = "default-src 'none'; script-src 'self'"

func workspaceFile(c *call) error {
	if strings.HasPrefix(c.param("file"), "diagram.worker") {
		c.setHeader("Content-Security-Policy", diagramPolicy)
	}
	return missingFile(serveStatic(c.Writer, c.Request, strings.TrimPrefix(c.Request.URL.Path, "/")))
}
