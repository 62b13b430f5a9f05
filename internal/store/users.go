package store

import (
	"context"
	"errors"

	bolt "go.etcd.io/bbolt"

	"github.com/deerflow-wasm/deerflow/internal/record"
)

const (
	users     table[record.User]     = "users"     // by user id
	passwords table[record.Password] = "passwords" // by user id
	emails    table[string]          = "emails"    // address → user id
	admins    table[bool]            = "admins"    // by user id
)

// AddUser stores a new account, or gives record.ErrExists if its address is taken.
func (s *Store) AddUser(ctx context.Context, u record.User, p record.Password) error {
	return s.update(ctx, func(tx *bolt.Tx) error {
		if emails.has(tx, key(u.Email)) {
			return record.ErrExists
		}
		id := key(u.ID)
		if u.Admin {
			if err := admins.put(tx, id, true); err != nil {
				return err
			}
		}
		return errors.Join(users.put(tx, id, u), passwords.put(tx, id, p), emails.put(tx, key(u.Email), u.ID))
	})
}

// Users returns every account.
func (s *Store) Users(ctx context.Context) ([]record.User, error) {
	return read(ctx, s, func(tx *bolt.Tx) ([]record.User, error) { return users.list(tx, nil) })
}

// User returns the account with the given id.
func (s *Store) User(ctx context.Context, id string) (record.User, error) {
	return read(ctx, s, func(tx *bolt.Tx) (record.User, error) { return users.get(tx, key(id)) })
}

// UserByEmail returns the account with the given address.
func (s *Store) UserByEmail(ctx context.Context, email string) (record.User, error) {
	return read(ctx, s, func(tx *bolt.Tx) (record.User, error) {
		id, err := emails.get(tx, key(email))
		if err != nil {
			return record.User{}, err
		}
		return users.get(tx, key(id))
	})
}

// HasAdmin reports whether any account is an administrator's.
func (s *Store) HasAdmin(ctx context.Context) (bool, error) {
	return read(ctx, s, func(tx *bolt.Tx) (bool, error) {
		for range admins.rows(tx, nil) {
			return true, nil
		}
		return false, nil
	})
}

// Password returns the hash of a user's password.
func (s *Store) Password(ctx context.Context, userID string) (record.Password, error) {
	return read(ctx, s, func(tx *bolt.Tx) (record.Password, error) { return passwords.get(tx, key(userID)) })
}

// SetPassword replaces a user's password and ends their sessions. Bearer tokens stay.
func (s *Store) SetPassword(ctx context.Context, userID string, p record.Password) error {
	return s.update(ctx, func(tx *bolt.Tx) error {
		if !users.has(tx, key(userID)) {
			return record.ErrNotFound
		}
		return errors.Join(
			passwords.put(tx, key(userID), p),
			removeTokens(tx, userID, func(t record.Token) bool { return t.Session }),
		)
	})
}

// RemoveUser deletes an account, with its sessions, tokens and plugin data.
func (s *Store) RemoveUser(ctx context.Context, userID string) error {
	return s.update(ctx, func(tx *bolt.Tx) error {
		id := key(userID)
		u, err := users.get(tx, id)
		if err != nil {
			return err
		}
		return errors.Join(
			users.remove(tx, id), passwords.remove(tx, id), admins.remove(tx, id), emails.remove(tx, key(u.Email)),
			removeTokens(tx, userID, func(record.Token) bool { return true }),
			removePluginData(tx, userID),
		)
	})
}
