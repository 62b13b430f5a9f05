package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const secrets table[[]byte] = "secrets" // by name

// Secret returns 32 random bytes, made on the first call with that name and the
// same on every node, until it is spent.
func (s *Store) Secret(ctx context.Context, name string) ([]byte, error) {
	secret, err := read(ctx, s, func(tx kv.Tx) ([]byte, error) { return secrets.get(tx, key(name)) })
	if !errors.Is(err, record.ErrNotFound) {
		return secret, err
	}
	err = s.update(ctx, []kv.Lock{accountsLock}, func(tx kv.Tx) (err error) {
		secret, err = secrets.get(tx, key(name))
		if !errors.Is(err, record.ErrNotFound) {
			return err
		}
		secret = make([]byte, 32)
		_, _ = rand.Read(secret) // it never fails
		return secrets.put(tx, key(name), secret)
	})
	if err != nil {
		return nil, err
	}
	return secret, nil
}

// keyRingName is the record of the keys that users' secrets are sealed with, which are themselves sealed.
var keyRingName = key("vault")

// KeyRing returns that record, or nil.
func (s *Store) KeyRing(ctx context.Context) ([]byte, error) {
	return read(ctx, s, func(tx kv.Tx) ([]byte, error) { return secrets.getOrZero(tx, keyRingName) })
}

// UpdateKeyRing atomically replaces that record. change may be called more than once.
func (s *Store) UpdateKeyRing(ctx context.Context, change func(old []byte) ([]byte, error)) error {
	return s.update(ctx, []kv.Lock{accountsLock}, func(tx kv.Tx) error {
		value, err := secrets.getOrZero(tx, keyRingName)
		if err != nil {
			return err
		}
		if value, err = change(value); err != nil {
			return err
		}
		return secrets.put(tx, keyRingName, value)
	})
}

// IsKeyRing reports whether r is that record.
func (r Row) IsKeyRing() bool { return r.Table == string(secrets) && bytes.Equal(r.Key, keyRingName) }
