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

	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// ErrSetupDone means that the first administrator exists already.
var ErrSetupDone = errors.New("an administrator already exists")

// setupLifetime bounds the harm of a link that is left in a log.
const setupLifetime = 24 * time.Hour

// setupKey names the store's secret that signs the links.
const setupKey = "setup-link"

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
	key, err := a.store.Secret(ctx, setupKey)
	if err != nil {
		return "", err
	}
	signature := hmac.New(sha256.New, key)
	_, _ = fmt.Fprint(signature, expires)
	return fmt.Sprintf("%dx%.16x", expires, signature.Sum(nil)), nil
}

// CheckSetup gives ErrSetupDone or ErrCredentials if a link's secret is of no use.
func (a *Accounts) CheckSetup(ctx context.Context, secret string) error {
	until, _, _ := strings.Cut(secret, "x")
	expires, _ := strconv.ParseInt(until, 10, 64)
	want, err := a.setupSecret(ctx, expires)
	if err != nil {
		return err
	}
	// In this order, so that a link that was spent meanwhile is not taken for a wrong one.
	if needed, err := a.NeedsSetup(ctx); err != nil || !needed {
		return cmp.Or(err, ErrSetupDone)
	}
	if !hmac.Equal([]byte(secret), []byte(want)) || time.Now().Unix() >= expires {
		return ErrCredentials
	}
	return nil
}

// Setup spends the link's secret to make the first administrator. Of requests that
// come together, to any servers, the store lets one succeed.
func (a *Accounts) Setup(ctx context.Context, secret, email, password string) (record.User, error) {
	if err := a.CheckSetup(ctx, secret); err != nil {
		return record.User{}, err
	}
	return a.add(ctx, email, password, true, func(ctx context.Context, u record.User, p record.Password) error {
		if added, err := a.store.AddFirstAdmin(ctx, u, p, setupKey); !added {
			return cmp.Or(err, ErrSetupDone)
		}
		return nil
	})
}
