package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/record"
)

// SessionLifetime is how long a browser stays signed in.
const SessionLifetime = 7 * 24 * time.Hour

// The prefixes let a secret scanner recognise one that has leaked.
const (
	tokenPrefix   = "dft_"
	sessionPrefix = "dfs_"
)

// CreateToken makes a bearer token that lasts until it is revoked. The secret
// cannot be had again.
func (a *Accounts) CreateToken(ctx context.Context, email, name string) (secret string, t record.Token, err error) {
	u, err := a.UserByEmail(ctx, email)
	if err != nil {
		return "", t, err
	}
	secret, t = newToken(tokenPrefix, u)
	t.Name = name
	return secret, t, a.store.AddToken(ctx, t)
}

// StartSession returns the secret for the cookie of a user who has just signed in.
func (a *Accounts) StartSession(ctx context.Context, u record.User) (string, error) {
	secret, t := newToken(sessionPrefix, u)
	t.Session, t.ExpiresAt = true, t.CreatedAt.Add(SessionLifetime)
	return secret, a.store.AddToken(ctx, t)
}

// EndSession signs a browser out. A session that has already ended is no error.
func (a *Accounts) EndSession(ctx context.Context, secret string) error {
	if err := a.store.RemoveToken(ctx, digest(secret)); !errors.Is(err, record.ErrNotFound) {
		return err
	}
	return nil
}

// Authenticate returns the owner of a token or session, or ErrCredentials. It costs
// one SHA-256 and two lookups. Nothing is cached, so revoking takes effect at once.
func (a *Accounts) Authenticate(ctx context.Context, secret string) (u record.User, err error) {
	t, err := a.store.Token(ctx, digest(secret))
	if err == nil {
		u, err = a.store.User(ctx, t.UserID)
	}
	if errors.Is(err, record.ErrNotFound) || t.Expired(time.Now()) {
		return record.User{}, ErrCredentials
	}
	return u, err
}

// Tokens returns every user's bearer tokens, oldest first.
func (a *Accounts) Tokens(ctx context.Context) ([]record.Token, error) {
	all, err := a.store.Tokens(ctx)
	all = slices.DeleteFunc(all, func(t record.Token) bool { return t.Session })
	slices.SortFunc(all, func(x, y record.Token) int { return x.CreatedAt.Compare(y.CreatedAt) })
	return all, err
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
	return a.store.RemoveToken(ctx, all[i].Hash)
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
