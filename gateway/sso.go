package gateway

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/auth/sso"
)

const (
	ssoPath     = "/api/v1/auth/sso"
	flowCookie  = "sso_flow"
	flowSeconds = 600
	maxNextPath = 1000
)

var errNoSSO = refuse(http.StatusNotFound, "Single sign-on is not configured.").as("not_found")

func (s *Server) startSSO(c *call) error {
	if s.sso == nil {
		return errNoSSO
	}
	// The cookie must be set under the name that the provider sends the browser back to.
	if public := s.edge().URL; c.visit.Host != public.Host && !c.Request.URL.Query().Has("moved") {
		query := url.Values{"next": {c.query("next")}, "workspace": {c.query("workspace")}, "moved": {"1"}}
		return redirect(c, public.String()+ssoPath+"/start?"+query.Encode())
	}
	return s.sendToProvider(c, c.Request.URL.Query(), true)
}

// sendToProvider keeps what was asked for, "next" and "workspace", in the flow's cookie.
func (s *Server) sendToProvider(c *call, asked url.Values, choose bool) error {
	flow, address, err := s.sso.Start(c.ctx, choose)
	if err != nil {
		return s.failSSO(c, "", err)
	}
	kept := url.Values{"state": {flow.State}, "nonce": {flow.Nonce}, "verifier": {flow.Verifier}, "next": {nextPath(asked.Get("next"))}}
	if asked.Get("workspace") != "" {
		kept.Set("workspace", "1")
	}
	if choose {
		kept.Set("choose", "1")
	}
	setCookie(c, &http.Cookie{Name: flowCookie + s.siteSuffix(c), Value: kept.Encode(), Path: ssoPath, MaxAge: flowSeconds, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	return redirect(c, address)
}

func (s *Server) finishSSO(c *call) error {
	if s.sso == nil {
		return errNoSSO
	}
	kept, _ := url.ParseQuery(cookie(c.Request, flowCookie+s.siteSuffix(c)))
	if kept.Has("choose") && sso.CannotChoose(c.Request.URL.Query()) {
		return s.sendToProvider(c, kept, false)
	}
	setCookie(c, &http.Cookie{Name: flowCookie + s.siteSuffix(c), Path: ssoPath, MaxAge: -1})
	flow := sso.Flow{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}
	who, err := s.sso.Finish(c.ctx, flow, c.Request.URL.Query())
	if err == nil {
		c.user, err = s.app.Accounts.SignOn(c.ctx, who)
	}
	if err == nil {
		err = s.startSession(c, "sso", kept.Has("workspace"))
	}
	if err != nil {
		return s.failSSO(c, who.Email, err)
	}
	return redirect(c, c.prefix+nextPath(kept.Get("next")))
}

// failSSO gives the cause to the operator, and the login page only its kind.
func (s *Server) failSSO(c *call, email string, err error) error {
	s.app.Logger.WarnContext(c.ctx, "single sign-on failed", "audit", "login_failed", "client", c.visit.Client, "email", email, "error", err)
	if errors.Is(err, auth.ErrDenied) {
		return redirect(c, c.prefix+"/login?error=sso_denied")
	}
	return redirect(c, c.prefix+"/login?error=sso_failed")
}

// nextPath keeps a link from sending someone who has signed in to another site.
func nextPath(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/workspace/") || strings.Contains(next, `\`) || len(next) > maxNextPath {
		return "/workspace"
	}
	return next
}

func redirect(c *call, to string) error {
	c.setHeader("Location", to)
	c.Writer.WriteHeader(http.StatusFound)
	return nil
}
