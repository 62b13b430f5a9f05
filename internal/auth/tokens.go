package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// The prefixes let a secret scanner recognise one that has leaked.
const (
	tokenPrefix   = "dft_"
	sessionPrefix = "dfs_"
)

var pluginLimit = regexp.MustCompile(`^[\w.-]{1,128}(/[\w.-]{1,128})?$`)

// Forever is the lifetime of a token that lasts until it is revoked.
const Forever time.Duration = -1

// CreateToken makes a bearer token, whose secret cannot be had again. A lifetime of 0 is the configured one.
// With plugins, each a namespace or NAMESPACE/ACTION, the token may call those actions and nothing else.
func (a *Accounts) CreateToken(ctx context.Context, lifetime time.Duration, email, name string, plugins ...string) (secret string, t record.Token, err error) {
	for _, plugin := range plugins {
		if !pluginLimit.MatchString(plugin) {
			return "", t, fmt.Errorf("%w plugin %.80q: write a namespace such as acme.notes, or one action such as acme.notes/add", ErrInvalid, plugin)
		}
	}
	u, err := a.UserByEmail(ctx, email)
	if err != nil {
		return "", t, err
	}
	secret, t = newToken(tokenPrefix, u)
	t.Name, t.Plugins = name, slices.Compact(slices.Sorted(slices.Values(plugins)))
	if lifetime != Forever {
		t.ExpiresAt = t.CreatedAt.Add(cmp.Or(lifetime, a.options.TokenLifetime))
	}
	err = a.store.AddToken(ctx, t)
	if err == nil {
		a.audit(ctx, "token_created", u, "token_id", t.ID, "plugins", t.Plugins)
	}
	return secret, t, err
}

// Identify returns a token or session with its owner, or ErrCredentials. It costs one SHA-256 and two
// lookups. Nothing is cached, so revoking takes effect at once. The caller must heed the token's Plugins.
func (a *Accounts) Identify(ctx context.Context, secret string) (u record.User, t record.Token, err error) {
	t, err = a.store.Token(ctx, digest(secret))
	if err == nil {
		u, err = a.store.User(ctx, t.UserID)
	}
	if errors.Is(err, record.ErrNotFound) || t.Expired(time.Now()) {
		return record.User{}, record.Token{}, ErrCredentials
	}
	return u, t, err
}

// Authenticate is Identify for what a limited token may not do.
func (a *Accounts) Authenticate(ctx context.Context, secret string) (record.User, error) {
	u, t, err := a.Identify(ctx, secret)
	if len(t.Plugins) > 0 {
		return record.User{}, ErrCredentials
	}
	return u, err
}

// MayCall reports whether a token may call one of a plugin's actions.
func MayCall(t record.Token, namespace, action string) bool {
	return len(t.Plugins) == 0 || slices.Contains(t.Plugins, namespace) || slices.Contains(t.Plugins, namespace+"/"+action)
}

// Tokens returns every user's bearer tokens that still work, oldest first.
func (a *Accounts) Tokens(ctx context.Context) ([]record.Token, error) {
	return working(a.store.Tokens(ctx))
}

// TokensOf is Tokens for one user.
func (a *Accounts) TokensOf(ctx context.Context, userID string) ([]record.Token, error) {
	return working(a.store.UserTokens(ctx, userID))
}

// working keeps the bearer tokens that have not expired.
func working(all []record.Token, err error) ([]record.Token, error) {
	all = slices.DeleteFunc(all, func(t record.Token) bool { return t.Session || t.Expired(time.Now()) })
	slices.SortFunc(all, func(x, y record.Token) int { return x.CreatedAt.Compare(y.CreatedAt) })
	return all, err
}

// Revoke deletes a token or a session. One that is already gone is no error.
func (a *Accounts) Revoke(ctx context.Context, t record.Token) error {
	err := a.store.RemoveToken(ctx, t.Hash)
	if errors.Is(err, record.ErrNotFound) {
		return nil
	} else if err == nil && !t.Session {
		a.audit(ctx, "token_revoked", record.User{ID: t.UserID, Email: t.Email}, "token_id", t.ID)
	} else if err == nil {
		a.options.Changed(t.UserID)
	}
	return err
}

// RevokeAll deletes a user's tokens, and signs out their browsers.
func (a *Accounts) RevokeAll(ctx context.Context, email string) error {
	u, err := a.UserByEmail(ctx, email)
	if err != nil {
		return err
	}
	all, err := a.store.UserTokens(ctx, u.ID)
	for _, t := range all {
		err = cmp.Or(err, a.Revoke(ctx, t))
	}
	if err == nil {
		a.audit(ctx, "user_signed_out", u)
	}
	return err
}

// RevokeToken deletes the bearer token with the given id.
func (a *Accounts) RevokeToken(ctx context.Context, id string) error {
	all, err := a.Tokens(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(all, func(t record.Token) bool { return t.ID == id })
	if i < 0 {
		return fmt.Errorf("token %s: %w", id, record.ErrNotFound)
	}
	return a.Revoke(ctx, all[i])
}

func newToken(prefix string, u record.User) (string, record.Token) {
	secret := prefix + rand.Text()
	hash := digest(secret)
	return secret, record.Token{ID: hash[:12], Hash: hash, UserID: u.ID, Email: u.Email, CreatedAt: time.Now().UTC()}
}

// digest needs no salt or stretching: a secret is 128 random bits or more.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
