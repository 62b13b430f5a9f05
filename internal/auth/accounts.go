// Package auth keeps accounts, and checks their passwords, sessions and tokens.
// It knows no HTTP.
package auth

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/internal/record"
)

const maxEmailBytes = 254

var (
	// ErrInvalid marks an address or a new password that is not acceptable.
	ErrInvalid = errors.New("invalid")
	// ErrCredentials means that a password, session, token or setup link is wrong
	// or has expired. It never says which.
	ErrCredentials = errors.New("invalid credentials")
	// ErrRegistrationClosed means that only the operator may add accounts.
	ErrRegistrationClosed = errors.New("registration is closed")
)

// Store is where accounts are kept. A missing record is record.ErrNotFound.
type Store interface {
	AddUser(ctx context.Context, u record.User, p record.Password) error
	Users(ctx context.Context) ([]record.User, error)
	User(ctx context.Context, id string) (record.User, error)
	UserByEmail(ctx context.Context, email string) (record.User, error)
	HasAdmin(ctx context.Context) (bool, error)
	Password(ctx context.Context, userID string) (record.Password, error)
	SetPassword(ctx context.Context, userID string, p record.Password) error
	RemoveUser(ctx context.Context, userID string) error

	AddToken(ctx context.Context, t record.Token) error
	Token(ctx context.Context, hash string) (record.Token, error)
	Tokens(ctx context.Context) ([]record.Token, error)
	RemoveToken(ctx context.Context, hash string) error
}

// Options configures Accounts.
type Options struct {
	// AllowRegistration lets anyone who can reach the server make an ordinary
	// account, and so spend on its models. The default is false.
	AllowRegistration bool `yaml:"allow_registration"`
}

// Accounts is the server's users. It is safe for concurrent use.
type Accounts struct {
	store    Store
	options  Options
	hasher   *hasher
	throttle *throttle
	setup    setupLink
}

// New returns the accounts in store.
func New(store Store, options Options) *Accounts {
	return &Accounts{store: store, options: options, hasher: newHasher(), throttle: newThrottle()}
}

// AddUser makes an account.
func (a *Accounts) AddUser(ctx context.Context, email, password string, admin bool) (record.User, error) {
	email = foldEmail(email)
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email || len(email) > maxEmailBytes {
		return record.User{}, fmt.Errorf("%w email address %.80q: write it like admin@example.com", ErrInvalid, email)
	}
	hash, err := a.hasher.hash(ctx, password)
	if err != nil {
		return record.User{}, err
	}
	u := record.User{ID: uuid.NewString(), Email: email, Admin: admin, CreatedAt: time.Now().UTC()}
	if err := a.store.AddUser(ctx, u, hash); err != nil {
		return record.User{}, fmt.Errorf("user %s: %w", email, err)
	}
	return u, nil
}

// Users returns every account, by address.
func (a *Accounts) Users(ctx context.Context) ([]record.User, error) {
	all, err := a.store.Users(ctx)
	slices.SortFunc(all, func(x, y record.User) int { return strings.Compare(x.Email, y.Email) })
	return all, err
}

// UserByEmail finds an account by its address, in any letter case.
func (a *Accounts) UserByEmail(ctx context.Context, email string) (record.User, error) {
	u, err := a.store.UserByEmail(ctx, foldEmail(email))
	if err != nil {
		return u, fmt.Errorf("user %s: %w", email, err)
	}
	return u, nil
}

// SetPassword replaces a user's password and signs out their browsers.
func (a *Accounts) SetPassword(ctx context.Context, email, password string) error {
	u, err := a.UserByEmail(ctx, email)
	if err != nil {
		return err
	}
	hash, err := a.hasher.hash(ctx, password)
	if err != nil {
		return err
	}
	return a.store.SetPassword(ctx, u.ID, hash)
}

// RemoveUser deletes an account. Its sessions and tokens stop working at once.
func (a *Accounts) RemoveUser(ctx context.Context, email string) error {
	u, err := a.UserByEmail(ctx, email)
	if err != nil {
		return err
	}
	return a.store.RemoveUser(ctx, u.ID)
}

func foldEmail(email string) string {
	return strings.ToLower(strings.TrimSpace(email))
}
