package mcpclient

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
)

func entryAt(address, issuer string) extensions.Connection {
	return extensions.Connection{Server: extensions.Server{URL: address}, OAuth: &extensions.OAuth{Issuer: issuer}}
}

func TestDiscoveredAddressesAreHTTPSUnlessTheOperatorWroteThem(t *testing.T) {
	r := reachOf(entryAt("http://wiki.corp/mcp", "https://id.corp/realms/a"))
	for address, want := range map[string]string{
		"http://WIKI.corp:80/token": "trusted", "https://id.corp/token": "trusted",
		"https://id.example/token": "public only", "https://id.corp:8443/": "public only", "https://localhost/": "public only",
		"http://id.corp/token": "refused", "http://localhost/": "refused", "javascript:alert(1)": "refused", "https://a:b@id.corp/": "refused", "/token": "refused",
	} {
		u, _ := url.Parse(address)
		got := "public only"
		if r.check(address) != nil {
			got = "refused"
		} else if r.trusts(u) {
			got = "trusted"
		}
		if got != want {
			t.Errorf("%s is %s", address, got)
		}
	}
}

func TestARemoteServerCannotLeadDiscoveryToThisMachine(t *testing.T) {
	local := httptest.NewTLSServer(http.NotFoundHandler())
	defer local.Close()
	for _, address := range []string{local.URL, strings.Replace(local.URL, "127.0.0.1", "localhost", 1)} {
		// Discovery stops at this first address, so the server's own is never dialled.
		_, err := discover(t.Context(), entryAt("https://wiki.invalid/mcp", ""), challenge{"resource_metadata": address})
		if !strings.Contains(fmt.Sprint(err), "is denied") {
			t.Errorf("%s gave %v", address, err)
		}
	}
}

func TestAServerCanAskOnlyForATokenForItself(t *testing.T) {
	server, _ := url.Parse("https://wiki.example/team/mcp?key=1")
	for resource, want := range map[string]bool{
		"https://wiki.example/team/mcp": true, "https://wiki.example/team/mcp/": true, "https://wiki.example": true, "https://wiki.example:443/team": true,
		"https://mail.example/team/mcp": false, "https://wiki.example/te": false, "https://wiki.example/other": false, "http://wiki.example/": false, "": false,
	} {
		if describes(resource, server) != want {
			t.Errorf("%q: want %v", resource, want)
		}
	}
}
