package store

import (
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const (
	tokens     table[record.Token] = "tokens"      // by hash
	userTokens table[string]       = "user-tokens" // user id, hash → hash
)

// updateTokens is update for a user's tokens and sessions.
func (s *Store) updateTokens(ctx context.Context, userID string, fn func(*meter) error) error {
	return s.updateOwned(ctx, userID, key(userID, "tokens", ""), fn)
}

// AddToken stores a token or session, and clears out its user's expired ones.
func (s *Store) AddToken(ctx context.Context, t record.Token) error {
	return s.updateTokens(ctx, t.UserID, func(tx *meter) error {
		if _, err := users.get(tx, key(t.UserID)); err != nil {
			return err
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
	return read(ctx, s, func(tx kv.Tx) (record.Token, error) { return tokens.get(tx, key(hash)) })
}

// Tokens returns every user's tokens and sessions.
func (s *Store) Tokens(ctx context.Context) ([]record.Token, error) {
	return read(ctx, s, func(tx kv.Tx) ([]record.Token, error) { return tokens.list(tx, nil) })
}

// UserTokens returns one user's tokens and sessions, expired or not.
func (s *Store) UserTokens(ctx context.Context, userID string) ([]record.Token, error) {
	return read(ctx, s, func(tx kv.Tx) ([]record.Token, error) { return tokensOf(tx, userID) })
}

func tokensOf(tx kv.Tx, userID string) (all []record.Token, err error) {
	hashes, err := userTokens.list(tx, key(userID))
	for _, hash := range hashes {
		if t, err := tokens.get(tx, key(hash)); err == nil {
			all = append(all, t)
		} else if !errors.Is(err, record.ErrNotFound) { // a reader can see it revoked meanwhile
			return nil, err
		}
	}
	return all, err
}

// RemoveToken deletes the token or session with the given hash.
func (s *Store) RemoveToken(ctx context.Context, hash string) error {
	t, err := s.Token(ctx, hash)
	if err != nil {
		return err
	}
	return s.updateTokens(ctx, t.UserID, func(tx *meter) error { return removeToken(tx, t) })
}

func removeToken(tx kv.Tx, t record.Token) error {
	return errors.Join(tokens.remove(tx, key(t.Hash)), userTokens.remove(tx, key(t.UserID, t.Hash)))
}

func removeTokens(tx kv.Tx, userID string, match func(record.Token) bool) error {
	all, err := tokensOf(tx, userID)
	for _, t := range all {
		if err == nil && match(t) {
			err = removeToken(tx, t)
		}
	}
	return err
}
