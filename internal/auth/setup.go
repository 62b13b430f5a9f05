package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"sync"

	"github.com/deerflow-wasm/deerflow/internal/record"
)

// ErrSetupDone means that the first administrator exists already.
var ErrSetupDone = errors.New("an administrator already exists")

// setupLink is the secret that makes the first administrator. It is never stored,
// so only someone who can read this process's output has it.
type setupLink struct {
	mu     sync.Mutex
	secret string
}

// NeedsSetup reports whether there is no administrator yet.
func (a *Accounts) NeedsSetup(ctx context.Context) (bool, error) {
	has, err := a.store.HasAdmin(ctx)
	return !has, err
}

// SetupPath returns the one-time link, from the server's root, that makes the first
// administrator, or "" if there is one. The secret is in the fragment, which
// browsers keep out of requests and so out of logs.
func (a *Accounts) SetupPath(ctx context.Context) (string, error) {
	if needed, err := a.NeedsSetup(ctx); err != nil || !needed {
		return "", err
	}
	a.setup.mu.Lock()
	defer a.setup.mu.Unlock()
	if a.setup.secret == "" {
		a.setup.secret = rand.Text()
	}
	return "/setup#token=" + a.setup.secret, nil
}

// Setup spends the link's secret to make the first administrator.
func (a *Accounts) Setup(ctx context.Context, secret, email, password string) (record.User, error) {
	a.setup.mu.Lock()
	defer a.setup.mu.Unlock()
	needed, err := a.NeedsSetup(ctx)
	switch {
	case err != nil:
		return record.User{}, err
	case !needed:
		return record.User{}, ErrSetupDone
	case secret == "" || subtle.ConstantTimeCompare([]byte(secret), []byte(a.setup.secret)) != 1:
		return record.User{}, ErrCredentials
	}
	u, err := a.AddUser(ctx, email, password, true)
	if err == nil {
		a.setup.secret = ""
	}
	return u, err
}
