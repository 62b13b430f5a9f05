package gateway

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/runtime"
)

const adminPassword = "pass+word 密码"

// needingCredentials gives a path for each route that is not public.
func needingCredentials(s *site) (routes []route) {
	for _, r := range s.routes {
		if !slices.Contains(public, r.Method+" "+r.Path) {
			routes = append(routes, route{r.Method, parameter.ReplaceAllString(r.Path, "x")})
		}
	}
	return routes
}

func TestNoRouteServesAWindowThatShowsAnotherAccount(t *testing.T) {
	s := newSite(t, withAdmin)
	browser := signedIn(s)
	for _, route := range append(needingCredentials(s), route{"POST", authPath + "logout"}) {
		browser.with(accountHeader, "owner").do(route.Method, route.Path, "").is(409, "code", "account_changed")
	}
	id := browser.with(accountHeader, noAccount).get(authPath + "me").is(200).at("id")
	browser.with(accountHeader, id).post("/api/threads", "").is(200)
}

func TestSigningInEndsTheBrowsersOldSessionUnlessItFails(t *testing.T) {
	s := newSite(t, withAdmin)
	browser := s.visitor()
	old := s.visitor().with("Cookie", "access_token="+cookies(login(browser, adminPassword).is(200))["access_token"].Value)
	login(browser, "wrong").is(401)
	old.get(authPath + "me").is(200)
	set := cookies(login(browser.with(accountHeader, noAccount), adminPassword).is(200))
	equal(t, set["access_token"].MaxAge, -1)
	old.get(authPath + "me").is(401)
	browser.get(authPath+"sessions").is(200, "*.current", "[true]")
}

func TestTwoServersOnOneHostKeepTheirSessionsApart(t *testing.T) {
	jar := newClient(t, "").http.Jar // which, like a browser, ignores ports
	var windows []*client
	for i := range 3 {
		window := newLoneSite(t, withAdmin).visitor()
		window.http.Jar = jar
		if i > 0 { // The first is a program's, with the documented names.
			window = window.with(accountHeader, noAccount)
		}
		set := cookies(login(window, adminPassword).is(200))
		me := window.get(authPath + "me").is(200)
		equal(t, me.header.Get(csrfCookieHeader) == "csrf_token", i == 0)
		windows = append(windows, window.with(csrfHeader, set[me.header.Get(csrfCookieHeader)].Value))
	}
	for _, window := range slices.Backward(windows) {
		window.post("/api/threads", "").is(200)
		window.post(authPath+"logout", "").is(200)
		window.get(authPath + "me").is(401)
	}
}

func TestAUserSeesAndEndsTheirOwnSessions(t *testing.T) {
	s := newSite(t, withAdmin)
	phone := s.visitor().with("User-Agent", "a phone")
	login(phone, adminPassword).is(200)
	tablet, laptop := signedIn(s), signedIn(s)
	listed := laptop.get(authPath+"sessions").is(200, "*.current", "[true,false,false]", "2.user_agent", "a phone", "2.address", "127.0.0.1")
	s.owner.get(authPath+"sessions").is(403, "code", "session_required")
	laptop.do("DELETE", authPath+"sessions/"+s.owner.get(tokensPath).at("0.id"), "").is(404)

	laptop.do("DELETE", authPath+"sessions/"+listed.at("2.id"), "").is(200)
	phone.get(authPath + "me").is(401)
	tablet.get(authPath + "me").is(200)
	laptop.do("DELETE", authPath+"sessions", "").is(200)
	tablet.get(authPath + "me").is(401)
	laptop.get(authPath + "me").is(200)
}

func TestChangingAPasswordNeedsTheOldOneAndEndsOtherSessions(t *testing.T) {
	s := newSite(t, withAdmin)
	elsewhere, browser := signedIn(s), signedIn(s)
	change := func(old, password string) reply {
		return browser.post(authPath+"change-password", fmt.Sprintf(`{"current_password":%q,"new_password":%q}`, old, password))
	}
	change("wrong", "a new password").is(403, "code", "wrong_password")
	change(adminPassword, "short").is(422, "code", "password_length")
	elsewhere.get(authPath + "me").is(200)

	change(adminPassword, "a new password").is(200)
	elsewhere.get(authPath + "me").is(401)
	browser.get(authPath + "me").is(200)
	login(s.visitor(), "a new password").is(200)
	login(s.visitor(), adminPassword).is(401)
	for range 3 {
		change("wrong", "a third password").is(403)
	}
	change("a new password", "a third password").is(http.StatusTooManyRequests, "code", "throttled")
}

func TestALimitedTokenCallsItsActionsAndNothingElse(t *testing.T) {
	s := newSite(t, withAdmin).load(notes(t, true), probe(t, runtime.Limits{}))
	browser := signedIn(s)
	limited := func(plugins string) *client {
		made := browser.post(tokensPath, `{"plugins":`+plugins+`}`).is(201, "plugins", plugins)
		return s.visitor().with("Authorization", "Bearer "+made.at("token"))
	}
	whole, one := limited(`["acme.notes"]`), limited(`["acme.notes/add"]`)
	one.post(notesActions+"add", `{"text":"a note"}`).is(200)
	one.post(notesActions+"list", "{}").is(403, "code", "token_limited")
	whole.post(notesActions+"list", "{}").is(200)
	whole.post(probeActions+"caller", "{}").is(403)
	whole.post("/api/plugins/acme.notes/tools/count_notes", "{}").is(403)
	inCookie := s.visitor().with("Cookie", "csrf_token=c; access_token="+strings.TrimPrefix(whole.header.Get("Authorization"), "Bearer ")).with(csrfHeader, "c")
	for _, route := range needingCredentials(s) {
		whole.do(route.Method, route.Path, "").is(403, "code", "token_limited")
		inCookie.do(route.Method, route.Path, "").is(403, "code", "token_limited")
	}
	for _, useless := range []string{`[]`, `[""]`, `["acme.note"]`, `["acme.notes/"]`, `["acme.notes/count_notes"]`} {
		browser.post(tokensPath, `{"plugins":`+useless+`}`).is(422)
	}
}
