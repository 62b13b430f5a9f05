package hostfuncs

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs/internal/hostrule"
)

// connectTimeout also bounds a dial that net/http lets outlive its request.
const connectTimeout = 10 * time.Second

// network is where a plugin may send requests, and with which secrets. Each
// plugin has its own connections: one that another's grant opened would skip
// the check at dialling. There is no cookie jar.
type network struct {
	asked, granted hostrule.Rules
	askedSecrets   []string
	cannotAsk      bool
	secrets        []*secret // all that are granted
	transport      http.RoundTripper

	askedUserSecrets map[string]UserSecret
	userSecrets      map[string]userSecretRule
	secretNames      []string // all that the plugin may write in a placeholder
}

func newNetwork(c Config) *network {
	n := &network{
		asked:        hostrule.ParseAll(c.Permissions.HTTP),
		granted:      hostrule.ParseAll(c.Grant.HTTP),
		askedSecrets: c.Permissions.Secrets,
		cannotAsk:    c.CannotAsk,
		transport:    c.Transport,

		askedUserSecrets: c.Permissions.UserSecrets,
		secretNames:      slices.Concat(c.Permissions.Secrets, slices.Sorted(maps.Keys(c.Permissions.UserSecrets))),
	}
	for name, granted := range c.Grant.Secrets {
		if (Grant{Secrets: map[string]Secret{name: granted}}).Validate() == nil {
			n.secrets = append(n.secrets, newSecret(name, granted))
		}
	}
	for name, granted := range c.Grant.UserSecrets {
		if granted.validate() == nil {
			put(&n.userSecrets, name, userSecretRule{granted, hostrule.ParseAll(granted.Hosts), hostrule.ParseAll(n.askedUserSecrets[name].Hosts)})
		}
	}
	if n.transport == nil {
		n.transport = newRouter(n)
	}
	return n
}

// Transport reaches the hosts of g.HTTP and no others, as a plugin would: it checks each address that it
// dials, and uses the environment's proxy. It fills in no secret.
func (g Grant) Transport() http.RoundTripper {
	return checkedTransport{newNetwork(Config{CannotAsk: true, Grant: Grant{HTTP: g.HTTP}})}
}

type checkedTransport struct{ network *network }

func (t checkedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if _, err := t.network.checkURL(request.URL); err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	return t.network.transport.RoundTrip(request)
}

// destination is where one request goes.
type destination struct {
	hostrule.Rule
	secure bool
}

// checkURL checks a URL's host, before anything is resolved or sent.
func (n *network) checkURL(u *url.URL) (destination, error) {
	defaultPort := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	if defaultPort == "" || u.Host == "" || u.User != nil {
		return destination{}, errorf(statusInvalid, "a URL must start with http:// or https:// and a host, with no user name")
	}
	rule, err := hostrule.Parse(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort)))
	if err != nil || strings.Contains(rule.Name, "*") {
		return destination{}, errorf(statusInvalid, "a URL's host must be a name in ASCII or an address, with a valid port")
	}
	to := destination{rule, u.Scheme == "https"}
	switch {
	case !n.cannotAsk && !n.asked.Cover(rule):
		return to, notAsked("HTTP to " + to.String())
	case !n.granted.Grants(rule):
		return to, notGranted("HTTP to "+to.String(), Permissions{HTTP: []string{to.String()}})
	}
	return to, nil
}

// String leaves out port 443 from an https destination.
func (d destination) String() string {
	if d.secure && d.Port == 443 {
		d.Port = 0
	}
	return d.Rule.String()
}

// dial checks each address between its resolving and its connecting, so a name
// can't resolve one way for the check and another way for the connection.
func (n *network) dial(ctx context.Context, protocol, address string) (net.Conn, error) {
	named, err := hostrule.Parse(address)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: connectTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		return n.checkDial(named.Name, resolved)
	}}
	return dialer.DialContext(ctx, protocol, address)
}

func (n *network) checkDial(name, resolved string) error {
	to, err := netip.ParseAddrPort(resolved)
	if err != nil || n.granted.MayDial(name, to) {
		return err
	}
	// Only the operator learns the address.
	need := Permissions{HTTP: []string{hostrule.OfAddress(to.Addr(), to.Port()).String()}}
	return notGranted("HTTP to the private or special address of "+name, need)
}

// explain rewords an error of net/http so that it reveals none of the server's own
// addresses, such as that of its resolver or of its end of a connection.
func explain(to destination, err error) error {
	if known, ok := errors.AsType[*statusError](err); ok {
		return known
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "proxyconnect" || strings.HasPrefix(op.Op, "socks")) {
		return errorf(statusFailed, "the request to %s failed: the server's proxy could not be reached, or refused it", to)
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return errorf(statusTimeout, "the request to %s timed out", to)
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return errorf(statusFailed, "the name %s could not be resolved", dns.Name)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return errorf(statusFailed, "the request to %s failed: %v", to, err)
}
