package gateway

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
)

// Browsers keep cookies by host name and not by port, so two servers on one host would overwrite each
// other's. The workspace's cookies therefore end in a suffix that is the site's own. Other clients get the
// plain names, which are DeerFlow's.
const (
	sessionCookie = "access_token"
	csrfCookie    = "csrf_token"
)

// siteSuffix is the same at every gateway of a site.
func (s *Server) siteSuffix(c *call) string {
	site := c.visit.Host
	if public := s.edge().URL; public != nil {
		site = public.String()
	}
	return fmt.Sprintf("_%.4x", sha256.Sum256([]byte(site)))
}

// suffixInUse is that of the cookies that the request is signed in with. The site's own come first.
func (s *Server) suffixInUse(c *call) string {
	if own := s.siteSuffix(c); cookie(c.Request, sessionCookie+own) != "" {
		return own
	}
	return ""
}

func cookie(r *http.Request, name string) string {
	if c, err := r.Cookie(name); err == nil {
		return c.Value
	}
	return ""
}

func setCookies(c *call, suffix, session, csrf string, maxAge int) {
	setCookie(c, &http.Cookie{Name: sessionCookie + suffix, Value: session, MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	setCookie(c, &http.Cookie{Name: csrfCookie + suffix, Value: csrf, MaxAge: maxAge, SameSite: http.SameSiteStrictMode})
}

// setCookie takes a Path that is below the site's prefix.
func setCookie(c *call, cookie *http.Cookie) {
	cookie.Path = cmp.Or(c.prefix+cookie.Path, "/")
	// Believing a forged header would only make the sender's own cookies stricter.
	cookie.Secure = c.visit.Scheme == "https" || c.Request.Header.Get("X-Forwarded-Proto") == "https"
	http.SetCookie(c.Writer, cookie)
}
