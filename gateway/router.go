package gateway

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"
)

// route is an entry of the API. In its Path, :name stands for a segment and *name for all that
// follows. That spelling is the route's label in logs and metrics.
type route struct{ Method, Path string }

var segmentParameter = regexp.MustCompile(`:(\w+)`)

func (s *Server) route(method, path string, who access, h handler) {
	s.routes = append(s.routes, route{method, path})
	pattern, rest, hasRest := strings.Cut(segmentParameter.ReplaceAllString(path, "{$1}"), "*")
	if hasRest {
		pattern += "*"
	}
	s.router.MethodFunc(method, pattern, func(w http.ResponseWriter, r *http.Request) {
		if hasRest {
			r.SetPathValue(rest, r.PathValue("*"))
		}
		s.handle(w, r, path, who, h)
	})
}

// refuseOtherRoutes makes the router's own refusals JSON, as every other is.
func (s *Server) refuseOtherRoutes() {
	unmatched := func(w http.ResponseWriter, r *http.Request) { s.handle(w, r, "", anyone, s.noRoute) }
	s.router.NotFound(unmatched)
	s.router.MethodNotAllowed(unmatched)
}

func (s *Server) noRoute(c *call) error {
	allowed := slices.DeleteFunc([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, func(method string) bool {
		return !s.router.Match(chi.NewRouteContext(), method, c.Request.URL.Path)
	})
	if len(allowed) == 0 {
		return refuse(http.StatusNotFound, "No such route.")
	}
	c.setHeader("Allow", strings.Join(allowed, ", "))
	return refuse(http.StatusMethodNotAllowed, "Method not allowed.")
}

// response remembers the status that was sent, which is zero until then.
type response struct {
	http.ResponseWriter
	status int
}

func (w *response) WriteHeader(status int) {
	w.status = cmp.Or(w.status, status)
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(p []byte) (int, error) {
	w.status = cmp.Or(w.status, http.StatusOK)
	return w.ResponseWriter.Write(p)
}

func (w *response) Flush() {
	w.status = cmp.Or(w.status, http.StatusOK)
	_ = http.NewResponseController(w.ResponseWriter).Flush() // the next write reports a client that has gone
}

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }
