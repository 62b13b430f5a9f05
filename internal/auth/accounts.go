// Package auth keeps accounts, and checks their passwords, sessions and tokens.
// It knows no HTTP.
package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/internal/text/errcode"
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
	AddFirstAdmin(ctx context.Context, u record.User, p record.Password, spent string) (added bool, err error)
	Users(ctx context.Context) ([]record.User, error)
	User(ctx context.Context, id string) (record.User, error)
	UserByEmail(ctx context.Context, email string) (record.User, error)
	UserBySubject(ctx context.Context, subject string) (record.User, error)
	ChangeUser(ctx context.Context, id string, change func(*record.User) error) error
	HasAdmin(ctx context.Context) (bool, error)
	Password(ctx context.Context, userID string) (record.Password, error)
	SetPassword(ctx context.Context, userID string, p record.Password, keep string) error
	SetAdmin(ctx context.Context, id string, admin bool) (changed bool, err error)
	RemoveUser(ctx context.Context, userID string) error
	RemovedUsers(ctx context.Context) (ids []string, err error)

	DiskUse(ctx context.Context, userID string) (int64, error)
	ModelUse(ctx context.Context, userID string) (month, total record.ModelUse, err error)

	AddLink(ctx context.Context, l record.Link) error
	Link(ctx context.Context, hash string) (record.Link, error)
	Links(ctx context.Context) ([]record.Link, error)
	RemoveLink(ctx context.Context, hash string) error
	AddInvitedUser(ctx context.Context, hash string, u record.User, p record.Password) error
	ResetPassword(ctx context.Context, hash, userID string, p record.Password) error

	AddToken(ctx context.Context, t record.Token) error
	Token(ctx context.Context, hash string) (record.Token, error)
	Tokens(ctx context.Context) ([]record.Token, error)
	UserTokens(ctx context.Context, userID string) ([]record.Token, error)
	RemoveToken(ctx context.Context, hash string) error

	Secret(ctx context.Context, name string) ([]byte, error)

	Delays(ctx context.Context, slots []int32) ([]time.Duration, error)
	AddDelays(ctx context.Context, slots []int32, add []time.Duration) ([]time.Duration, error)
}

// Options configures Accounts.
type Options struct {
	// AllowRegistration lets anyone who can reach the server make an ordinary
	// account, and so spend on its models. The default is false.
	AllowRegistration bool `yaml:"allow_registration"`
	// SessionLifetime is how long a browser stays signed in. The default is 7 days.
	SessionLifetime time.Duration
	// TokenLifetime is how long a new bearer token lasts. The default is 90 days.
	TokenLifetime time.Duration
	// RolesFromProvider says that single sign-on decides which of its users are administrators.
	RolesFromProvider bool
	// DataDir, if set, holds the users' files, which are removed with them.
	DataDir string
	// Logger, if set, is told of changes to accounts, as audit events.
	Logger *slog.Logger
	// Changed, if set, is called after a change to a user's account, sessions or tokens.
	// The ID is empty for an invitation.
	Changed func(userID string)
}

// Accounts is the server's users. It is safe for concurrent use.
type Accounts struct {
	store    Store
	options  Options
	hasher   *hasher
	throttle *throttle
}

// New returns the accounts in store.
func New(store Store, options Options) *Accounts {
	options.SessionLifetime = cmp.Or(options.SessionLifetime, 7*24*time.Hour)
	options.TokenLifetime = cmp.Or(options.TokenLifetime, 90*24*time.Hour)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	if options.Changed == nil {
		options.Changed = func(string) {}
	}
	return &Accounts{store: store, options: options, hasher: newHasher(), throttle: newThrottle(store)}
}

// AddUser makes an account.
func (a *Accounts) AddUser(ctx context.Context, email, password string, admin bool) (record.User, error) {
	return a.add(ctx, email, password, admin, a.store.AddUser)
}

func (a *Accounts) add(ctx context.Context, email, password string, admin bool, keep func(context.Context, record.User, record.Password) error) (record.User, error) {
	email, err := checkEmail(email)
	if err != nil {
		return record.User{}, err
	}
	hash, err := a.hasher.hash(ctx, password)
	if err != nil {
		return record.User{}, err
	}
	u := newUser(email)
	u.Admin = admin
	if err := keep(ctx, u, hash); err != nil {
		return record.User{}, aboutUser(email, err)
	}
	a.audit(ctx, "user_added", u, "admin", admin)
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
	return u, aboutUser(email, err)
}

// aboutUser names the account in err, which may be nil.
func aboutUser(email string, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("user %s: %w", email, err)
	if errors.Is(err, record.ErrExists) {
		return errcode.With(err, "email_taken")
	}
	return err
}

// SetPassword replaces a user's password and signs out their browsers.
func (a *Accounts) SetPassword(ctx context.Context, email, password string) error {
	u, err := a.UserByEmail(ctx, email)
	if err != nil {
		return err
	}
	return a.setPassword(ctx, u, password, "")
}

func (a *Accounts) setPassword(ctx context.Context, u record.User, password, keepSession string) error {
	hash, err := a.hasher.hash(ctx, password)
	if err != nil {
		return err
	}
	if err := a.store.SetPassword(ctx, u.ID, hash, keepSession); err != nil {
		return err
	}
	a.audit(ctx, "password_set", u)
	return nil
}

// RemoveUser is Remove by address.
func (a *Accounts) RemoveUser(ctx context.Context, email string) error {
	u, err := a.UserByEmail(ctx, email)
	if errors.Is(err, record.ErrNotFound) { // This may be the second try of a removal that was cut short.
		return errors.Join(err, a.FinishRemovals(ctx))
	} else if err != nil {
		return err
	}
	return a.Remove(ctx, u)
}

// Remove deletes an account and all that is stored for it. Its sessions and tokens stop
// working at once. It gives record.ErrLastAdmin rather than leave no administrator.
func (a *Accounts) Remove(ctx context.Context, u record.User) error {
	if err := a.store.RemoveUser(ctx, u.ID); err != nil {
		return aboutUser(u.Email, err)
	}
	a.audit(ctx, "user_removed", u)
	if a.options.DataDir == "" {
		return nil
	}
	if err := threadfiles.OfUser(a.options.DataDir, u.ID).Remove(); err != nil {
		return fmt.Errorf("the account is gone, but some of its files are left for the next start to delete: %w", err)
	}
	return nil
}

// FinishRemovals deletes the files that removed users still have. An account goes before
// its files, so a removal that was cut short leaves them.
func (a *Accounts) FinishRemovals(ctx context.Context) error {
	if a.options.DataDir == "" {
		return nil
	}
	ids, err := a.store.RemovedUsers(ctx)
	for _, id := range ids {
		err = cmp.Or(err, threadfiles.OfUser(a.options.DataDir, id).Remove())
	}
	return err
}

// audit reports a change that has been stored.
func (a *Accounts) audit(ctx context.Context, event string, u record.User, attrs ...any) {
	a.options.Changed(u.ID)
	if actor := actorOf(ctx); actor.ID != "" && actor.ID != u.ID {
		attrs = append(attrs, "by", actor.Email)
	}
	a.options.Logger.InfoContext(ctx, strings.ReplaceAll(event, "_", " "), append([]any{"audit", event, "user", u.ID, "email", u.Email}, attrs...)...)
}

func newUser(email string) record.User {
	return record.User{ID: uuid.NewString(), Email: email, CreatedAt: time.Now().UTC()}
}

func checkEmail(email string) (string, error) {
	email = foldEmail(email)
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email || len(email) > maxEmailBytes {
		return "", errcode.With(fmt.Errorf("%w email address %.80q: write it like admin@example.com", ErrInvalid, email), "email_invalid")
	}
	return email, nil
}

// Loggable gives what was typed as an address if it is one, since it may be a password.
func Loggable(typed string) string {
	email, _ := checkEmail(typed)
	return email
}

func foldEmail(email string) string {
	return strings.ToLower(strings.TrimSpace(email))
}
