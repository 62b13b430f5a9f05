package gateway

import (
	"strings"
	"testing"
)

const tokensPath = authPath + "tokens"

func signedIn(s *site) *client {
	browser := s.visitor()
	return browser.with("X-CSRF-Token", cookies(login(browser, "pass+word 密码").is(200))["csrf_token"].Value)
}

func TestAPersonalTokenWorksUntilItsOwnerRevokesIt(t *testing.T) {
	s := newSite(t, withAdmin)
	browser := signedIn(s)
	browser.get(tokensPath).is(200, "", "[]")
	made := browser.post(tokensPath, `{"name":"report"}`).is(201, "name", "report")
	program, own := s.visitor().with("Authorization", "Bearer "+made.at("token")), tokensPath+"/"+made.at("id")
	program.get(authPath+"me").is(200, "email", "admin@example.com")
	program.post(tokensPath, "{}").refused(403, "cannot make tokens")

	listed := browser.get(tokensPath).is(200, "*.name", `["report"]`).at("")
	if strings.Contains(listed, made.at("token")) || strings.Contains(s.other.get(tokensPath).is(200).at(""), made.at("id")) {
		t.Error("a listing shows the secret, or another user's token")
	}
	s.user("second-admin", true).do("DELETE", own, "").is(404)
	program.get(authPath + "me").is(200)

	browser.do("DELETE", own, "").is(200)
	program.get(authPath + "me").is(401)
}

func TestPersonalTokensAreLimitedInNameAndNumber(t *testing.T) {
	s := newSite(t, withAdmin)
	browser := signedIn(s)
	browser.post(tokensPath, `{"name":"`+strings.Repeat("名", 101)+`"}`).refused(422, "100 characters")
	for range maxTokens {
		browser.post(tokensPath, `{"name":"`+strings.Repeat("名", 100)+`"}`).is(201)
	}
	browser.post(tokensPath, "{}").refused(409, "revoke one first")
}
