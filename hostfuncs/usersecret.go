package hostfuncs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs/internal/hostrule"
)

const maxUserSecrets = 16

// oauthScope is RFC 6749's scope-token.
var oauthScope = regexp.MustCompile(`^[!#-\[\]-~]{1,256}$`)

// UserSecret is a credential of which each user has their own. The plugin writes it as
// {{secret:name}}, and can send it but not read it.
type UserSecret struct {
	// Title and Description label it on the plugin's card. A grant has neither.
	Title       string `json:"title,omitempty" yaml:"-"`
	Description string `json:"description,omitempty" yaml:"-"`
	// Hosts are where it may be sent, as for a [Secret]. One with no hosts can only check a webhook's signature.
	Hosts []string `json:"hosts,omitempty" yaml:"hosts"`
	// OAuth, if set, has the user connect an account, where they would otherwise paste a value.
	OAuth *OAuth `json:"oauth,omitempty" yaml:"oauth,omitempty"`
}

// OAuth is an OAuth 2 provider. The host uses only the addresses and scopes of the grant, so that
// a new version of a plugin can't have the client's secret or users' tokens sent elsewhere.
type OAuth struct {
	AuthorizeURL string   `json:"authorize_url" yaml:"authorize_url"`
	TokenURL     string   `json:"token_url" yaml:"token_url"`
	Scopes       []string `json:"scopes,omitempty" yaml:"scopes,omitempty"`
	// ClientID and ClientSecret are the operator's, so only a grant has them. A public client has no secret.
	ClientID     string `json:"-" yaml:"client_id"`
	ClientSecret string `json:"-" yaml:"client_secret,omitempty"`
}

// String leaves the client's secret out, so that a printed Grant reveals nothing.
func (o OAuth) String() string { return "OAuth at " + o.AuthorizeURL }

func (p Permissions) validateUserSecrets() error {
	if len(p.UserSecrets) > maxUserSecrets {
		return fmt.Errorf("user_secrets may have at most %d entries", maxUserSecrets)
	}
	for _, name := range slices.Sorted(maps.Keys(p.UserSecrets)) {
		switch {
		case !secretName.MatchString(name):
			return fmt.Errorf("user_secrets: the name %.80q does not match %s", name, secretNamePattern)
		case slices.Contains(p.Secrets, name):
			return fmt.Errorf("user_secrets: %s is in secrets too; give each its own name", name)
		}
		if err := p.UserSecrets[name].validate(); err != nil {
			return fmt.Errorf("user_secrets: %s: %w", name, err)
		}
	}
	return nil
}

func (s UserSecret) validate() error {
	if len(s.Hosts) > maxAskedEntries {
		return fmt.Errorf("hosts may list at most %d entries", maxAskedEntries)
	}
	if s.OAuth == nil {
		return validateSecretHosts(s.Hosts)
	}
	if len(s.Hosts) == 0 {
		return errors.New("hosts is empty; list the hosts that may receive the token")
	}
	for _, scope := range s.OAuth.Scopes {
		if !oauthScope.MatchString(scope) {
			return fmt.Errorf("oauth: scopes: %.80q is not one scope; list each by itself", scope)
		}
	}
	// Installing copies these into the configuration, where a $ would bring in one of the server's variables.
	if strings.Contains(s.OAuth.AuthorizeURL+s.OAuth.TokenURL+strings.Join(s.OAuth.Scopes, ""), "$") {
		return errors.New("oauth: an address or a scope may not have a $")
	}
	return cmp.Or(validateSecretHosts(s.Hosts), validateEndpoint("authorize_url", s.OAuth.AuthorizeURL), validateEndpoint("token_url", s.OAuth.TokenURL))
}

func validateEndpoint(key, address string) error {
	if u, err := url.Parse(address); err == nil && u.Host != "" && u.User == nil {
		ip, _ := netip.ParseAddr(u.Hostname())
		if u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost") {
			return nil
		}
	}
	return fmt.Errorf("oauth: %s must be an https address, or an http one on this machine", key)
}

// within gives what a plugin that asks for s gets under granted, and reports whether that is all.
func (s UserSecret) within(granted UserSecret) (has UserSecret, whole bool) {
	asked, given := hostrule.ParseAll(s.Hosts), hostrule.ParseAll(granted.Hosts)
	has = UserSecret{Title: s.Title, Description: s.Description, Hosts: asked.Intersect(given), OAuth: granted.OAuth}
	whole = len(s.HostsBeyond(granted.Hosts)) == 0
	if s.OAuth != nil && granted.OAuth != nil {
		whole = whole && !slices.ContainsFunc(s.OAuth.Scopes, func(scope string) bool { return !slices.Contains(granted.OAuth.Scopes, scope) })
	}
	return has, whole
}

// HostsBeyond lists those of the secret's hosts that the given ones do not cover.
func (s UserSecret) HostsBeyond(hosts []string) []string { return lackingHosts(s.Hosts, hosts) }

func (s UserSecret) grantYAML(name string) string {
	text := "{hosts: " + yamlList(s.Hosts)
	if o := s.OAuth; o != nil {
		text += fmt.Sprintf(", oauth: {authorize_url: %s, token_url: %s, scopes: %s, client_id: $%s_CLIENT_ID, client_secret: $%[4]s_CLIENT_SECRET}",
			yamlString(o.AuthorizeURL), yamlString(o.TokenURL), yamlList(o.Scopes), strings.ToUpper(name))
	}
	return text + "}"
}

// listUserSecrets tells a plugin which secrets its caller has given, so that it can ask for the others.
func listUserSecrets(ctx context.Context, s *Session, _ [][]byte) ([]byte, error) {
	given := map[string]bool{}
	for name, secret := range s.host.allowed.UserSecrets {
		secret.Hosts = nil
		_, err := s.host.services.UserSecret(ctx, s.caller(), name, secret)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, s.serviceFailure(ctx, "the user's secret "+name, err)
		}
		given[name] = err == nil
	}
	return json.Marshal(given)
}
