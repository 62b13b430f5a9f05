package gateway

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/auth"
)

const (
	authPath    = "/api/v1/auth/"
	credentials = `"email":"admin@example.com","password":"pass+word 密码"`
)

func login(c *client, password string) reply {
	form := url.Values{"username": {"admin@example.com"}, "password": {password}}
	return c.with("Content-Type", "application/x-www-form-urlencoded").post(authPath+"login/local", form.Encode())
}

// cookies returns those that a reply sets, by name.
func cookies(r reply) map[string]*http.Cookie {
	set := map[string]*http.Cookie{}
	for _, line := range r.header.Values("Set-Cookie") {
		cookie := must(http.ParseSetCookie(line))
		set[cookie.Name] = cookie
	}
	return set
}

func withAdmin(s *site) {
	must(s.app.Accounts.AddUser(s.t.Context(), "admin@example.com", "pass+word 密码", true))
}

func TestTheFirstAdministratorNeedsTheLinkAndSpendsIt(t *testing.T) {
	s := newSite(t)
	browser := s.visitor()
	page, token, _ := strings.Cut(must(s.app.Accounts.SetupPath(t.Context())), "#token=")
	browser.get(page).is(200).headers("Content-Type", "text/html; charset=utf-8")
	browser.get("/static/icon.svg").is(200).headers("Content-Type", "image/svg+xml")
	browser.get("/static/none.js").is(404)
	browser.get(authPath+"setup-status").is(200, "needs_setup", "true", "registration_enabled", "false")

	browser.post(authPath+"initialize", "{"+credentials+"}").refused(403, "link that the server printed")
	browser.post(authPath+"initialize", fmt.Sprintf(`{"email":"admin@example.com","password":"short","setup_token":%q}`, token)).refused(422, "8 to")
	body := fmt.Sprintf(`{%s,"setup_token":%q}`, credentials, token)
	browser.post(authPath+"initialize", body).is(201, "system_role", "admin")

	browser.get(authPath+"me").is(200, "email", "admin@example.com")
	browser.get(authPath+"setup-status").is(200, "needs_setup", "false")
	s.visitor().post(authPath+"initialize", body).is(409)
}

func TestRegistrationIsClosedUnlessOpened(t *testing.T) {
	newSite(t).visitor().post(authPath+"register", "{"+credentials+"}").refused(403, "closed")

	s := newSite(t, func(s *site) { s.app.Accounts = auth.New(s.store, auth.Options{AllowRegistration: true}) })
	s.visitor().post(authPath+"register", "{"+credentials+"}").is(201, "system_role", "user")
	s.visitor().post(authPath+"register", "{"+credentials+"}").is(409)
}

func TestASessionNeedsItsCSRFTokenAndEndsAtLogout(t *testing.T) {
	s := newSite(t, withAdmin)
	browser := s.visitor()
	browser.post("/api/threads", "").is(401, "detail.code", "not_authenticated")
	set := cookies(login(browser, "pass+word 密码").is(200, "expires_in", "604800"))
	session, csrf := set["access_token"], set["csrf_token"]
	if !session.HttpOnly || session.SameSite != http.SameSiteLaxMode || session.Secure || csrf.HttpOnly || csrf.SameSite != http.SameSiteStrictMode {
		t.Errorf("cookies: %v and %v", session, csrf)
	}

	browser.get("/api/models").is(200)
	browser.post("/api/threads", "").is(403, "detail", "CSRF token missing. Include X-CSRF-Token header.")
	browser.with("X-CSRF-Token", "guess").post("/api/threads", "").is(403, "detail", "CSRF token mismatch.")
	browser.with("Authorization", "Bearer guess").post("/api/threads", "").is(401)
	browser.with("X-CSRF-Token", csrf.Value).post("/api/threads", "").is(200)

	equal(t, cookies(browser.post(authPath+"logout", "").is(200))["access_token"].MaxAge, -1)
	s.visitor().with("Cookie", "access_token="+session.Value).get(authPath+"me").is(401, "detail.code", "token_invalid")
}

func TestCookiesAreSecureBehindTLS(t *testing.T) {
	set := cookies(login(newLoneSite(t, withAdmin).visitor().with("X-Forwarded-Proto", "https"), "pass+word 密码").is(200))
	equal(t, set["access_token"].Secure && set["csrf_token"].Secure, true)
}

func TestRepeatedWrongPasswordsAreThrottled(t *testing.T) {
	s := newLoneSite(t, withAdmin)
	s.visitor().post(authPath+"login/local", "{"+credentials+"}").refused(422, "as a form")
	for i := range 5 {
		login(s.visitor().with("X-Forwarded-For", fmt.Sprint("192.0.2.", i)), "wrong").is(401, "detail.code", "invalid_credentials")
	}
	if r := login(s.visitor(), "pass+word 密码").is(429); r.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
}

func TestAForeignOriginCanChangeNothing(t *testing.T) {
	s := newSite(t, withAdmin)
	thread := s.owner.thread("t")
	for _, origin := range []string{"https://example.com", "null", "http://127.0.0.1:1"} {
		s.owner.with("Origin", origin).post(thread+"/runs", say("hello")).refused(403, "Cross-origin")
		login(s.visitor().with("Origin", origin), "pass+word 密码").refused(403, "Cross-origin")
		for _, route := range []string{"register", "initialize", "logout"} {
			s.visitor().with("Origin", origin).post(authPath+route, "").refused(403, "Cross-origin")
		}
	}
	s.owner.with("Origin", s.url).do("PATCH", thread, "").is(200)
}

func TestATokenAlsoWorksAsAnAPIKey(t *testing.T) {
	s := newSite(t)
	token := strings.TrimPrefix(s.owner.header.Get("Authorization"), "Bearer ")
	s.visitor().with("X-Api-Key", token).get("/api/langgraph/v1/auth/me").is(200, "id", "owner")
}

func TestUnknownRoutesAndMethodsGetJSONErrors(t *testing.T) {
	s := newSite(t)
	s.visitor().get("/health").is(200)
	s.owner.get("/api/nothing").is(404)
	equal(t, s.owner.do("PUT", "/api/threads", "").is(405).header.Get("Allow"), "POST")
}
