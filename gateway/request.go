package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
)

const requestIDHeader = "X-Request-Id"

// A proxy's request ID is kept, so that its log and ours can be joined.
var usableID = regexp.MustCompile(`^[\w.-]{8,64}$`)

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(requestIDHeader)
	if !usableID.MatchString(id) {
		id = rand.Text()[:16]
	}
	w.Header().Set(requestIDHeader, id)
	r = r.WithContext(logs.WithRequestID(r.Context(), id))
	w, r.Body = s.pace.Hold(w, r)
	if s.edge().Share(w, r) {
		return
	}
	if r.Method == http.MethodHead {
		r.Method = http.MethodGet // in our copy of the request: the server still sends no body
	}
	target := *s.edge().Unprefixed(r.URL)
	target.RawPath = "" // so that the router matches, and gives parameters, in decoded form
	if rest, ok := strings.CutPrefix(target.Path, "/api/langgraph/"); ok {
		target.Path = "/api/" + rest
	}
	r.URL = &target
	s.router.ServeHTTP(w, r)
}

// handle is the path of every request: authorize the caller, answer, or report why not.
func (s *Server) handle(w http.ResponseWriter, r *http.Request, route string, who access, h handler) {
	c := &call{Request: r, Writer: &response{ResponseWriter: w}, route: route, visit: s.edge().Visit(r), prefix: s.edge().Prefix()}
	defer s.observe(c)()
	defer s.recoverFrom(c)
	c.setHeader("X-Content-Type-Options", "nosniff")
	c.setHeader("Cache-Control", "private, no-store")
	err := s.authorize(c, who)
	if err == nil {
		err = h(c)
	}
	if err != nil {
		s.fail(c, err)
	}
}

// observe sets c.ctx, and reports the request when done is called. It names the
// route and never the path or the query, either of which may hold a token.
func (s *Server) observe(c *call) (done func()) {
	began := time.Now()
	ctx, ended := s.app.Observer.Request(c.Request, c.route)
	c.ctx = ctx
	if ctx != c.Request.Context() {
		c.Request = c.Request.WithContext(ctx)
	}
	return func() {
		status := cmp.Or(c.Writer.status, http.StatusOK)
		ended(status)
		if s.app.Logger.Enabled(ctx, slog.LevelDebug) {
			s.app.Logger.DebugContext(ctx, "request", "method", c.Request.Method, "route", c.route,
				"status", status, "took", time.Since(began), "user", c.user.ID, "client", c.visit.Client)
		}
	}
}

// audit records something that the caller did, or was refused.
func (s *Server) audit(c *call, event, message string, attrs ...any) {
	who := []any{"audit", event, "client", c.visit.Client}
	if c.user.ID != "" {
		who = append(who, "user", c.user.ID, "email", c.user.Email)
	}
	s.app.Logger.InfoContext(context.WithoutCancel(c.ctx), message, append(who, attrs...)...)
}
