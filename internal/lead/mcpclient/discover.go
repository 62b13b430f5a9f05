package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/deerflow-wasm/deerflow/internal/auth/credentials"
	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
)

const (
	discoveryTimeout = 20 * time.Second
	// registrationLifetime is how long one registered client serves new sign-ins. It is short because a provider
	// that has forgotten a client tells only the browser.
	registrationLifetime = 10 * time.Minute
)

// challenge is the parameters of the Bearer challenge with which a server refused a request.
type challenge map[string]string

func challengeOf(resp *http.Response) challenge {
	all, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate")) // A malformed one says nothing.
	for _, c := range all {
		if c.Scheme == "bearer" {
			return c.Params
		}
	}
	return nil
}

// discovery is what MCP's authorization spec has a client find out.
type discovery struct {
	resource *oauthex.ProtectedResourceMetadata
	server   *oauthex.AuthServerMeta
}

// The SDK's own handler keeps one user's sign-in on one goroutine of one process, so only its parts are used.
func discover(ctx context.Context, config extensions.Connection, c challenge) (d discovery, err error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	allowed := reachOf(config)
	client := &http.Client{Transport: allowed}
	if d.resource, err = findResource(ctx, client, allowed.written[0], c); err != nil {
		return d, err
	}
	issuer := d.resource.AuthorizationServers[0]
	if o := config.OAuth; o != nil && o.Issuer != "" {
		issuer = o.Issuer
	}
	d.server, err = auth.GetAuthServerMetadata(ctx, strings.TrimSuffix(issuer, "/"), client)
	switch {
	case err != nil:
		return d, err
	case d.server == nil:
		return d, fmt.Errorf("%.200s publishes no metadata of an authorization server", issuer)
	case !slices.Contains(d.server.CodeChallengeMethodsSupported, "S256"):
		return d, errors.New("its authorization server does not offer PKCE with S256")
	}
	return d, cmp.Or(allowed.check(d.server.AuthorizationEndpoint), allowed.check(d.server.TokenEndpoint))
}

func findResource(ctx context.Context, client *http.Client, server *url.URL, c challenge) (*oauthex.ProtectedResourceMetadata, error) {
	origin := server.Scheme + "://" + server.Host
	root := origin + "/.well-known/oauth-protected-resource"
	for _, address := range slices.Compact([]string{c["resource_metadata"], root + strings.TrimSuffix(server.EscapedPath(), "/"), root}) {
		found, err := getResource(ctx, client, address)
		switch {
		case err != nil:
			return nil, err
		case found == nil:
			continue
		case !describes(found.Resource, server):
			return nil, fmt.Errorf("its metadata is that of another resource, %.200q", found.Resource)
		case len(found.AuthorizationServers) == 0:
			return nil, errors.New("its metadata names no authorization server")
		}
		return found, nil
	}
	// Under the spec's first edition, a server is its own authorization server.
	return &oauthex.ProtectedResourceMetadata{Resource: origin + server.EscapedPath(), AuthorizationServers: []string{origin}}, nil
}

// getResource gives nil if there is no such document. The SDK's function must be told the resource's exact spelling beforehand.
func getResource(ctx context.Context, client *http.Client, address string) (*oauthex.ProtectedResourceMetadata, error) {
	if address == "" {
		return nil, nil
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var found oauthex.ProtectedResourceMetadata
	if resp.StatusCode == http.StatusOK && json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&found) == nil && found.Resource != "" {
		return &found, nil
	}
	return nil, nil
}

// describes reports whether a resource is the server, or a path above it. A server that could
// name any other would be sent the user's token for that one.
func describes(resource string, server *url.URL) bool {
	u, err := url.Parse(resource)
	return err == nil && sameOrigin(u, server) && u.Fragment == "" && strings.HasPrefix(server.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}

// provider is the authorization server with the operator's client, or with none yet.
func (d discovery) provider(o *extensions.OAuth, c challenge, wanted []string) credentials.Provider {
	o = cmp.Or(o, new(extensions.OAuth))
	scopes := strings.Fields(cmp.Or(o.Scope, c["scope"], strings.Join(d.resource.ScopesSupported, " ")))
	// Alone, offline_access would take the place of the provider's default scopes.
	if len(scopes) > 0 && slices.Contains(d.server.ScopesSupported, "offline_access") {
		scopes = append(scopes, "offline_access")
	}
	p := credentials.Provider{
		AuthorizeURL: d.server.AuthorizationEndpoint, TokenURL: d.server.TokenEndpoint, ClientID: o.ClientID,
		Scopes: slices.Compact(slices.Sorted(slices.Values(append(scopes, wanted...)))), Resource: d.resource.Resource,
		Issuer: d.server.Issuer, NamesIssuer: d.server.AuthorizationResponseIssParameterSupported,
	}
	if methods := d.server.TokenEndpointAuthMethodsSupported; slices.Contains(methods, "client_secret_post") && !slices.Contains(methods, "client_secret_basic") {
		p.Style = oauth2.AuthStyleInParams
	}
	return p
}

// registration is a client that we registered.
type registration struct {
	purpose string
	until   time.Time
	*oauthex.ClientRegistrationResponse
}

// register gives p a client by dynamic registration.
func (s *server) register(ctx context.Context, d discovery, p *credentials.Provider, callback string) error {
	if d.server.RegistrationEndpoint == "" {
		return fmt.Errorf("its authorization server registers no clients; register one with the redirect address %s, and put it in oauth.client_id", callback)
	}
	purpose := fmt.Sprint(d.server.RegistrationEndpoint, " ", callback, p.Scopes)
	r := s.auth.registration.Load()
	if r == nil || r.purpose != purpose || time.Now().After(r.until) {
		answer, err := oauthex.RegisterClient(ctx, d.server.RegistrationEndpoint, d.clientMetadata(callback, p.Scopes), credentials.NewHTTPClient(reachOf(s.config)))
		if refusal, ok := errors.AsType[*oauthex.ClientRegistrationError](err); ok {
			return fmt.Errorf("its authorization server refused to register us: %.300s", refusal.Error())
		} else if failed, ok := errors.AsType[*url.Error](err); ok {
			return failed
		} else if err != nil { // Its text may quote the answer, and so the client's secret.
			return errors.New("its authorization server did not register us; register a client there, and put it in oauth.client_id")
		}
		r = &registration{purpose, time.Now().Add(registrationLifetime), answer}
		s.auth.registration.Store(r)
	}
	p.ClientID, p.Registered, p.RegisteredSecret = r.ClientID, true, r.ClientSecret
	switch r.TokenEndpointAuthMethod {
	case "none":
		p.Style, p.RegisteredSecret = oauth2.AuthStyleInParams, ""
	case "client_secret_post":
		p.Style = oauth2.AuthStyleInParams
	case "client_secret_basic":
		p.Style = oauth2.AuthStyleInHeader
	}
	return nil
}

func (d discovery) clientMetadata(callback string, scopes []string) *oauthex.ClientRegistrationMetadata {
	metadata := &oauthex.ClientRegistrationMetadata{
		ClientName: "deerflow", RedirectURIs: []string{callback}, Scope: strings.Join(scopes, " "), ApplicationType: "web",
		GrantTypes: []string{"authorization_code"}, ResponseTypes: []string{"code"},
	}
	if grants := d.server.GrantTypesSupported; len(grants) == 0 || slices.Contains(grants, "refresh_token") {
		metadata.GrantTypes = append(metadata.GrantTypes, "refresh_token")
	}
	if u, err := url.Parse(callback); err == nil && isLoopback(u) {
		metadata.ApplicationType = "native"
	}
	for _, method := range []string{"client_secret_basic", "client_secret_post", "none"} {
		if slices.Contains(d.server.TokenEndpointAuthMethodsSupported, method) {
			metadata.TokenEndpointAuthMethod = method
			break
		}
	}
	return metadata
}
