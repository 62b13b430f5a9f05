package gateway

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/auth/sso"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func newSSOSite(t *testing.T, options sso.Options) (*site, *provider) {
	p := newProvider(t)
	s := newSite(t)
	p.callback = s.url + ssoPath + "/callback"
	options.Issuer, options.ClientID, options.ClientSecret = p.URL, ssoClient, ssoSecret
	for _, node := range s.nodes {
		node.edge().URL, node.sso = must(url.Parse(s.url)), sso.New(options, p.callback)
	}
	return s, p
}

// browse follows redirects as a browser does, and gives the first address that starts with one of stops.
func browse(c *client, path string, stops ...string) (end string) {
	c.t.Helper()
	c.http.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		for _, stop := range stops {
			if strings.HasPrefix(next.URL.Path, stop) {
				end = next.URL.RequestURI()
				return http.ErrUseLastResponse
			}
		}
		return nil
	}
	response := c.open("GET", path, nil)
	response.Body.Close()
	equal(c.t, response.StatusCode, http.StatusFound)
	return end
}

func signOn(c *client, next string) string {
	c.t.Helper()
	return browse(c, ssoPath+"/start?next="+url.QueryEscape(next), "/login", "/workspace")
}

func TestSingleSignOnMakesAnAccountAndKeepsItsRolesCurrent(t *testing.T) {
	s, p := newSSOSite(t, sso.Options{Name: "Acme ID", RolesClaim: "realm.roles", AdminRoles: []string{"ops"}, AllowAnyone: true})
	s.load(probe(t, runtime.Limits{}))
	s.visitor().get("/api/v1/auth/setup-status").is(200, "sso.name", "Acme ID")

	p.vouch(claimSet{"sub": "1", "email": "one@example.com", "realm": claimSet{"roles": []string{"ops", "finance"}}}, nil)
	c := s.visitor()
	equal(t, signOn(c, "/workspace/chats/7?x=1"), "/workspace/chats/7?x=1")
	me := c.get("/api/v1/auth/me").is(200, "email", "one@example.com", "system_role", "admin")
	whoami := func() reply {
		return c.with(csrfHeader, c.get("/api/v1/auth/me").header.Get(csrfHeader)).post(probeActions+"caller", "{}")
	}
	whoami().is(200, "principal.is_admin", "true", "principal.roles", `["admin","ops","finance"]`)

	// The subject is the person. Their address and roles may change, and may be in UserInfo alone.
	p.vouch(claimSet{"sub": "1"}, claimSet{"email": "uno@example.com", "realm": claimSet{"roles": []string{"admin", "sales"}}})
	equal(t, signOn(s.visitor(), "//elsewhere.example"), "/workspace")
	c.get("/api/v1/auth/me").is(200, "id", me.at("id"), "email", "uno@example.com", "system_role", "user")
	whoami().is(200, "principal.is_admin", "false", "principal.roles", `["user","sales"]`)
}

func TestSingleSignOnLetsNobodyElseIn(t *testing.T) {
	s, p := newSSOSite(t, sso.Options{AllowedRoles: []string{"staff"}})
	with := func(name string, value any) claimSet {
		return claimSet{"sub": "1", "email": "one@example.com", "groups": "staff", name: value}
	}
	for name, c := range map[string]struct {
		token, info claimSet
		want        string
	}{
		"the provider's refusal":  {nil, nil, "denied"},
		"no allowed role":         {with("groups", []string{"guests"}), nil, "denied"},
		"an unverified address":   {with("email_verified", false), nil, "denied"},
		"a local user's address":  {with("email", "owner@example.com"), nil, "denied"},
		"no address":              {with("email", nil), nil, "failed"},
		"another client's token":  {with("aud", "other"), nil, "failed"},
		"another issuer's token":  {with("iss", "https://other.example"), nil, "failed"},
		"an expired token":        {with("exp", time.Now().Add(-time.Hour).Unix()), nil, "failed"},
		"another sign-in's token": {with("nonce", "old"), nil, "failed"},
		"another's UserInfo":      {with("groups", nil), claimSet{"sub": "2", "groups": "staff"}, "failed"},
	} {
		p.vouch(c.token, c.info)
		visitor := s.visitor()
		if got := signOn(visitor, ""); got != "/login?error=sso_"+c.want {
			t.Errorf("%s led to %s", name, got)
		}
		visitor.get("/api/v1/auth/me").is(401)
	}

	p.vouch(with("name", "One"), nil)
	starter := s.visitor()
	callback := browse(starter, ssoPath+"/start", ssoPath+"/callback")
	equal(t, browse(s.visitor(), callback, "/"), "/login?error=sso_failed") // another browser
	equal(t, browse(starter, callback, "/"), "/workspace")
	equal(t, browse(starter, callback, "/"), "/login?error=sso_failed") // again

	p.signer = newKey()
	equal(t, signOn(s.visitor(), ""), "/login?error=sso_failed")
}

func TestLinkingByAVerifiedAddressLocksOutWhoeverMadeTheAccount(t *testing.T) {
	s, p := newSSOSite(t, sso.Options{LinkByEmail: true, AllowAnyone: true})
	thread := s.owner.thread("t")
	p.vouch(claimSet{"sub": "1", "email": "owner@example.com"}, nil)
	equal(t, signOn(s.visitor(), ""), "/login?error=sso_denied")

	p.vouch(claimSet{"sub": "1", "email": "Owner@example.com", "email_verified": true}, nil)
	c := s.visitor()
	equal(t, signOn(c, ""), "/workspace")
	c.get(thread).is(200)
	s.owner.get(thread).is(401)

	p.vouch(claimSet{"sub": "2", "email": "owner@example.com", "email_verified": true}, nil)
	equal(t, signOn(s.visitor(), ""), "/login?error=sso_denied")
}

func TestAProviderThatIsDownOrAbsentStopsOnlyItsOwnSignIn(t *testing.T) {
	newSite(t).visitor().get(ssoPath+"/start").refused(404, "not configured")
	s, p := newSSOSite(t, sso.Options{})
	p.Close()
	equal(t, signOn(s.visitor(), ""), "/login?error=sso_failed")
	s.owner.get("/api/v1/auth/me").is(200)
}

func TestSingleSignOnAdmitsByDomainOnlyAVerifiedAddress(t *testing.T) {
	s, p := newSSOSite(t, sso.Options{AllowedDomains: []string{"example.com"}})
	for _, c := range []struct {
		email    string
		verified any
		want     string
	}{
		{"one@Example.com", true, "/workspace"}, {"two@example.com", nil, "/login?error=sso_denied"},
		{"three@notexample.com", true, "/login?error=sso_denied"}, {"four@example.com.test", true, "/login?error=sso_denied"},
	} {
		p.vouch(claimSet{"sub": c.email, "email": c.email, "email_verified": c.verified}, nil)
		equal(t, signOn(s.visitor(), ""), c.want)
	}
}

func TestSingleSignOnDoesWithoutUserInfoIfTheIDTokenIsEnough(t *testing.T) {
	s, p := newSSOSite(t, sso.Options{AllowAnyone: true, AdminRoles: []string{"ops"}})
	for _, c := range []struct {
		status int
		token  claimSet
		want   string
	}{
		{401, claimSet{"sub": "1", "email": "one@example.com"}, "/workspace"},
		{401, claimSet{"sub": "1"}, "/login?error=sso_failed"},
		{503, claimSet{"sub": "1", "email": "one@example.com"}, "/login?error=sso_failed"}, // it may have held their roles
		{503, claimSet{"sub": "1", "email": "one@example.com", "groups": "ops"}, "/workspace"},
	} {
		p.mu.Lock()
		p.token, p.infoStatus = c.token, c.status
		p.mu.Unlock()
		equal(t, signOn(s.visitor(), ""), c.want)
	}
}

func TestSingleSignOnOffersAChoiceOfAccountAndEndsTheOldSession(t *testing.T) {
	s, p := newSSOSite(t, sso.Options{AllowAnyone: true})
	c := s.visitor()
	p.vouch(claimSet{"sub": "1", "email": "one@example.com"}, nil)
	signOn(c, "")
	old := s.visitor()
	old.http.Jar.SetCookies(must(url.Parse(s.url)), c.http.Jar.Cookies(must(url.Parse(s.url))))
	old.get(authPath + "me").is(200)

	// A provider that has no such choice is asked again without it, but only once.
	asked := func(path string) url.Values { return must(url.Parse(browse(c, path, "/"))).Query() }
	const refused = ssoPath + "/callback?error=invalid_request"
	equal(t, asked(ssoPath+"/start").Get("prompt"), "select_account")
	again := asked(refused)
	equal(t, again.Has("state") && !again.Has("prompt"), true)
	equal(t, asked(refused).Get("error"), "sso_failed")
	c.get(authPath+"me").is(200, "email", "one@example.com")

	p.vouch(claimSet{"sub": "2", "email": "two@example.com"}, nil)
	signOn(c, "")
	c.get(authPath+"me").is(200, "email", "two@example.com")
	old.get(authPath + "me").is(401)
}

func TestAnAccountOfSingleSignOnGetsNoPasswordNorARoleThatWouldNotLast(t *testing.T) {
	s, p := newSSOSite(t, sso.Options{AllowAnyone: true, AdminRoles: []string{"ops"}})
	for _, node := range s.nodes {
		node.app.Accounts = auth.New(node.store, auth.Options{RolesFromProvider: true})
	}
	withAdmin(s)
	p.vouch(claimSet{"sub": "1", "email": "one@example.com"}, nil)
	admin, member := signedIn(s), s.visitor()
	signOn(member, "")
	me := member.get(authPath+"me").is(200, "has_password", "false")
	member.with(csrfHeader, me.header.Get(csrfHeader)).post(authPath+"change-password", `{"new_password":"a new password"}`).is(409, "code", "no_password")
	admin.post(peoplePath+me.at("id")+"/reset", "").is(409, "code", "no_password")
	admin.do("PATCH", peoplePath+me.at("id"), `{"system_role":"admin"}`).is(409, "code", "role_from_provider")
	admin.get("/api/admin/users").is(200, "users.1.single_sign_on", "true", "users.*.role_from_provider", "[false,true,false,false]")
}
