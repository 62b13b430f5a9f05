package auth

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// ErrDenied means that single sign-on has shown who someone is, and they may not come in.
var ErrDenied = errors.New("denied")

// Identity is a person whom the provider of single sign-on vouches for.
type Identity struct {
	// Subject never changes, as Email may. It includes the issuer.
	Subject, Email string
	Roles          []string
	// Admin is nil where the provider has no say in that.
	Admin *bool
	// MayLink lets the person take over a local account that has their address.
	MayLink bool
}

// SignOn returns the person's account, which it makes or brings up to date.
func (a *Accounts) SignOn(ctx context.Context, who Identity) (u record.User, err error) {
	if who.Email, err = checkEmail(who.Email); err != nil {
		return u, err
	}
	u, err = a.store.UserBySubject(ctx, who.Subject)
	if errors.Is(err, record.ErrNotFound) {
		u, err = a.link(ctx, who)
	}
	was := u
	switch {
	case errors.Is(err, record.ErrNotFound):
		u = newUser(who.Email)
		who.describe(&u)
		err = a.store.AddUser(ctx, u, unsetPassword())
	case err == nil:
		err = a.store.ChangeUser(ctx, u.ID, func(stored *record.User) error {
			who.describe(stored)
			u = *stored
			return nil
		})
	}
	if errors.Is(err, record.ErrExists) {
		err = fmt.Errorf("%w: another account has this address", ErrDenied)
	}
	if err != nil {
		return record.User{}, err
	}
	// The provider's word holds even for the last administrator: it may be how they are shut out.
	if was.ID == "" {
		a.audit(ctx, "user_added", u, "admin", u.Admin, "by", "sso")
	} else if was.Admin != u.Admin {
		a.auditRole(ctx, u, u.Admin, "by", "sso")
	}
	return u, nil
}

// link finds the local account with the person's address. Someone else may have
// registered it to lie in wait, so its password and tokens stop working.
func (a *Accounts) link(ctx context.Context, who Identity) (record.User, error) {
	u, err := a.store.UserByEmail(ctx, who.Email)
	if err != nil {
		return u, err
	}
	if !who.MayLink || u.Subject != "" {
		return u, record.ErrExists
	}
	if err := a.store.SetPassword(ctx, u.ID, unsetPassword(), ""); err != nil {
		return u, err
	}
	return u, a.RevokeAll(ctx, u.Email)
}

func (who Identity) describe(u *record.User) {
	u.Subject, u.Email = who.Subject, who.Email
	// These two are ours, and always agree with Admin.
	u.Roles = slices.DeleteFunc(slices.Clone(who.Roles), func(role string) bool { return role == "admin" || role == "user" })
	if who.Admin != nil {
		u.Admin = *who.Admin
	}
}
