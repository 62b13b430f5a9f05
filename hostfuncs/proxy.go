package hostfuncs

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs/internal/hostrule"
)

// lookupTimeout is short because, where a proxy is the only way out, the resolver may never answer.
const lookupTimeout = 2 * time.Second

// router sends each request directly, or through the proxy that the environment names for it.
// The two ways share no connection: the proxy's address is dialled with no check, and a plugin
// must not reach it by naming it.
type router struct {
	network         *network
	direct, proxied *http.Transport
	proxyFor        func(*http.Request) (*url.URL, error)
	lookup          func(ctx context.Context, network, name string) ([]netip.Addr, error)
}

func newRouter(n *network) *router {
	r := &router{network: n, proxyFor: http.ProxyFromEnvironment, lookup: net.DefaultResolver.LookupNetIP}
	r.direct, r.proxied = newTransport(n.dial), newTransport((&net.Dialer{Timeout: connectTimeout}).DialContext)
	r.proxied.Proxy = func(request *http.Request) (*url.URL, error) { return r.proxyFor(request) }
	return r
}

func newTransport(dial func(ctx context.Context, protocol, address string) (net.Conn, error)) *http.Transport {
	return &http.Transport{
		DialContext:            dial,
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    connectTimeout,
		MaxIdleConns:           32,
		MaxIdleConnsPerHost:    8,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
}

func (r *router) RoundTrip(request *http.Request) (*http.Response, error) {
	proxy, err := r.proxyFor(request)
	if err != nil {
		return nil, errorf(statusFailed, "the server's proxy setting can't be used") // err may quote its password
	}
	if proxy == nil {
		return r.direct.RoundTrip(request)
	}
	to, err := r.network.checkURL(request.URL)
	if err == nil && to.Name != "" {
		err = r.checkName(request.Context(), to.Rule)
	}
	if err != nil {
		return nil, err
	}
	return r.proxied.RoundTrip(request)
}

// checkName stands in for the check at dialling, which the proxy does out of sight. Every address
// that the name has here must pass. If it has none here, the name alone is judged.
func (r *router) checkName(ctx context.Context, to hostrule.Rule) error {
	limited, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := r.lookup(limited, "ip", to.Name) // a failure gives none
	if len(addresses) == 0 && !r.network.granted.MayResolveElsewhere(to) {
		return notGranted("HTTP to the private name "+to.Name, Permissions{HTTP: []string{to.String()}})
	}
	for _, address := range addresses {
		if err := r.network.checkDial(to.Name, netip.AddrPortFrom(address, to.Port).String()); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// CloseIdleConnections is what http.Client looks for in its transport.
func (r *router) CloseIdleConnections() {
	r.direct.CloseIdleConnections()
	r.proxied.CloseIdleConnections()
}
