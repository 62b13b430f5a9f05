package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// Browser is where a session began, by which its user can recognise it.
type Browser struct {
	Address   netip.Addr
	UserAgent string
}

// SessionLifetime is how long a browser stays signed in.
func (a *Accounts) SessionLifetime() time.Duration { return a.options.SessionLifetime }

// StartSession returns the secret for the cookie of a user who has just signed in. It gives
// ErrCredentials if their password has changed since u was read.
func (a *Accounts) StartSession(ctx context.Context, u record.User, from Browser) (string, error) {
	secret, t := newToken(sessionPrefix, u)
	t.Session, t.ExpiresAt = true, t.CreatedAt.Add(a.SessionLifetime())
	t.UserAgent = fmt.Sprintf("%.300s", strings.ToValidUTF8(from.UserAgent, ""))
	if from.Address.IsValid() {
		t.Address = from.Address.Unmap().String()
	}
	if err := a.store.AddToken(ctx, t); err != nil {
		return "", err
	}
	// A change that this read misses comes after the session was stored, and so ends it.
	if now, err := a.store.User(ctx, u.ID); err != nil || now.PasswordChanges != u.PasswordChanges {
		return "", cmp.Or(a.Revoke(ctx, t), err, ErrCredentials)
	}
	a.options.Changed(u.ID)
	return secret, nil
}

// EndSession signs a browser out, and returns whose it was. A session that has already ended is no error, and nobody's.
func (a *Accounts) EndSession(ctx context.Context, secret string) (record.User, error) {
	t, err := a.store.Token(ctx, digest(secret))
	if errors.Is(err, record.ErrNotFound) || err == nil && !t.Session {
		return record.User{}, nil
	} else if err != nil {
		return record.User{}, err
	}
	return record.User{ID: t.UserID, Email: t.Email}, a.Revoke(ctx, t)
}

// SessionsOf returns a user's sessions that have not expired, newest first.
func (a *Accounts) SessionsOf(ctx context.Context, userID string) ([]record.Token, error) {
	all, err := a.store.UserTokens(ctx, userID)
	all = slices.DeleteFunc(all, func(t record.Token) bool { return !t.Session || t.Expired(time.Now()) })
	slices.SortFunc(all, func(x, y record.Token) int { return y.CreatedAt.Compare(x.CreatedAt) })
	return all, err
}

// EndSessions ends those of a user's sessions that match, and returns how many they were.
func (a *Accounts) EndSessions(ctx context.Context, u record.User, match func(record.Token) bool) (ended int, err error) {
	all, err := a.SessionsOf(ctx, u.ID)
	for _, t := range all {
		if !match(t) {
			continue
		}
		if err := a.Revoke(ctx, t); err != nil {
			return ended, err
		}
		a.audit(ctx, "session_ended", u, "session_id", t.ID)
		ended++
	}
	return ended, err
}

// ChangePassword replaces the password of a session's user, and ends their other sessions. A wrong
// old password gives ErrCredentials, and counts toward the same throttle as a wrong sign-in.
func (a *Accounts) ChangePassword(ctx context.Context, u record.User, session record.Token, old, password string, from netip.Addr) error {
	if has, err := a.HasPassword(ctx, u); err != nil || !has {
		return cmp.Or(err, ErrNoPassword)
	}
	if _, err := a.Login(ctx, u.Email, old, from); err != nil {
		return err
	}
	return a.setPassword(ctx, u, password, session.Hash)
}
