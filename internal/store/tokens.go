package store

import (
	"context"
	"errors"

	bolt "go.etcd.io/bbolt"

	"github.com/deerflow-wasm/deerflow/internal/record"
)

const (
	tokens     table[record.Token] = "tokens"      // by hash
	userTokens table[string]       = "user-tokens" // user id, hash → hash
)

// AddToken stores a token or session, and clears out its user's expired ones.
func (s *Store) AddToken(ctx context.Context, t record.Token) error {
	return s.update(ctx, func(tx *bolt.Tx) error {
		if !users.has(tx, key(t.UserID)) {
			return record.ErrNotFound
		}
		return errors.Join(
			removeTokens(tx, t.UserID, func(old record.Token) bool { return old.Expired(t.CreatedAt) }),
			tokens.put(tx, key(t.Hash), t),
			userTokens.put(tx, key(t.UserID, t.Hash), t.Hash),
		)
	})
}

// Token returns the token or session with the given hash, expired or not.
func (s *Store) Token(ctx context.Context, hash string) (record.Token, error) {
	return read(ctx, s, func(tx *bolt.Tx) (record.Token, error) { return tokens.get(tx, key(hash)) })
}

// Tokens returns every user's tokens and sessions.
func (s *Store) Tokens(ctx context.Context) ([]record.Token, error) {
	return read(ctx, s, func(tx *bolt.Tx) ([]record.Token, error) { return tokens.list(tx, nil) })
}

// RemoveToken deletes the token or session with the given hash.
func (s *Store) RemoveToken(ctx context.Context, hash string) error {
	return s.update(ctx, func(tx *bolt.Tx) error {
		t, err := tokens.get(tx, key(hash))
		if err != nil {
			return err
		}
		return removeToken(tx, t)
	})
}

func removeToken(tx *bolt.Tx, t record.Token) error {
	return errors.Join(tokens.remove(tx, key(t.Hash)), userTokens.remove(tx, key(t.UserID, t.Hash)))
}

func removeTokens(tx *bolt.Tx, userID string, match func(record.Token) bool) error {
	hashes, err := userTokens.list(tx, key(userID))
	if err != nil {
		return err
	}
	for _, hash := range hashes {
		t, err := tokens.get(tx, key(hash))
		if err == nil && match(t) {
			err = removeToken(tx, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
