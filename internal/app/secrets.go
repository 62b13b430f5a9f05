package app

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/auth/credentials"
	"github.com/deerflow-wasm/deerflow/internal/auth/vault"
	"github.com/deerflow-wasm/deerflow/internal/lead/mcpclient"
)

var (
	// ErrNoSecret is a user secret that no loaded plugin both asks for and is granted.
	ErrNoSecret = errors.New("the plugin has no such user secret")
	// ErrNoOAuth is a user secret whose grant has no OAuth client.
	ErrNoOAuth = errors.New("this secret is pasted, and not connected")
	// ErrHostsChanged means that a secret may now go to a host that the user was not shown.
	ErrHostsChanged = errors.New("the secret's hosts have changed")
)

func (a *App) openVault(ctx context.Context) error {
	lookup, err := a.Config.Variables()
	if err != nil {
		return err
	}
	keys, _ := lookup(vault.Variable)
	a.Vault, err = vault.Open(ctx, a.Store, vault.Options{DataDir: a.options.DataDir, Keys: keys, Logger: a.Logger})
	a.Credentials = credentials.New(a.Store, a.Vault, a.Logger, a.credentialChanged)
	a.mcp.UseAccounts(a.Credentials, func() { a.Changes.Announce(TopicMCP, Everyone) })
	return err
}

func (a *App) credentialChanged(slot credentials.Slot) {
	topic := TopicCards
	if strings.HasPrefix(slot.Namespace, mcpclient.AccountsNamespace) {
		topic = TopicMCP
	}
	a.Changes.Announce(topic, slot.UserID)
}

func termsOf(secret hostfuncs.UserSecret) credentials.Terms {
	terms := credentials.Terms{Hosts: secret.Hosts}
	if o := secret.OAuth; o != nil {
		terms.Binding, terms.Scopes, terms.ClientSecret = o.TokenURL+" "+o.ClientID, o.Scopes, o.ClientSecret
	}
	return terms
}

// userSecret is the service of that name.
func (a *App) userSecret(ctx context.Context, c hostfuncs.Caller, name string, secret hostfuncs.UserSecret) (value string, err error) {
	slot := credentials.Slot{Caller: c, Name: name}
	if len(secret.Hosts) == 0 {
		value, err = a.Credentials.Peek(ctx, slot, termsOf(secret))
	} else {
		value, err = a.Credentials.Value(ctx, slot, termsOf(secret), "")
	}
	if state, ok := errors.AsType[credentials.State](err); ok {
		return "", hostfuncs.Errorf(hostfuncs.ErrNotFound, "%v", state)
	}
	if _, ok := errors.AsType[*credentials.ProviderError](err); ok { // Its cause may name an address of the server's.
		return "", hostfuncs.Errorf(hostfuncs.ErrFailed, "the token of the user's secret %s could not be refreshed just now; try again later", name)
	}
	return value, err
}

// tokenRejected is the service of that name.
func (a *App) tokenRejected(ctx context.Context, c hostfuncs.Caller, name, token string) error {
	return a.Credentials.Doubt(ctx, credentials.Slot{Caller: c, Name: name}, token)
}

// UserSecret is one user's secret for one plugin.
type UserSecret struct {
	hostfuncs.UserSecret
	credentials.Slot
	keeper *credentials.Keeper
}

// UserSecrets lists, by name, the secrets that a user can give a plugin. It is false if no such plugin is loaded.
func (a *App) UserSecrets(namespace, userID string) (all []UserSecret, loaded bool) {
	plugin, loaded := a.Registry.Plugin(namespace)
	if !loaded {
		return nil, false
	}
	allowed := plugin.Allowed().UserSecrets
	for _, name := range slices.Sorted(maps.Keys(allowed)) {
		slot := credentials.Slot{Caller: hostfuncs.Caller{Namespace: namespace, UserID: userID}, Name: name}
		all = append(all, UserSecret{allowed[name], slot, a.Credentials})
	}
	return all, true
}

// UserSecret finds one of those.
func (a *App) UserSecret(namespace, userID, name string) (UserSecret, error) {
	all, _ := a.UserSecrets(namespace, userID)
	if i := slices.IndexFunc(all, func(s UserSecret) bool { return s.Name == name }); i >= 0 {
		return all[i], nil
	}
	return UserSecret{}, ErrNoSecret
}

// Status tells how the secret stands.
func (s UserSecret) Status(ctx context.Context) (credentials.Status, error) {
	return s.keeper.Status(ctx, s.Slot, termsOf(s.UserSecret))
}

// CheckShown refuses a change that the user made while they were shown fewer hosts than the secret has.
func (s UserSecret) CheckShown(hosts []string) error {
	if len(s.HostsBeyond(hosts)) > 0 {
		return ErrHostsChanged
	}
	return nil
}

// Paste stores a value for the secret's hosts as they are now.
func (s UserSecret) Paste(ctx context.Context, value string) error {
	return s.keeper.Paste(ctx, s.Slot, value, s.Hosts)
}

// Allow lets the stored value go to the secret's hosts as they are now.
func (s UserSecret) Allow(ctx context.Context) error { return s.keeper.Allow(ctx, s.Slot, s.Hosts) }

// Remove deletes the value, or disconnects the account.
func (s UserSecret) Remove(ctx context.Context) error { return s.keeper.Remove(ctx, s.Slot) }

// Begin gives the provider's address for the user to visit.
func (s UserSecret) Begin(ctx context.Context, b credentials.Browser) (string, error) {
	o := s.OAuth
	if o == nil {
		return "", ErrNoOAuth
	}
	provider := credentials.Provider{AuthorizeURL: o.AuthorizeURL, TokenURL: o.TokenURL, ClientID: o.ClientID, Scopes: o.Scopes}
	return s.keeper.Begin(ctx, s.Slot, termsOf(s.UserSecret), provider, b)
}

// Finish takes the provider's answer.
func (s UserSecret) Finish(ctx context.Context, session string, answer url.Values) error {
	return s.keeper.Finish(ctx, s.Slot, termsOf(s.UserSecret), session, answer)
}
