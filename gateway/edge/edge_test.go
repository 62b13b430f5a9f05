package edge

import (
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"
)

func public(t *testing.T, address string) *url.URL {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestOnlyOurOwnNamesAreAnswered(t *testing.T) {
	rules := Rules{URL: public(t, "https://chat.example.com/ai"), Hosts: []string{"inner.example"}}
	for host, want := range map[string]bool{
		"localhost:2026": true, "LOCALHOST.": true, "127.0.0.1:1": true, "[::1]:2026": true, "192.0.2.7": true,
		"chat.example.com": true, "Chat.Example.com:8443": true, "inner.example:80": true,
		"": false, "rebound.example": false, "localhost.rebound.example": false, "127.0.0.1.rebound.example": false,
		"x@localhost": false, "localhost/x": false, "localhost:1; script-src *": false, "[::1%25a;b]": false,
	} {
		if got := rules.Answers(host); got != want {
			t.Errorf("Answers(%q) = %v", host, got)
		}
	}
}

func TestForwardedHeadersAreBelievedOnlyFromOurProxies(t *testing.T) {
	rules := Rules{Proxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}
	for _, c := range []struct{ peer, hops, client, origin string }{
		{"192.0.2.1:5", "198.51.100.9", "192.0.2.1", "http://inner"},
		{"10.0.0.1:5", "198.51.100.9", "198.51.100.9", "https://outer"},
		{"[::ffff:10.0.0.1]:5", "198.51.100.9:77", "198.51.100.9", "https://outer"},
		{"10.0.0.1:5", "203.0.113.1, 198.51.100.9, 10.0.0.2", "198.51.100.9", "https://outer"},
		{"10.0.0.1:5", "198.51.100.9, unknown", "10.0.0.1", "https://outer"},
		{"10.0.0.1:5", "", "10.0.0.1", "https://outer"},
	} {
		request := httptest.NewRequest("GET", "http://inner/", nil)
		request.RemoteAddr = c.peer
		request.Header.Set("X-Forwarded-For", c.hops)
		request.Header.Set("X-Forwarded-Host", "forged, outer")
		request.Header.Set("X-Forwarded-Proto", "https")
		if v := rules.Visit(request); v.Client.String() != c.client || v.Origin() != c.origin {
			t.Errorf("from %s for %q: %v", c.peer, c.hops, v)
		}
	}
}

func TestThePublicAddressOutranksAProxyThatDropsThePort(t *testing.T) {
	rules := Rules{URL: public(t, "https://chat.example.com:8443")}
	if got := rules.Visit(httptest.NewRequest("GET", "http://chat.example.com/", nil)).Origin(); got != "https://chat.example.com:8443" {
		t.Error(got)
	}
}

func TestThePrefixComesOffWholeSegments(t *testing.T) {
	rules := Rules{URL: public(t, "https://example.com/ai")}
	for path, want := range map[string]string{
		"/ai": "/", "/ai/": "/", "/ai/api/a%2Fb?x=1": "/api/a%2Fb?x=1", "/aim": "/aim", "/api/threads": "/api/threads",
	} {
		if got := rules.Unprefixed(public(t, path)).String(); got != want {
			t.Errorf("%s became %s", path, got)
		}
	}
}

func TestFramesComeFromTheServersOtherName(t *testing.T) {
	site := public(t, "https://chat.example.com:8443/ai")
	local, named := Rules{HoldsLocalhost: true}, Rules{URL: site, FrameHost: "frames.example.net"}
	for _, c := range []struct {
		rules        Rules
		page, frames string
	}{
		{local, "http://127.0.0.1:2026", "http://localhost:2026"},
		{local, "http://LOCALHOST", "http://127.0.0.1"},
		{Rules{}, "http://127.0.0.1:2026", "http://127.0.0.1:2026"},
		{local, "https://localhost:2026", "https://localhost:2026"},
		{local, "http://192.0.2.7:2026", "http://192.0.2.7:2026"},
		{Rules{URL: site, HoldsLocalhost: true}, "http://localhost:2026", "http://localhost:2026"},
		{named, "http://chat.example.com", "https://frames.example.net:8443"},
		{named, "http://frames.example.net", "https://chat.example.com:8443"},
	} {
		if got := c.rules.Twin(c.rules.Visit(httptest.NewRequest("GET", c.page, nil))); got != c.frames {
			t.Errorf("a page at %s takes frames from %s", c.page, got)
		}
	}
}
