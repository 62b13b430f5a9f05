package gateway

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/oauthtest"
	"github.com/deerflow-wasm/deerflow/runtime"
)

const courierSecrets = "/api/plugins/test.courier/me/secrets"

// service is a third party's API. It echoes the credential that it gets, and names the provider's person.
type service struct {
	url, host string
	last      atomic.Value // the last Authorization
}

func newService(t *testing.T, provider *oauthtest.Provider) *service {
	s := new(service)
	s.last.Store("")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.last.Store(r.Header.Get("Authorization"))
		if provider != nil {
			grant, valid := provider.GrantOf(r)
			if !valid {
				w.WriteHeader(http.StatusUnauthorized)
			}
			fmt.Fprint(w, grant.Person, ": ")
		}
		fmt.Fprint(w, r.Header.Get("Authorization"))
	}))
	t.Cleanup(server.Close)
	s.url, s.host = server.URL, server.Listener.Addr().String()
	return s
}

func (s *site) loadCourier(name string, secret hostfuncs.UserSecret) *site {
	grant := hostfuncs.Grant{HTTP: []string{"127.0.0.1"}, UserSecrets: map[string]hostfuncs.UserSecret{name: secret}}
	return s.load(runtime.Source{Name: "courier", Path: guesttest.Bundle(s.t, "testdata/guests/courier"), Grant: grant})
}

func accountAt(provider *oauthtest.Provider, api *service) hostfuncs.UserSecret {
	return hostfuncs.UserSecret{Hosts: []string{api.host}, OAuth: &hostfuncs.OAuth{
		AuthorizeURL: provider.URL + "/authorize", TokenURL: provider.URL + "/token", Scopes: []string{"mail"},
		ClientID: oauthtest.ClientID, ClientSecret: oauthtest.ClientSecret,
	}}
}

func (c *client) sendSecret(name string, to *service) string {
	c.t.Helper()
	return c.post("/api/plugins/test.courier/actions/send", fmt.Sprintf(`{"url":%q,"secret":%q}`, to.url, name)).is(200).at("")
}

// comeBack follows the provider's redirect, and gives the outcome that the page is told.
func (c *client) comeBack(address *url.URL) string {
	c.t.Helper()
	staying, browser := *c, *c.http
	browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	staying.http = &browser
	return must(url.Parse(staying.get(address.RequestURI()).is(302).header.Get("Location"))).Query().Get("outcome")
}

func (c *client) connect(provider *oauthtest.Provider, route, person string) {
	c.t.Helper()
	equal(c.t, c.comeBack(provider.Approve(c.post(route, "").is(200).at("url"), person)), "connected")
}

func (s *site) neverLogged(secrets ...string) {
	s.t.Helper()
	for _, secret := range secrets {
		if strings.Contains(s.pluginLog.String(), secret) {
			s.t.Errorf("%s is in the log", secret)
		}
	}
}

func has(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in %.2000q", part, text)
	}
}

func TestAPastedSecretGoesOnlyWhereItsUserAgreed(t *testing.T) {
	api, added := newService(t, nil), newService(t, nil)
	s := newSite(t).loadCourier("token", hostfuncs.UserSecret{Hosts: []string{api.host}})
	s.owner.get(courierSecrets).is(200, "secrets.0.title", "API token", "secrets.0.state", "missing", "secrets.0.hosts.0", api.host)
	has(t, s.owner.sendSecret("token", api), "add it on the plugin's card")
	for _, bad := range []string{`""`, `"ab"`, `"two\nlines"`, `"` + strings.Repeat("x", 9000) + `"`} {
		s.owner.do("PUT", courierSecrets+"/token", `{"value":`+bad+`}`).is(422, "code", "secret_value")
	}
	s.owner.do("PUT", courierSecrets+"/account", `{"value":"not granted"}`).is(404)
	saved := s.owner.do("PUT", courierSecrets+"/token", `{"value":"\ufeff owners-t0ken\u00a0\r\n"}`).is(200, "secrets.0.state", "set")
	equal(t, strings.Contains(string(saved.raw), "owners-t0ken"), false)
	equal(t, s.owner.sendSecret("token", api), "Bearer [redacted]")
	equal(t, api.last.Load(), "Bearer owners-t0ken")
	s.other.get(courierSecrets).is(200, "secrets.0.state", "missing")
	s.other.post("/api/plugins/test.courier/actions/given", "{}").is(200, "token", "false")
	has(t, s.other.sendSecret("token", api), "none has been given")
	has(t, s.owner.sendSecret("token", added), "the operator has not granted it")

	s.loadCourier("token", hostfuncs.UserSecret{Hosts: []string{api.host, added.host}})
	s.owner.get(courierSecrets).is(200, "secrets.0.state", "set", "secrets.0.new_hosts.0", added.host)
	equal(t, s.owner.sendSecret("token", api), "Bearer [redacted]")
	has(t, s.owner.sendSecret("token", added), "has not allowed it to go to this host")
	s.owner.do("PUT", courierSecrets+"/token", fmt.Sprintf(`{"value":"from an old page","hosts":[%q]}`, api.host)).is(409, "code", "secret_hosts_changed")
	equal(t, added.last.Load(), "")
	s.owner.do("PUT", courierSecrets+"/token", fmt.Sprintf(`{"hosts":[%q,%q]}`, api.host, added.host)).is(200)
	s.owner.sendSecret("token", added)
	equal(t, added.last.Load(), "Bearer owners-t0ken")

	s.owner.do("DELETE", courierSecrets+"/token", "").is(200, "secrets.0.state", "missing")
	has(t, s.owner.sendSecret("token", api), "none has been given")
	for _, event := range []string{"secret_set", "secret_allowed", "secret_removed"} {
		has(t, s.pluginLog.String(), "audit="+event)
	}
	s.neverLogged("owners-t0ken")
}

func TestWithNoClientInTheGrantAnAccountsTokenIsPasted(t *testing.T) {
	api := newService(t, nil)
	s := newSite(t).loadCourier("account", hostfuncs.UserSecret{Hosts: []string{api.host}})
	s.owner.post(courierSecrets+"/account/connect", "").is(409, "code", "secret_is_pasted")
	s.owner.do("PUT", courierSecrets+"/account", `{"value":"personal-t0ken"}`).is(200)
	s.owner.sendSecret("account", api)
	equal(t, api.last.Load(), "Bearer personal-t0ken")
}

func TestOnlyTheSessionThatBeganASignInFinishesItAndOnlyOnce(t *testing.T) {
	provider := oauthtest.New(t, oauthtest.Settings{NoBasic: true})
	api := newService(t, provider)
	s := newSite(t).loadCourier("account", accountAt(provider, api))
	begin := func(c *client) *url.URL {
		return provider.Approve(c.post(courierSecrets+"/account/connect", "").is(200).at("url"), "Ann")
	}
	token, _, err := s.app.Accounts.CreateToken(t.Context(), 0, "owner@example.com", "")
	elsewhere := s.visitor().with("Authorization", "Bearer "+must(token, err))

	back := begin(s.owner)
	begin(s.other)
	equal(t, s.other.comeBack(back), "stale")
	equal(t, elsewhere.comeBack(back), "stale")
	equal(t, s.owner.comeBack(back), "connected")
	equal(t, s.owner.comeBack(back), "stale")
	equal(t, s.owner.sendSecret("account", api), "Ann: Bearer [redacted]")
	s.other.get(courierSecrets).is(200, "secrets.0.state", "missing")

	for outcome, answer := range map[string]string{"declined": "error=access_denied", "failed": "code=guessed"} {
		back = begin(s.other)
		back.RawQuery = "state=" + back.Query().Get("state") + "&" + answer
		equal(t, s.other.comeBack(back), outcome)
	}

	// A redirect would take the code and the client's secret along.
	other := newService(t, nil)
	other.last.Store("no request")
	provider.Change(func(o *oauthtest.Settings) {
		o.Before = func(w http.ResponseWriter, r *http.Request) bool {
			http.Redirect(w, r, other.url, http.StatusTemporaryRedirect)
			return true
		}
	})
	equal(t, s.other.comeBack(begin(s.other)), "failed")
	equal(t, other.last.Load(), "no request")

	// Nor does a token go to a provider that took the place of its own.
	moved := accountAt(provider, api)
	moved.OAuth.TokenURL = other.url
	s.loadCourier("account", moved)
	s.owner.get(courierSecrets).is(200, "secrets.0.state", "reconnect")
	has(t, s.owner.sendSecret("account", api), "must be connected again")
	has(t, s.pluginLog.String(), "audit=account_connected")
	s.neverLogged(append(provider.Issued(), oauthtest.ClientSecret, url.QueryEscape(oauthtest.ClientSecret))...)
}

func TestATokenIsRefreshedOnceAndOnlyARefusalEndsIt(t *testing.T) {
	provider := oauthtest.New(t, oauthtest.Settings{Lifetime: 1})
	api := newService(t, provider)
	s := newSite(t).loadCourier("account", accountAt(provider, api))
	s.owner.connect(provider, courierSecrets+"/account/connect", "Ann")
	s.other.connect(provider, courierSecrets+"/account/connect", "Bo")
	time.Sleep(time.Second)

	s.owner.post("/api/plugins/test.courier/actions/given", "{}").is(200, "account", "true")
	equal(t, provider.Refreshes(), 0)

	for _, status := range []int{http.StatusServiceUnavailable, http.StatusUnauthorized} {
		provider.Change(func(o *oauthtest.Settings) {
			o.Before = func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(status); return true }
		})
		has(t, s.owner.sendSecret("account", api), "could not be refreshed just now")
		s.owner.get(courierSecrets).is(200, "secrets.0.state", "set")
	}

	provider.Change(func(o *oauthtest.Settings) {
		o.Lifetime, o.Before = 3600, func(http.ResponseWriter, *http.Request) bool { time.Sleep(200 * time.Millisecond); return false }
	})
	var calls sync.WaitGroup
	for range 6 {
		calls.Go(func() { equal(t, s.owner.sendSecret("account", api), "Ann: Bearer [redacted]") })
	}
	calls.Wait()
	equal(t, provider.Refreshes(), 1)

	provider.Revoke("Bo")
	for range 2 {
		has(t, s.other.sendSecret("account", api), "must be connected again")
	}
	equal(t, provider.Refreshes(), 2)
	s.other.get(courierSecrets).is(200, "secrets.0.state", "reconnect")
	s.other.connect(provider, courierSecrets+"/account/connect", "Bo")
	equal(t, s.other.sendSecret("account", api), "Bo: Bearer [redacted]")
	s.neverLogged(provider.Issued()...)
}

func TestATokenThatIsTurnedAwayIsRefreshedAtMostOnceAMinute(t *testing.T) {
	provider := oauthtest.New(t, oauthtest.Settings{})
	api := newService(t, provider)
	s := newSite(t).loadCourier("account", accountAt(provider, api))
	s.owner.connect(provider, courierSecrets+"/account/connect", "Ann")
	provider.Expire()
	equal(t, s.owner.sendSecret("account", api), "Ann: Bearer [redacted]")
	provider.Expire()
	equal(t, s.owner.sendSecret("account", api), ": Bearer [redacted]")
	equal(t, provider.Refreshes(), 1)
	s.owner.get(courierSecrets).is(200, "secrets.0.state", "set")
}
