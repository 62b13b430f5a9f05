package hostfuncs

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs/internal/hostrule"
)

const token = `Tk9/zq+W<x>&"7 mR2=vb`

var bearer = http.Header{"X-Key": {"Bearer {{secret:token}}"}}

// hostWithToken may reach both sites, and send the token to the first.
func hostWithToken(t *testing.T, api, other *site) *testHost {
	return newTestHost(t, Config{
		Permissions: Permissions{HTTP: []string{"*"}, Secrets: []string{"token", "absent"}},
		Grant: Grant{HTTP: []string{api.host, other.host}, Secrets: map[string]Secret{
			"token": {Value: token, Hosts: []string{api.host}}, "unasked": {Value: "another-value", Hosts: []string{api.host}},
		}},
	})
}

func TestSecretIsFilledIntoHeaderAndQueryButNotBody(t *testing.T) {
	api := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		fmt.Fprint(w, r.Header.Get("X-Key") == "Bearer "+token, query.Get("raw") == token, query.Get("escaped") == token, r.ContentLength)
	})
	got := fetched(t, hostWithToken(t, api, api).as("owner"), fetchRequest{
		URL: api.URL + "?raw={{secret:token}}&escaped=" + url.QueryEscape("{{secret:token}}"), Header: bearer, Body: []byte("{{secret:token}}"),
	})
	if string(got.Body) != "true true true 16" || got.URL != api.URL+"?raw=[redacted]&escaped=[redacted]" {
		t.Errorf("got %s from %s", got.Body, got.URL)
	}
}

func TestSecretIsFilledIntoBasicAuthentication(t *testing.T) {
	api, other := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		fmt.Fprint(w, password == token, " ", r.Header.Get("Authorization"))
	}), newSite(t, echo)
	h := hostWithToken(t, api, other)
	header := http.Header{"authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte("me:{{secret:token}}"))}}
	if got := fetched(t, h.as("owner"), fetchRequest{URL: api.URL, Header: header}); string(got.Body) != "true Basic bWU6[redacted]" {
		t.Errorf("got %s", got.Body)
	}
	_, err := h.as("owner").fetchOne(t.Context(), fetchRequest{URL: other.URL, Header: header})
	wantError(t, err, statusDenied, "sending the secret token to "+other.host)
}

func TestSecretGoesNowhereElse(t *testing.T) {
	api, other := newSite(t, echo), newSite(t, echo)
	h := hostWithToken(t, api, other)
	for _, c := range []struct {
		request fetchRequest
		status  byte
		text    string
	}{
		{fetchRequest{URL: other.URL, Header: bearer}, statusDenied, "sending the secret token to " + other.host},
		{fetchRequest{URL: other.URL + "?k={{secret:token}}"}, statusDenied, "sending the secret token"},
		{fetchRequest{URL: api.URL + "?k={{secret:unasked}}"}, statusDenied, "do not ask for it"},
		{fetchRequest{URL: api.URL + "?k={{secret:absent}}"}, statusDenied, "has not granted"},
		{fetchRequest{URL: api.URL + "/{{secret:token}}"}, statusInvalid, "put it in a header or the query"},
		{fetchRequest{URL: api.URL + "?k=%4{{secret:token}}"}, statusInvalid, "not after a %"},
		{fetchRequest{URL: api.URL + "?k=" + strings.Repeat("{{secret:token}}", 5)}, statusLimit, "4 secrets"},
	} {
		_, err := h.as("owner").fetchOne(t.Context(), c.request)
		wantError(t, err, c.status, c.text)
	}
	if api.requests.Load()+other.requests.Load() != 0 {
		t.Error("a request arrived")
	}
	wantText(t, h.log.String(), "secrets: {absent: {value: $ABSENT, hosts: ['"+api.host+"']}}")
}

func TestSecretNeedsTLSUnlessTheOperatorChoseOtherwise(t *testing.T) {
	for granted, want := range map[string]bool{"a.example": false, "*.example": false, "a.example:80": true} {
		s := newSecret("token", Secret{Value: token, Hosts: []string{granted}})
		if got := s.mayGoTo(destination{hostrule.Rule{Name: "a.example", Port: 80}, false}); got != want {
			t.Errorf("granted for %s, over plain http: %v", granted, got)
		}
	}
}

func TestRedirectElsewhereTakesNoSecretAlong(t *testing.T) {
	other := newSite(t, echo)
	api := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/leak" {
			http.Redirect(w, r, other.URL+"?k="+url.QueryEscape(r.Header.Get("X-Key")), http.StatusFound)
		}
		echo(w, r)
	})
	h := hostWithToken(t, api, other)
	for _, target := range []string{"/leak", "?k={{secret:token}}&redirect=" + other.URL} {
		_, err := h.as("owner").fetchOne(t.Context(), fetchRequest{URL: api.URL + target, Header: bearer})
		wantError(t, err, statusDenied, "could take the secret token")
	}
	if other.requests.Load() != 0 {
		t.Error("a request arrived")
	}

	if got := fetched(t, h.as("owner"), fetchRequest{URL: api.URL + "?redirect=" + other.URL, Header: bearer}); strings.Contains(string(got.Body), "X-Key") {
		t.Errorf("another host got %s", got.Body)
	}
	got := fetched(t, h.as("owner"), fetchRequest{URL: api.URL + "?redirect=/moved", Header: bearer})
	wantText(t, string(got.Body), "X-Key: Bearer [redacted]")
}

func TestEchoedSecretIsBlankedInCommonEncodings(t *testing.T) {
	quoted, _ := json.Marshal(token)
	echoes := []string{
		token, strings.ToLower(token), string(quoted), strings.ReplaceAll(string(quoted), "/", `\/`), fmt.Sprintf("%q", token),
		url.QueryEscape(token), url.PathEscape(token), html.EscapeString(token), hex.EncodeToString([]byte(token)),
		"Tk9/zq+W&lt;x&gt;&amp;&quot;7 mR2=vb",
	}
	for _, before := range []string{"", "a", "ab", "Bearer "} {
		for _, after := range []string{"", ":pw"} {
			whole := []byte(before + token + after)
			echoes = append(echoes, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
		}
	}
	api := newSite(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["X-Echo"] = echoes
		w.Header().Set("Content-Encoding", "gzip")
		packer := gzip.NewWriter(w)
		defer packer.Close()
		fmt.Fprint(packer, strings.Join(echoes, "\n"))
	})
	// The request has no placeholder: the host may be showing an earlier one.
	got := fetched(t, hostWithToken(t, api, api).as("owner"), fetchRequest{URL: api.URL})
	for i, line := range append(strings.Split(string(got.Body), "\n"), got.Header["X-Echo"]...) {
		if !strings.Contains(line, blank) || len(line) > len(blank)+17 {
			t.Errorf("%s became %s", echoes[i%len(echoes)], line)
		}
	}
}

func TestSecretCannotBeReadInSlicesOrUnderAnotherEncoding(t *testing.T) {
	api := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept-Encoding") == "br" || r.URL.Path == "/brotli" {
			w.Header().Set("Content-Encoding", "br")
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(token))
	})
	s := hostWithToken(t, api, api).as("owner")
	got := fetched(t, s, fetchRequest{URL: api.URL, Header: http.Header{"range": {"bytes=0-3"}, "Accept-Encoding": {"br"}}})
	if string(got.Body) != blank || got.Header.Get("Content-Length") != "" {
		t.Errorf("got %q with %v", got.Body, got.Header)
	}
	_, err := s.fetchOne(t.Context(), fetchRequest{URL: api.URL + "/brotli"})
	wantError(t, err, statusFailed, "can't be searched for secrets")

	if got := fetched(t, hostGranted(t, api.host).as("owner"), fetchRequest{URL: api.URL, Header: http.Header{"Range": {"bytes=0-3"}}}); got.Status != 206 {
		t.Errorf("with no secret, a range got %d", got.Status)
	}
}

func TestSecretIsBlankedFromAnError(t *testing.T) {
	api := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := w.(http.Hijacker).Hijack()
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n%s\r\n\r\n", r.Header.Get("X-Key")) // net/http quotes a bad line
	})
	_, err := hostWithToken(t, api, api).as("owner").fetchOne(t.Context(), fetchRequest{URL: api.URL, Header: bearer})
	wantError(t, err, statusFailed, "Bearer "+blank)
}
