package gateway

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"
)

const (
	ssoClient = "deerflow"
	ssoSecret = "the-clients-secret"
)

type claimSet = map[string]any

// provider is an OpenID Connect provider with one client, which must use PKCE.
type provider struct {
	*httptest.Server
	callback string
	key      *ecdsa.PrivateKey // the published one

	mu          sync.Mutex
	signer      *ecdsa.PrivateKey
	token, info claimSet              // what it says of whoever comes next; a nil token denies them
	infoStatus  int                   // if not zero, all that UserInfo answers
	codes       map[string]url.Values // the requests that were authorised and not yet redeemed
}

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func newProvider(t testing.TB) *provider {
	p := &provider{key: newKey(), codes: map[string]url.Values{}}
	p.signer = p.key
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(http.ResponseWriter, *http.Request) any{
		"GET /.well-known/openid-configuration": p.describe, "GET /keys": p.keys,
		"GET /authorize": p.authorize, "POST /token": p.redeem, "GET /userinfo": p.userInfo,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			p.mu.Lock()
			defer p.mu.Unlock()
			w.Header().Set("Content-Type", "application/json")
			body := answer(w, r)
			if code, refused := body.(string); refused {
				w.WriteHeader(http.StatusBadRequest)
				body = claimSet{"error": code}
			}
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	p.Server = httptest.NewServer(mux)
	t.Cleanup(p.Close)
	return p
}

func (p *provider) vouch(token, info claimSet) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.token, p.info = token, info
}

func (p *provider) describe(http.ResponseWriter, *http.Request) any {
	return claimSet{
		"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token",
		"userinfo_endpoint": p.URL + "/userinfo", "jwks_uri": p.URL + "/keys", "id_token_signing_alg_values_supported": []string{"ES256"},
	}
}

func (p *provider) keys(http.ResponseWriter, *http.Request) any {
	return jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: p.key.Public(), Algorithm: "ES256", Use: "sig"}}}
}

func (p *provider) authorize(w http.ResponseWriter, r *http.Request) any {
	q := r.URL.Query()
	if q.Get("client_id") != ssoClient || q.Get("redirect_uri") != p.callback || q.Get("response_type") != "code" ||
		q.Get("code_challenge_method") != "S256" || !slices.Contains(strings.Fields(q.Get("scope")), "openid") {
		return "invalid_request"
	}
	back := url.Values{"state": q["state"], "error": {"access_denied"}}
	if p.token != nil {
		back = url.Values{"state": q["state"], "code": {rand.Text()}}
		p.codes[back.Get("code")] = q
	}
	http.Redirect(w, r, p.callback+"?"+back.Encode(), http.StatusFound)
	return nil
}

func (p *provider) redeem(_ http.ResponseWriter, r *http.Request) any {
	if id, secret, _ := r.BasicAuth(); id != ssoClient || secret != ssoSecret {
		return "invalid_client"
	}
	asked, known := p.codes[r.PostFormValue("code")]
	delete(p.codes, r.PostFormValue("code"))
	if !known || r.PostFormValue("grant_type") != "authorization_code" || r.PostFormValue("redirect_uri") != p.callback ||
		oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) != asked.Get("code_challenge") {
		return "invalid_grant"
	}
	claims := claimSet{"iss": p.URL, "aud": ssoClient, "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Get("nonce")}
	maps.Copy(claims, p.token)
	signed := must(must(jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: p.signer}, nil)).Sign(must(json.Marshal(claims))))
	return claimSet{"access_token": "access", "token_type": "Bearer", "id_token": must(signed.CompactSerialize())}
}

func (p *provider) userInfo(w http.ResponseWriter, r *http.Request) any {
	if p.infoStatus != 0 {
		w.WriteHeader(p.infoStatus)
		return nil
	}
	if r.Header.Get("Authorization") != "Bearer access" {
		return "invalid_token"
	}
	claims := claimSet{"sub": p.token["sub"]}
	maps.Copy(claims, p.info)
	return claims
}
