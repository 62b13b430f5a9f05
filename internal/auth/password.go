package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/internal/text/errcode"
)

const (
	minPasswordChars = 8
	maxPasswordChars = 1024

	// Argon2id's costs. Each hash records its own, so these can be raised.
	hashPasses    = 2
	hashMemoryKiB = 19 << 10
	hashBytes     = 32

	maxHashing = 2
	maxWaiting = 64
)

// ErrBusy means that too many passwords are waiting to be checked.
var ErrBusy = errors.New("too many sign-ins at once")

// hasher bounds the memory and processors that passwords can take, however many arrive.
type hasher struct {
	queue, hashing chan struct{}
}

func newHasher() *hasher {
	return &hasher{queue: make(chan struct{}, maxHashing+maxWaiting), hashing: make(chan struct{}, maxHashing)}
}

// unsetPassword has a fresh salt and today's costs. No password matches it.
func unsetPassword() record.Password {
	return record.Password{Salt: []byte(rand.Text()), Passes: hashPasses, MemoryKiB: hashMemoryKiB}
}

func (h *hasher) hash(ctx context.Context, password string) (p record.Password, err error) {
	if n := utf8.RuneCountInString(password); n < minPasswordChars || n > maxPasswordChars {
		err = fmt.Errorf("%w password: use %d to %d characters", ErrInvalid, minPasswordChars, maxPasswordChars)
		return p, errcode.With(err, "password_length", "min", minPasswordChars, "max", maxPasswordChars)
	}
	p = unsetPassword()
	p.Hash, err = h.derive(ctx, password, p)
	return p, err
}

func (h *hasher) verify(ctx context.Context, password string, p record.Password) error {
	got, err := h.derive(ctx, password, p)
	if err == nil && subtle.ConstantTimeCompare(got, p.Hash) != 1 {
		return ErrCredentials
	}
	return err
}

func (h *hasher) derive(ctx context.Context, password string, p record.Password) ([]byte, error) {
	select {
	case h.queue <- struct{}{}:
		defer func() { <-h.queue }()
	default:
		return nil, ErrBusy
	}
	select {
	case h.hashing <- struct{}{}:
		defer func() { <-h.hashing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// Keyboards and input methods spell the same character in several ways.
	return argon2.IDKey([]byte(norm.NFKC.String(password)), p.Salt, p.Passes, p.MemoryKiB, 1, hashBytes), nil
}
