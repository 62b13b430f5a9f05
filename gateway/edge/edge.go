// Package edge is what stands between the network and the routes: the names that
// the server answers to, the proxies that it believes, the other origins that it
// serves, and how slow a client may be.
package edge

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Rules describe how the server is reached. The zero value is a server on its own,
// reached by an IP address or as localhost.
type Rules struct {
	// URL is the public address, if known. Its path, with no slash at the end, is the prefix.
	URL *url.URL
	// Hosts are further names that the server answers to, in lower case.
	Hosts []string
	// FrameHost is another site's name for the server, in lower case. It needs URL, whose scheme and port it has.
	FrameHost string
	// HoldsLocalhost means that no other program can answer for localhost on the server's port.
	HoldsLocalhost bool
	// Proxies are the peers whose X-Forwarded headers are believed.
	Proxies []netip.Prefix
	// Origins are other sites whose pages may call the API as the user.
	Origins []string
}

// Visit is a request as its client made it, before any proxy.
type Visit struct {
	// Client is invalid for a peer with no IP address, as on a Unix socket.
	Client netip.Addr
	// Scheme is "http" or "https". Host may have a port.
	Scheme, Host string
}

// Origin is the site as the client sees it.
func (v Visit) Origin() string { return v.Scheme + "://" + v.Host }

// Prefix is the path that the site is under: empty, or such as "/deerflow".
func (r Rules) Prefix() string {
	if r.URL == nil {
		return ""
	}
	return r.URL.Path
}

// Visit reads who made a request, and of which site.
func (r Rules) Visit(request *http.Request) Visit {
	peer, _ := netip.ParseAddrPort(request.RemoteAddr)
	v := Visit{Client: peer.Addr().Unmap(), Scheme: "http", Host: request.Host}
	if request.TLS != nil {
		v.Scheme = "https"
	}
	if r.isProxy(v.Client) {
		v.Host = cmp.Or(last(request.Header, "X-Forwarded-Host"), v.Host)
		if last(request.Header, "X-Forwarded-Proto") == "https" {
			v.Scheme = "https"
		}
		v.Client = r.client(v.Client, list(request.Header, "X-Forwarded-For"))
	}
	// Proxies often drop the port, and the operator's word outranks theirs.
	if r.URL != nil && (strings.EqualFold(v.Host, r.URL.Host) || strings.EqualFold(v.Host, r.URL.Hostname())) {
		v.Scheme, v.Host = r.URL.Scheme, r.URL.Host
	} else if r.FrameHost != "" && strings.EqualFold((&url.URL{Host: v.Host}).Hostname(), r.FrameHost) {
		v.Scheme, v.Host = r.URL.Scheme, strings.TrimSuffix(r.FrameHost+":"+r.URL.Port(), ":")
	}
	return v
}

// client walks back through the hops. Each was written by the one after it, so
// the first that is no proxy of ours is the last that can be believed.
func (r Rules) client(peer netip.Addr, hops []string) netip.Addr {
	for _, hop := range slices.Backward(hops) {
		address, err := netip.ParseAddr(hop)
		if withPort, portErr := netip.ParseAddrPort(hop); portErr == nil {
			address, err = withPort.Addr(), nil
		}
		if err != nil || !r.isProxy(peer) {
			break
		}
		peer = address.Unmap().WithZone("")
	}
	return peer
}

func (r Rules) isProxy(address netip.Addr) bool {
	return slices.ContainsFunc(r.Proxies, func(p netip.Prefix) bool { return p.Contains(address) })
}

// Answers reports whether host, which may have a port, is one of the server's.
// DNS rebinding needs a name of the attacker's own, so any IP address is.
func (r Rules) Answers(host string) bool {
	parsed, err := url.Parse("//" + host)
	// A host is written into policies and redirects, so it must be nothing else.
	if err != nil || parsed.Host != host || strings.Contains(host, "%") {
		return false
	}
	name := strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
	_, err = netip.ParseAddr(name)
	return err == nil || name == "localhost" || slices.Contains(r.Hosts, name) || r.URL != nil && name == r.URL.Hostname()
}

// Unprefixed gives a request's URL as the routes know it. A proxy may have taken
// the prefix off already.
func (r Rules) Unprefixed(u *url.URL) *url.URL {
	rest, ok := strings.CutPrefix(u.Path, r.Prefix())
	if !ok || rest == u.Path || rest != "" && rest[0] != '/' {
		return u
	}
	stripped := *u
	stripped.Path, stripped.RawPath = cmp.Or(rest, "/"), strings.TrimPrefix(u.RawPath, r.Prefix())
	return &stripped
}

func list(header http.Header, name string) []string {
	return strings.FieldsFunc(strings.Join(header.Values(name), ","), func(r rune) bool { return r == ',' || r == ' ' })
}

func last(header http.Header, name string) string {
	if values := list(header, name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}
