package hostfuncs

import (
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

const written = "{{secret:token}}"

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestAPlaceholderThatWouldGoUnfilledIsRefused(t *testing.T) {
	api := newSite(t, echo)
	header := func(name, value string) fetchRequest {
		return fetchRequest{URL: api.URL, Header: http.Header{name: {value}}}
	}
	body := func(text string) fetchRequest { return fetchRequest{URL: api.URL, Method: "POST", Body: []byte(text)} }
	users := newTestHost(t, ownSecretConfig([]string{api.host}, []string{api.host}, nil))
	for reason, requests := range map[string][]fetchRequest{
		"a request's body or form; put it in a header": {
			body(`{"key":"` + written + `"}`), body(url.Values{"key": {written}}.Encode()), body("--b\r\n\r\n" + written + "\r\n--b--"),
			body(`"\u007b\u007bsecret:token\u007d\u007d"`), body("<k>&#123;&#123;secret:token&#125;&#125;</k>"), body("Bearer {secret:token}"),
			body(inBase64("a" + written)), body(strings.Repeat("secret token ", 1000) + written),
			{URL: api.URL, Header: bearer, Body: []byte("a=1&key=" + url.QueryEscape(written))},
		},
		"a URL's host, path or fragment": {{URL: api.URL + "/bot" + written}, {URL: api.URL + "/" + url.PathEscape(written) + "/me"}, {URL: api.URL + "?a#" + written}},
		"send those by Basic":            {{URL: "http://me:" + written + "@" + api.host}, {URL: "http://" + url.UserPassword("me", written).String() + "@" + api.host}},
		"a header's name":                {header(written, "1")},
		"only the server sets":           {header("proxy-authorization", written)},
		"write exactly {{secret:token}}": {
			header("X-Key", "{secret:token}"), header("X-Key", "{{ secret: token }}"), header("X-Key", "{{SECRET:TOKEN}}"), header("X-Key", "${{ secrets.token }}"),
			header("X-Key", "{{secret:token}"), header("Cookie", "k="+url.QueryEscape(written)), header("X-Key", inBase64("me:"+written)),
			header("X-Key", hex.EncodeToString([]byte(written))), header("Authorization", "Basic "+inBase64("me:"+url.QueryEscape(written))),
			{URL: api.URL + "?k=" + url.QueryEscape(url.QueryEscape(written))}, {URL: api.URL + "?k=%7Bsecret%3Atoken%7D"},
		},
	} {
		for _, request := range requests {
			for _, h := range []*testHost{hostWithToken(t, api, api), users} {
				_, err := h.as("owner").fetchOne(t.Context(), request)
				wantError(t, err, statusInvalid, reason)
			}
		}
	}
	if api.requests.Load() != 0 {
		t.Error("a request arrived")
	}

	for _, request := range []fetchRequest{
		body("Write {{secret:name}}, or {{secret:token2}}, or " + inBase64("{{secret:tokens}}")), {URL: api.URL + "/wiki/{{secret:name}}"},
		body("env: ${{ secrets.token }}\nsign({secret: token})"), {URL: api.URL + "?q=" + url.QueryEscape("${{ secrets.token }}")},
		{URL: api.URL, Header: bearer, Body: []byte(`{"comment":"We write ` + written + ` here."}`)},
	} {
		fetched(t, hostWithToken(t, api, api).as("owner"), request)
	}
}

func FuzzUnfilled(f *testing.F) {
	f.Add("a={secret:to", "ken}İ")
	n := &network{secretNames: []string{"token"}}
	f.Fuzz(func(t *testing.T, before, after string) {
		_ = n.refuseUnfilled(fetchRequest{URL: before + after, Header: http.Header{"Authorization": {before + after}}, Body: []byte(before + after)})
		if n.mentioned(before+written+after, nil) != "token" {
			t.Error("the placeholder was missed")
		}
	})
}
