package mcpclient

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
)

// publicOnly checks the address that it dials, so a name can't lead it into the server's own network.
var publicOnly = sync.OnceValue(hostfuncs.Grant{HTTP: []string{"*"}}.Transport)

// reach is where the addresses that an MCP server names for signing in may lead: to the origins that
// the operator wrote, or else by https to the public internet.
type reach struct{ written []*url.URL }

func reachOf(config extensions.Connection) (r reach) {
	addresses := []string{config.URL}
	if config.OAuth != nil && config.OAuth.Issuer != "" {
		addresses = append(addresses, config.OAuth.Issuer)
	}
	for _, address := range addresses {
		if u, err := url.Parse(address); err == nil {
			r.written = append(r.written, u)
		}
	}
	return r
}

// trusts also lets a server on this machine name another port of it, as one in development does.
func (r reach) trusts(u *url.URL) bool {
	for _, written := range r.written {
		if sameOrigin(u, written) || isLoopback(u) && isLoopback(written) {
			return true
		}
	}
	return false
}

func (r reach) check(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && (u.Scheme != "http" || !r.trusts(u)) {
		return fmt.Errorf("it names %.200q, which is not an https address", address)
	}
	return nil
}

func (r reach) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := r.check(req.URL.String()); err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	if r.trusts(req.URL) {
		return http.DefaultTransport.RoundTrip(req)
	}
	resp, err := publicOnly().RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("%w (an authorization server on a private network must be named in oauth.issuer)", err)
	}
	return resp, nil
}

func sameOrigin(a, b *url.URL) bool {
	host := func(u *url.URL) string {
		return strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && host(a) == host(b)
}

func isLoopback(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname()) // A name gives the zero address.
	return address.IsLoopback() || u.Hostname() == "localhost"
}
