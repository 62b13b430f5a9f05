package gateway

import (
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/auth"
)

// access says who may call a route.
type access int

const (
	users       access = iota
	pluginUsers        // the same, with the plugin contract's form of 401
	threadOwner        // the user who has the thread in the path
	admins
	anyone
	probes // anyone, under any host name, since a load balancer has its own
)

const (
	sessionCookie = "access_token"
	csrfCookie    = "csrf_token"
	csrfHeader    = "X-Csrf-Token"
)

// trustOrigins lets only our own pages and the configured ones change anything.
func (s *Server) trustOrigins() (err error) {
	if public := s.edge().URL; public != nil {
		err = s.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host)
	}
	for _, origin := range s.edge().Origins {
		err = errors.Join(err, s.origins.AddTrustedOrigin(origin))
	}
	return err
}

// authorize checks, in this order, that the request is for this site (421), who the
// caller is (401), that no other site made the request for them (403), and that
// the route is theirs to call (403, 404).
func (s *Server) authorize(c *call, who access) (err error) {
	if who == probes {
		return nil
	}
	if !s.edge().Answers(c.visit.Host) {
		return refuse(http.StatusMisdirectedRequest, "This server does not answer to %.100q. If the name is yours, put it in server.url or server.allowed_hosts.", c.visit.Host)
	}
	if who == anyone {
		return s.checkOrigin(c)
	}
	secret, fromCookie := credential(c.Request)
	if secret == "" {
		return unauthenticated(who, "not_authenticated")
	}
	c.user, err = s.app.Accounts.Authenticate(c.ctx, secret)
	if errors.Is(err, auth.ErrCredentials) {
		return unauthenticated(who, "token_invalid")
	} else if err != nil {
		return err
	}
	if fromCookie {
		if err := checkCSRF(c.Request); err != nil {
			return err
		}
	}
	if err := s.checkOrigin(c); err != nil {
		return err
	}
	switch {
	case who == admins && !c.user.Admin:
		return refuse(http.StatusForbidden, "Only an administrator may do this.")
	case who == threadOwner:
		c.thread, err = s.app.Store.Thread(c.ctx, c.user.ID, c.param("thread_id"))
		return missing(err, "Thread")
	}
	return nil
}

// credential returns the caller's secret. A wrong token never falls back on the
// cookie, so a header cannot switch off the CSRF check of a session.
func credential(r *http.Request) (secret string, fromCookie bool) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token), false
	}
	if key := r.Header.Get("X-Api-Key"); key != "" { // how LangGraph's clients send their apiKey
		return key, false
	}
	return cookie(r, sessionCookie), true
}

func cookie(r *http.Request, name string) string {
	if c, err := r.Cookie(name); err == nil {
		return c.Value
	}
	return ""
}

func unauthenticated(who access, code string) error {
	if who == pluginUsers {
		code = ""
	}
	return &refusal{status: http.StatusUnauthorized, code: code, message: "Authentication required."}
}

func checkCSRF(r *http.Request) error {
	if r.Method == http.MethodGet {
		return nil
	}
	sent, want := r.Header.Get(csrfHeader), cookie(r, csrfCookie)
	switch {
	case sent == "" || want == "":
		return refuse(http.StatusForbidden, "CSRF token missing. Include X-CSRF-Token header.")
	case subtle.ConstantTimeCompare([]byte(sent), []byte(want)) != 1:
		return refuse(http.StatusForbidden, "CSRF token mismatch.")
	}
	return nil
}

func (s *Server) checkOrigin(c *call) error {
	if s.origins.Check(c.Request) != nil {
		return refuse(http.StatusForbidden, "Cross-origin request refused.")
	}
	return nil
}
