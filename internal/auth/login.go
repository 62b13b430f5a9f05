package auth

import (
	"context"
	"errors"
	"net/netip"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// Login checks a password sent from the given address. Failures count toward a
// *ThrottledError. An unknown account takes as long to refuse as a wrong password.
func (a *Accounts) Login(ctx context.Context, email, password string, from netip.Addr) (record.User, error) {
	email = foldEmail(email)
	forgive, err := a.throttle.charge(ctx, email, from)
	if err != nil {
		return record.User{}, err
	}
	u, err := a.checkPassword(ctx, email, password)
	if !errors.Is(err, ErrCredentials) {
		forgive()
	}
	return u, err
}

func (a *Accounts) checkPassword(ctx context.Context, email, password string) (record.User, error) {
	stored := unsetPassword()
	u, err := a.store.UserByEmail(ctx, email)
	if err == nil {
		stored, err = a.store.Password(ctx, u.ID)
	} else if errors.Is(err, record.ErrNotFound) {
		err = nil
	}
	if err == nil {
		err = a.hasher.verify(ctx, password, stored)
	}
	if err != nil {
		return record.User{}, err
	}
	return u, nil
}

// RegistrationOpen reports whether visitors may make their own accounts.
func (a *Accounts) RegistrationOpen() bool {
	return a.options.AllowRegistration
}

// Register makes an ordinary account for a visitor. Successes are throttled too.
func (a *Accounts) Register(ctx context.Context, email, password string, from netip.Addr) (record.User, error) {
	if !a.RegistrationOpen() {
		return record.User{}, ErrRegistrationClosed
	}
	if _, err := a.throttle.charge(ctx, foldEmail(email), from); err != nil {
		return record.User{}, err
	}
	return a.AddUser(ctx, email, password, false)
}
