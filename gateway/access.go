package gateway

import (
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// access says who may call a route.
type access int

const (
	users       access = iota
	pluginUsers        // the same, with the plugin contract's form of 401
	threadOwner        // the user who has the thread in the path
	admins
	anyone
	senders // anyone, from any site, since the URL is the credential and no cookie is read
	probes  // anyone, under any host name, since a load balancer has its own
)

const (
	csrfHeader = "X-Csrf-Token"
	// csrfCookieHeader tells the workspace which cookie has its CSRF token.
	csrfCookieHeader = "X-Csrf-Cookie"
	// accountHeader is the ID of the account that a window shows. The workspace sends it with
	// every request, as noAccount while it shows none or asks who is signed in.
	accountHeader = "X-Deerflow-Account"
	noAccount     = "none"

	// actionPath is the only route that a limited token may call.
	actionPath = "/api/plugins/:namespace/actions/:name"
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
// caller is (401), that their window shows that account (409), that no other site made
// the request for them (403), and that the route is theirs to call (403, 404).
func (s *Server) authorize(c *call, who access) (err error) {
	if who == probes {
		return nil
	}
	if !s.edge().Answers(c.visit.Host) {
		return refuse(http.StatusMisdirectedRequest, "This server does not answer to %.100q. If the name is yours, put it in server.url or server.allowed_hosts.", c.visit.Host).as("unknown_host")
	}
	if who == senders {
		return nil
	}
	if who == anyone {
		return s.checkOrigin(c)
	}
	secret, fromCookie := s.credential(c)
	if secret == "" {
		return unauthenticated(who, "not_authenticated")
	}
	c.secret = secret
	c.user, c.token, err = s.app.Accounts.Identify(c.ctx, secret)
	if errors.Is(err, auth.ErrCredentials) {
		return unauthenticated(who, "token_invalid")
	} else if err != nil {
		return err
	}
	c.ctx = auth.As(c.ctx, c.user)
	if err := checkWindow(c.Request, c.user); err != nil {
		return err
	}
	if fromCookie {
		if err := checkCSRF(c.Request, csrfCookie+s.suffixInUse(c)); err != nil {
			return err
		}
	}
	if err := s.checkOrigin(c); err != nil {
		return err
	}
	c.ctx = app.WithOrigin(c.ctx, c.visit.Origin())
	switch {
	case len(c.token.Plugins) > 0 && (c.route != actionPath || !auth.MayCall(c.token, c.param("namespace"), c.param("name"))):
		return refuse(http.StatusForbidden, "This token may only call the actions of: %s.", strings.Join(c.token.Plugins, ", ")).as("token_limited")
	case who == admins && !c.user.Admin:
		return refuse(http.StatusForbidden, "Only an administrator may do this.").as("admin_only")
	case who == threadOwner:
		c.thread, err = s.app.Store.Thread(c.ctx, c.user.ID, c.param("thread_id"))
		return missing(err, "Thread")
	}
	return nil
}

// credential returns the caller's secret. A wrong token never falls back on the
// cookie, so a header cannot switch off the CSRF check of a session.
func (s *Server) credential(c *call) (secret string, fromCookie bool) {
	r := c.Request
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token), false
	}
	if key := r.Header.Get("X-Api-Key"); key != "" { // how LangGraph's clients send their apiKey
		return key, false
	}
	return cookie(r, sessionCookie+s.suffixInUse(c)), true
}

// checkWindow refuses a window that shows one account while the browser's cookie is another's.
func checkWindow(r *http.Request, caller record.User) error {
	if shown := r.Header.Get(accountHeader); shown != "" && shown != noAccount && shown != caller.ID {
		return refuse(http.StatusConflict, "This window shows another account than the one that is signed in; reload it.").as("account_changed")
	}
	return nil
}

func unauthenticated(who access, code string) error {
	if who == pluginUsers {
		code = ""
	}
	return &refusal{status: http.StatusUnauthorized, code: code, message: "Authentication required."}
}

func checkCSRF(r *http.Request, cookieName string) error {
	if r.Method == http.MethodGet {
		return nil
	}
	sent, want := r.Header.Get(csrfHeader), cookie(r, cookieName)
	switch {
	case sent == "" || want == "":
		return refuse(http.StatusForbidden, "CSRF token missing. Include X-CSRF-Token header.").as("csrf")
	case subtle.ConstantTimeCompare([]byte(sent), []byte(want)) != 1:
		return refuse(http.StatusForbidden, "CSRF token mismatch.").as("csrf")
	}
	return nil
}

func (s *Server) checkOrigin(c *call) error {
	if s.origins.Check(c.Request) != nil {
		return refuse(http.StatusForbidden, "Cross-origin request refused.").as("cross_origin")
	}
	return nil
}
