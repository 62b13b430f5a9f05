package store

import (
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
