package auth

import (
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// ErrRoleFromProvider means that the next single sign-on would undo a change of role.
var ErrRoleFromProvider = errors.New("the provider of single sign-on decides this account's role, through auth.sso.admin_roles")

type actorKey struct{}

// As names the user who makes the changes under the returned context. Audit events have them as "by".
func As(ctx context.Context, actor record.User) context.Context {
	return context.WithValue(ctx, actorKey{}, actor)
}

func actorOf(ctx context.Context) record.User {
	actor, _ := ctx.Value(actorKey{}).(record.User)
	return actor
}

// Person is an account as an administrator sees it.
type Person struct {
	record.User
	HasPassword bool
	// DiskBytes is what counts toward server.max_disk_per_user.
	DiskBytes int64
	// ThisMonth and Ever are the tokens of the model requests made for them.
	ThisMonth, Ever record.ModelUse
}

// People returns every account with what it uses, by address.
func (a *Accounts) People(ctx context.Context) ([]Person, error) {
	users, err := a.Users(ctx)
	if err != nil {
		return nil, err
	}
	people := make([]Person, len(users))
	for i, u := range users {
		p := Person{User: u}
		if p.HasPassword, err = a.HasPassword(ctx, u); err == nil {
			p.DiskBytes, err = a.store.DiskUse(ctx, u.ID)
		}
		if err == nil {
			p.ThisMonth, p.Ever, err = a.store.ModelUse(ctx, u.ID)
		}
		if err != nil {
			return nil, err
		}
		people[i] = p
	}
	return people, nil
}

// HasPassword is false for an account of single sign-on, unless a command has given it one.
func (a *Accounts) HasPassword(ctx context.Context, u record.User) (bool, error) {
	if u.Subject == "" {
		return true, nil
	}
	p, err := a.store.Password(ctx, u.ID)
	if errors.Is(err, record.ErrNotFound) {
		return false, nil
	}
	return len(p.Hash) > 0, err
}

// RoleIsProviders reports whether single sign-on decides if the user is an administrator.
func (a *Accounts) RoleIsProviders(u record.User) bool {
	return u.Subject != "" && a.options.RolesFromProvider
}

// SetAdmin promotes or demotes a user. It gives record.ErrLastAdmin rather than leave no administrator.
func (a *Accounts) SetAdmin(ctx context.Context, u record.User, admin bool) error {
	if a.RoleIsProviders(u) {
		return aboutUser(u.Email, ErrRoleFromProvider)
	}
	changed, err := a.store.SetAdmin(ctx, u.ID, admin)
	if changed {
		a.auditRole(ctx, u, admin)
	}
	return aboutUser(u.Email, err)
}

func (a *Accounts) auditRole(ctx context.Context, u record.User, admin bool, attrs ...any) {
	if admin {
		a.audit(ctx, "user_promoted", u, attrs...)
	} else {
		a.audit(ctx, "user_demoted", u, attrs...)
	}
}
