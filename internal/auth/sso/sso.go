// Package sso signs people in at an OpenID Connect provider, by the authorization
// code flow with PKCE. It keeps nothing between a flow's two steps, so each may
// reach a different server.
package sso

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/deerflow-wasm/deerflow/internal/auth"
)

// Options describe the provider, and who may come in through it.
type Options struct {
	// Name is shown on the sign-in button. It defaults to "SSO".
	Name   string `yaml:"name"`
	Issuer string `yaml:"issuer"`
	// ClientSecret is empty for a public client.
	ClientID     string `yaml:"client_id"`
	ClientSecret string `yaml:"client_secret"`
	// Scopes are asked for beside openid and email.
	Scopes []string `yaml:"scopes"`
	// RolesClaim is a claim's name, or a dotted path to one. It defaults to "groups".
	RolesClaim string `yaml:"roles_claim"`
	// AdminRoles, if any, decide at each sign-in whether the user is an administrator.
	AdminRoles []string `yaml:"admin_roles"`
	// Nobody comes in but by one of AdminRoles or AllowedRoles, by a verified address at one
	// of AllowedDomains, or by AllowAnyone.
	AllowedRoles   []string `yaml:"allowed_roles"`
	AllowedDomains []string `yaml:"allowed_domains"`
	AllowAnyone    bool     `yaml:"allow_anyone"`
	// LinkByEmail lets a verified address take over the local account that has it.
	// Whoever made that account keeps nothing: its password and tokens are revoked.
	LinkByEmail bool `yaml:"link_by_email"`
}

// Provider is safe for concurrent use.
type Provider struct {
	options  Options
	callback string
	client   *http.Client
	found    atomic.Pointer[oidc.Provider]
}

// New contacts nobody, so a provider that is down does not stop start-up.
func New(options Options, callbackURL string) *Provider {
	options.RolesClaim = cmp.Or(options.RolesClaim, "groups")
	return &Provider{options: options, callback: callbackURL, client: &http.Client{Timeout: 15 * time.Second}}
}

// Name is the provider's, for people.
func (p *Provider) Name() string { return cmp.Or(p.options.Name, "SSO") }

// Flow is the secrets of one sign-in, which only its browser may hold.
type Flow struct{ State, Nonce, Verifier string }

// Start gives the address to send the browser to. With choose, the provider is asked to let the
// person pick an account, where it would otherwise take the one that it remembers.
func (p *Provider) Start(ctx context.Context, choose bool) (Flow, string, error) {
	_, client, err := p.discover(oidc.ClientContext(ctx, p.client))
	if err != nil {
		return Flow{}, "", err
	}
	flow := Flow{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	options := []oauth2.AuthCodeOption{oidc.Nonce(flow.Nonce), oauth2.S256ChallengeOption(flow.Verifier)}
	if choose {
		options = append(options, oauth2.SetAuthURLParam("prompt", "select_account"))
	}
	return flow, client.AuthCodeURL(flow.State, options...), nil
}

// CannotChoose reports whether the query that the browser came back with may be from a provider that offers no choice of account.
func CannotChoose(query url.Values) bool {
	return query.Get("error") == "invalid_request" || query.Get("error") == "account_selection_required"
}

// Finish takes the query that the browser came back with, and says who it is. The
// error wraps auth.ErrDenied if the person is known and not welcome.
func (p *Provider) Finish(ctx context.Context, flow Flow, query url.Values) (auth.Identity, error) {
	switch refusal := query.Get("error"); {
	case flow.State == "" || subtle.ConstantTimeCompare([]byte(flow.State), []byte(query.Get("state"))) != 1:
		return auth.Identity{}, errors.New("this browser did not start the sign-in, or took too long over it")
	case refusal == "access_denied":
		return auth.Identity{}, fmt.Errorf("%w by the provider", auth.ErrDenied)
	case refusal != "":
		return auth.Identity{}, fmt.Errorf("the provider answered %.100q", refusal)
	}
	subject, claims, err := p.redeem(oidc.ClientContext(ctx, p.client), flow, query.Get("code"))
	if err != nil {
		return auth.Identity{}, err
	}
	return p.options.identify(subject, claims)
}

func (p *Provider) redeem(ctx context.Context, flow Flow, code string) (subject string, found claims, err error) {
	provider, client, err := p.discover(ctx)
	if err != nil {
		return "", nil, err
	}
	tokens, err := client.Exchange(ctx, code, oauth2.VerifierOption(flow.Verifier))
	if err != nil {
		return "", nil, fmt.Errorf("redeem the code: %.300w", err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	id, err := provider.Verifier(&oidc.Config{ClientID: client.ClientID}).Verify(ctx, raw)
	switch {
	case err != nil:
		return "", nil, fmt.Errorf("ID token: %w", err)
	case id.Nonce != flow.Nonce || id.Subject == "":
		return "", nil, errors.New("ID token: it is of another sign-in, or has no subject")
	}
	if err := id.Claims(&found); err != nil {
		return "", nil, fmt.Errorf("ID token: %w", err)
	}
	// In this flow a provider may keep all but the subject for its UserInfo endpoint.
	if provider.UserInfoEndpoint() != "" && (found["email"] == nil || found.at(p.options.RolesClaim) == nil) {
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err == nil {
			err = found.complete(info, id.Subject)
		} else if p.options.canDoWithout(found, err) {
			err = nil
		}
		if err != nil {
			return "", nil, fmt.Errorf("UserInfo: %.300w", err)
		}
	}
	return id.Issuer + " " + id.Subject, found, nil
}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider := p.found.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(ctx, p.options.Issuer); err != nil {
			return nil, nil, fmt.Errorf("discover %s: %.300w", p.options.Issuer, err)
		}
		p.found.Store(provider)
	}
	scopes := slices.Compact(slices.Sorted(slices.Values(append([]string{oidc.ScopeOpenID, "email"}, p.options.Scopes...))))
	return provider, &oauth2.Config{
		ClientID: p.options.ClientID, ClientSecret: p.options.ClientSecret,
		Endpoint: provider.Endpoint(), RedirectURL: p.callback, Scopes: scopes,
	}, nil
}
