package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const (
	linkPrefix = "dfl_"
	// linkPath has the secret in its fragment, as the setup link does.
	linkPath = "/login#link="

	inviteLifetime = 7 * 24 * time.Hour
	// resetLifetime is the shorter, since that link opens an account that holds data.
	resetLifetime = 24 * time.Hour
)

var (
	// ErrLinkSpent means that a link is wrong, has expired, or was used or withdrawn. It never says which.
	ErrLinkSpent = errors.New("the link is wrong, has expired, or has been used")
	// ErrNoPassword means that an account has only single sign-on.
	ErrNoPassword = errors.New("the account uses single sign-on, and has no password here")
)

// Invite returns a link, from the server's root, by which someone makes their own account with that
// address. It replaces any earlier one, and cannot be had again. A lifetime of 0 is a week.
func (a *Accounts) Invite(ctx context.Context, email string, admin bool, lifetime time.Duration) (path string, l record.Link, err error) {
	if email, err = checkEmail(email); err != nil {
		return "", l, err
	}
	return a.addLink(ctx, "user_invited", record.Link{Email: email, Admin: admin}, cmp.Or(lifetime, inviteLifetime))
}

// OfferReset is Invite for a new password. The old one works until the link is used. A lifetime of 0 is a day.
func (a *Accounts) OfferReset(ctx context.Context, u record.User, lifetime time.Duration) (path string, l record.Link, err error) {
	// A password would let them in after the provider has shut them out.
	if has, err := a.HasPassword(ctx, u); err != nil || !has {
		return "", l, cmp.Or(err, ErrNoPassword)
	}
	return a.addLink(ctx, "reset_offered", record.Link{Email: u.Email, UserID: u.ID}, cmp.Or(lifetime, resetLifetime))
}

func (a *Accounts) addLink(ctx context.Context, event string, l record.Link, lifetime time.Duration) (string, record.Link, error) {
	secret := linkPrefix + rand.Text()
	l.Hash, l.MakerID, l.CreatedAt = digest(secret), actorOf(ctx).ID, time.Now().UTC()
	l.ID, l.ExpiresAt = l.Hash[:12], l.CreatedAt.Add(lifetime)
	if err := a.store.AddLink(ctx, l); err != nil {
		return "", record.Link{}, aboutUser(l.Email, err)
	}
	a.audit(ctx, event, record.User{ID: l.UserID, Email: l.Email}, "link_id", l.ID, "admin", l.Admin)
	return linkPath + secret, l, nil
}

// Links returns those that still work, oldest first.
func (a *Accounts) Links(ctx context.Context) ([]record.Link, error) {
	all, err := a.store.Links(ctx)
	all = slices.DeleteFunc(all, func(l record.Link) bool { return l.Expired(time.Now()) })
	slices.SortFunc(all, func(x, y record.Link) int { return x.CreatedAt.Compare(y.CreatedAt) })
	return all, err
}

// WithdrawLink ends the link that has the given ID, or is for the given address.
func (a *Accounts) WithdrawLink(ctx context.Context, name string) error {
	all, err := a.Links(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(all, func(l record.Link) bool { return l.ID == name || l.Email == foldEmail(name) })
	if i < 0 {
		return fmt.Errorf("link: %w", record.ErrNotFound)
	}
	l := all[i]
	if err := a.store.RemoveLink(ctx, l.Hash); err != nil {
		return err
	}
	a.audit(ctx, "link_withdrawn", record.User{ID: l.UserID, Email: l.Email}, "link_id", l.ID)
	return nil
}

// CheckLink returns the link that has a secret, without spending it.
func (a *Accounts) CheckLink(ctx context.Context, secret string) (record.Link, error) {
	l, err := a.store.Link(ctx, digest(secret))
	if errors.Is(err, record.ErrNotFound) || err == nil && l.Expired(time.Now()) {
		return record.Link{}, ErrLinkSpent
	}
	return l, err
}

// UseLink spends a link on a password, and returns the account. Of requests that come
// together, to any servers, the store lets one succeed.
func (a *Accounts) UseLink(ctx context.Context, secret, password string) (u record.User, err error) {
	l, err := a.CheckLink(ctx, secret)
	if err != nil {
		return u, err
	}
	if l.UserID == "" {
		u, err = a.add(ctx, l.Email, password, l.Admin, func(ctx context.Context, u record.User, p record.Password) error {
			return a.store.AddInvitedUser(ctx, l.Hash, u, p)
		})
	} else {
		u, err = a.reset(ctx, l, password)
	}
	if errors.Is(err, record.ErrNotFound) {
		err = ErrLinkSpent
	}
	return u, err
}

func (a *Accounts) reset(ctx context.Context, l record.Link, password string) (record.User, error) {
	hash, err := a.hasher.hash(ctx, password)
	if err == nil {
		err = a.store.ResetPassword(ctx, l.Hash, l.UserID, hash)
	}
	if err != nil {
		return record.User{}, err
	}
	a.audit(ctx, "password_set", record.User{ID: l.UserID, Email: l.Email}, "link_id", l.ID)
	return a.store.User(ctx, l.UserID)
}
