package hostfuncs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs/internal/hostrule"
)

// forwarder is a proxy on loopback. Whatever host it is asked for, it dials only its own two
// sites: one for plain HTTP, and one for tunnels, whose certificate is for example.com.
type forwarder struct {
	*httptest.Server
	secure *httptest.Server

	mu    sync.Mutex
	asked []string
}

func newForwarder(t *testing.T) *forwarder {
	plain := newSite(t, echo)
	f := &forwarder{secure: httptest.NewTLSServer(http.HandlerFunc(echo))}
	pass := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Host = plain.host }}
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		f.asked = append(f.asked, r.Method+" "+r.Host)
		f.mu.Unlock()
		if r.Method != http.MethodConnect {
			pass.ServeHTTP(w, r)
			return
		}
		far, err := net.Dial("tcp", f.secure.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	t.Cleanup(f.secure.Close)
	t.Cleanup(f.Close)
	return f
}

// take returns what the proxy was asked for since the last time.
func (f *forwarder) take() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	asked := strings.Join(f.asked, ", ")
	f.asked = nil
	return asked
}

// offline makes a host that resolves only the given names, trusts the proxy's site, and dials nothing directly.
func (f *forwarder) offline(t *testing.T, grant Grant, names map[string]string) (*testHost, *router) {
	h := newTestHost(t, Config{Permissions: Permissions{HTTP: []string{"*"}, Secrets: []string{"key"}}, Grant: grant})
	r := h.network.transport.(*router)
	r.lookup = func(_ context.Context, _, name string) (found []netip.Addr, err error) {
		for address := range strings.FieldsSeq(names[name]) {
			found = append(found, netip.MustParseAddr(address))
		}
		if found == nil {
			return nil, &net.DNSError{Name: name, IsNotFound: true}
		}
		return found, nil
	}
	r.direct.DialContext = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no direct way out") }
	r.proxied.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	r.proxied.TLSClientConfig.RootCAs.AddCert(f.secure.Certificate())
	return h, r
}

// net/http reads the variables once, so they are tested in a process of their own.
func TestRequestsFollowTheProxyVariables(t *testing.T) {
	if os.Getenv("PROXY_TEST_CHILD") == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = []string{"PROXY_TEST_CHILD=1", "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}
		if output, err := child.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
		return
	}
	plain, tunnel := newForwarder(t), newForwarder(t)
	t.Setenv("HTTP_PROXY", plain.URL)
	t.Setenv("HTTPS_PROXY", tunnel.URL)
	t.Setenv("NO_PROXY", ".direct.example")
	h, _ := tunnel.offline(t, Grant{HTTP: []string{"*"}}, nil)
	wantText(t, string(fetched(t, h.as("owner"), fetchRequest{URL: "http://news.example/a?b"}).Body), "GET news.example/a?b")
	wantText(t, string(fetched(t, h.as("owner"), fetchRequest{URL: "https://example.com/c"}).Body), "GET example.com/c")
	_, err := h.as("owner").fetchOne(t.Context(), fetchRequest{URL: "http://www.direct.example/"})
	wantError(t, err, statusFailed, "no direct way out")
	if got := plain.take() + "; " + tunnel.take(); got != "GET news.example; CONNECT example.com:443" {
		t.Errorf("the proxies were asked for %s", got)
	}
}

func TestHostRulesHoldThroughAProxy(t *testing.T) {
	f := newForwarder(t)
	h, r := f.offline(t, Grant{
		HTTP:    []string{"*", "wiki.internal", "10.0.5.0/24"},
		Secrets: map[string]Secret{"key": {Value: "the-value-of-the-key", Hosts: []string{"example.com", "api.example:80"}}},
	}, map[string]string{"public.example": "93.184.216.34", "granted.example": "10.0.5.1", "mixed.example": "93.184.216.34 10.0.6.1"})
	r.proxyFor = func(*http.Request) (*url.URL, error) { return url.Parse(f.URL) }

	for address, asked := range map[string]string{
		"http://public.example/": "GET public.example", "http://granted.example/": "GET granted.example", "http://10.0.5.2/": "GET 10.0.5.2",
		"http://unresolved.example/": "GET unresolved.example", "http://wiki.internal/": "GET wiki.internal",
		"http://mixed.example/": "", "http://10.0.6.1/": "", "https://mail.internal/": "", "http://intranet/": "", f.URL: "",
	} {
		_, err := h.as("owner").fetchOne(t.Context(), fetchRequest{URL: address})
		if got := f.take(); got != asked || (err == nil) != (asked != "") || err != nil && Status(err) != statusDenied {
			t.Errorf("%s: the proxy was asked for %q, and the error is %v", address, got, err)
		}
	}
	_, err := h.as("owner").fetchOne(t.Context(), fetchRequest{URL: "http://public.example/?redirect=http://mixed.example/"})
	wantError(t, err, statusDenied, "private or special address")
	if got := f.take(); got != "GET public.example" {
		t.Errorf("after a redirect, the proxy was asked for %s", got)
	}

	secret := http.Header{"X-Key": {"{{secret:key}}"}}
	for address, sent := range map[string]bool{"https://example.com/": true, "http://api.example/?redirect=http://public.example/": false} {
		body := string(fetched(t, h.as("owner"), fetchRequest{URL: address, Header: secret}).Body)
		if strings.Contains(body, "X-Key") != sent || strings.Contains(body, "the-value") {
			t.Errorf("%s answered %s", address, body)
		}
	}
	_, err = h.as("owner").fetchOne(t.Context(), fetchRequest{URL: "http://public.example/", Header: secret})
	wantError(t, err, statusDenied, "sending the secret")

	h.Close()
	f.Close()
	_, err = h.as("owner").fetchOne(t.Context(), fetchRequest{URL: "http://public.example/"})
	wantError(t, err, statusFailed, "the server's proxy could not be reached")
	if strings.Contains(err.Error(), "127.0.0.1") {
		t.Errorf("the plugin learns the proxy's address: %v", err)
	}
}

// This only computes: nothing is resolved or dialled.
func TestANameThatOnlyAProxyResolvesIsJudgedByItself(t *testing.T) {
	granted := hostrule.ParseAll([]string{"*", "*.team.corp", "10.0.5.0/24"})
	for name, open := range map[string]bool{
		"example.com": true, "10.example.com": true, "1.2.3.4.example.com": true, "wiki.team.corp": true, "10-0-5-1.example.com": true,
		"printer": false, "db.internal": false, "a.localhost": false, "nas.local": false, "router.home.arpa": false, "api.ns.svc": false,
		"wiki.other.corp": false, "10.0.6.1.example.com": false, "app-192-168-0-1.example.com": false, "1.127.0.0.1.example.com": false,
	} {
		if got := granted.MayResolveElsewhere(hostrule.Rule{Name: name, Port: 80}); got != open {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
