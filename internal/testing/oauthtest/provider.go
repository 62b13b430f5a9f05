// Package oauthtest is an OAuth 2 provider on loopback that is as strict as real ones: exact redirect
// addresses, PKCE, codes that work once, and refresh tokens whose second use ends the grant.
package oauthtest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

// The client that is registered from the start. It may use any redirect address.
const (
	ClientID     = "our client"
	ClientSecret = "cl1ent+s3cret/="
)

// Settings are how a provider behaves.
type Settings struct {
	// Lifetime is that of the access tokens, in seconds. The default is an hour.
	Lifetime int
	// Resource, if set, must be in each request.
	Resource string
	// NoBasic refuses a client's secret in Basic authentication, and wants it in the form.
	NoBasic bool
	// NoRegistration leaves out dynamic registration.
	NoRegistration bool
	// Before, if set, sees each request for a token first, and says whether it has answered it.
	Before func(http.ResponseWriter, *http.Request) bool
}

type client struct {
	secret    string
	redirects []string
}

// Grant is what a person has allowed a client.
type Grant struct {
	Person, Scope string

	asked        url.Values
	refreshToken string
	ended        bool
}

// Provider is a listening provider, until its test ends.
type Provider struct {
	*httptest.Server
	t testing.TB

	mu                     sync.Mutex
	settings               Settings
	clients                map[string]client
	codes, access, refresh map[string]*Grant
	refreshes              int
	issued                 []string
}

// New starts a provider.
func New(t testing.TB, settings Settings) *Provider {
	p := &Provider{
		t: t, settings: settings, clients: map[string]client{ClientID: {secret: ClientSecret}},
		codes: map[string]*Grant{}, access: map[string]*Grant{}, refresh: map[string]*Grant{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/oauth-authorization-server", p.metadata)
	mux.HandleFunc("POST /register", p.register)
	mux.HandleFunc("POST /token", p.token)
	p.Server = httptest.NewServer(mux)
	t.Cleanup(p.Close)
	return p
}

// Change edits the settings.
func (p *Provider) Change(edit func(*Settings)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit(&p.settings)
}

// Approve is a person who visits address and agrees. It gives the address to which they are sent back.
func (p *Provider) Approve(address, person string) *url.URL {
	p.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	query, isOurs := strings.CutPrefix(address, p.URL+"/authorize?")
	asked, _ := url.ParseQuery(query)
	c, known := p.clients[asked.Get("client_id")]
	back, err := url.Parse(asked.Get("redirect_uri"))
	if !isOurs || !known || err != nil || c.redirects != nil && !slices.Contains(c.redirects, asked.Get("redirect_uri")) || asked.Has("client_secret") ||
		asked.Get("response_type") != "code" || asked.Get("code_challenge_method") != "S256" || asked.Get("resource") != p.settings.Resource {
		p.t.Fatalf("the provider refuses %s", address)
	}
	code := rand.Text()
	p.codes[code] = &Grant{Person: person, Scope: asked.Get("scope"), asked: asked}
	back.RawQuery = url.Values{"code": {code}, "state": {asked.Get("state")}, "iss": {p.URL}}.Encode()
	return back
}

// Seed gives a refresh token of ClientID's that a person got by other means.
func (p *Provider) Seed(person string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := &Grant{Person: person, asked: url.Values{"client_id": {ClientID}}, refreshToken: rand.Text()}
	p.refresh[g.refreshToken] = g
	return g.refreshToken
}

// GrantOf gives the grant of a request's access token, if that is valid.
func (p *Provider) GrantOf(r *http.Request) (Grant, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if g := p.access[token]; isBearer && g != nil && !g.ended {
		return *g, true
	}
	return Grant{}, false
}

// Expire ends every access token before its time.
func (p *Provider) Expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.access)
}

// Revoke ends a person's grants.
func (p *Provider) Revoke(person string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, g := range p.refresh {
		g.ended = g.ended || g.Person == person
	}
}

// Refreshes counts the attempts to use a refresh token.
func (p *Provider) Refreshes() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.refreshes
}

// Issued lists every token that has been given out.
func (p *Provider) Issued() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.issued)
}

type object = map[string]any

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (p *Provider) metadata(w http.ResponseWriter, _ *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	metadata := object{
		"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token",
		"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		"token_endpoint_auth_methods_supported":          []string{"client_secret_basic", "client_secret_post"},
		"authorization_response_iss_parameter_supported": true,
	}
	if !p.settings.NoRegistration {
		metadata["registration_endpoint"] = p.URL + "/register"
	}
	reply(w, http.StatusOK, metadata)
}

func (p *Provider) register(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var asked struct {
		Redirects []string `json:"redirect_uris"`
		Grants    []string `json:"grant_types"`
		Method    string   `json:"token_endpoint_auth_method"`
	}
	if json.NewDecoder(r.Body).Decode(&asked) != nil || len(asked.Redirects) == 0 || !slices.Contains(asked.Grants, "refresh_token") {
		reply(w, http.StatusBadRequest, object{"error": "invalid_client_metadata"})
		return
	}
	id, c := rand.Text(), client{rand.Text(), asked.Redirects}
	p.clients[id], p.issued = c, append(p.issued, c.secret)
	reply(w, http.StatusCreated, object{"client_id": id, "client_secret": c.secret, "redirect_uris": c.redirects, "token_endpoint_auth_method": asked.Method})
}

func (p *Provider) token(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	before := p.settings.Before
	p.mu.Unlock()
	if before != nil && before(w, r) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	id, known := p.clientOf(r)
	if !known {
		reply(w, http.StatusUnauthorized, object{"error": "invalid_client"})
		return
	} else if r.PostFormValue("resource") != p.settings.Resource {
		reply(w, http.StatusBadRequest, object{"error": "invalid_target"})
		return
	}
	g := p.redeem(r)
	if g == nil || g.ended || g.asked.Get("client_id") != id {
		// Some providers quote what they refuse.
		reply(w, http.StatusBadRequest, object{"error": "invalid_grant", "error_description": "bad: " + r.PostForm.Encode()})
		return
	}
	token := "at-" + rand.Text()
	g.refreshToken = "rt-" + rand.Text()
	p.access[token], p.refresh[g.refreshToken], p.issued = g, g, append(p.issued, token, g.refreshToken)
	reply(w, http.StatusOK, object{"access_token": token, "token_type": "bearer", "refresh_token": g.refreshToken, "expires_in": cmp.Or(p.settings.Lifetime, 3600)})
}

func (p *Provider) clientOf(r *http.Request) (id string, known bool) {
	id, secret := r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	if name, password, isBasic := r.BasicAuth(); isBasic {
		if p.settings.NoBasic || secret != "" {
			return "", false
		}
		id, _ = url.QueryUnescape(name)
		secret, _ = url.QueryUnescape(password)
	}
	c, known := p.clients[id]
	return id, known && c.secret == secret
}

func (p *Provider) redeem(r *http.Request) *Grant {
	switch form := r.PostForm; form.Get("grant_type") {
	case "authorization_code":
		g := p.codes[form.Get("code")]
		delete(p.codes, form.Get("code"))
		if g != nil && g.asked.Get("redirect_uri") == form.Get("redirect_uri") &&
			g.asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) {
			return g
		}
	case "refresh_token":
		p.refreshes++
		g := p.refresh[form.Get("refresh_token")]
		if g != nil && g.refreshToken != form.Get("refresh_token") {
			g.ended = true
		}
		return g
	case "client_credentials":
		return &Grant{Person: "the client", Scope: form.Get("scope"), asked: url.Values{"client_id": {ClientID}}}
	}
	return nil
}
