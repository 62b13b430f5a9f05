package auth

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/record"
)

// ErrSetupDone means that the first administrator exists already.
var ErrSetupDone = errors.New("an administrator already exists")

// setupLifetime bounds the harm of a link that is left in a log.
const setupLifetime = 24 * time.Hour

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
	secret, err := a.setupSecret(ctx, time.Now().Add(setupLifetime).Unix())
	return "/setup#token=" + secret, err
}

// setupSecret is signed, not remembered, so that any server on the store accepts it.
func (a *Accounts) setupSecret(ctx context.Context, expires int64) (string, error) {
	key, err := a.store.Secret(ctx, "setup-link")
	if err != nil {
		return "", err
	}
	signature := hmac.New(sha256.New, key)
	_, _ = fmt.Fprint(signature, expires)
	return fmt.Sprintf("%dx%.16x", expires, signature.Sum(nil)), nil
}

// Setup spends the link's secret to make the first administrator.
func (a *Accounts) Setup(ctx context.Context, secret, email, password string) (record.User, error) {
	a.setup.Lock()
	defer a.setup.Unlock()
	if needed, err := a.NeedsSetup(ctx); err != nil || !needed {
		return record.User{}, cmp.Or(err, ErrSetupDone)
	}
	until, _, _ := strings.Cut(secret, "x")
	expires, _ := strconv.ParseInt(until, 10, 64)
	want, err := a.setupSecret(ctx, expires)
	if err != nil || !hmac.Equal([]byte(secret), []byte(want)) || time.Now().Unix() >= expires {
		return record.User{}, cmp.Or(err, ErrCredentials)
	}
	return a.AddUser(ctx, email, password, true)
}
