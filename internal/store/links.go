package store

import (
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// links are few, since only administrators make them and they expire, so they need no index.
const links table[record.Link] = "links" // by hash

// AddLink stores a link in place of any other for its address, and clears out the expired ones. An
// invitation to an address that has an account gives record.ErrExists. A link whose account is gone,
// or whose maker is no longer an administrator, gives record.ErrNotFound.
func (s *Store) AddLink(ctx context.Context, l record.Link) error {
	return s.update(ctx, []kv.Lock{accountsLock}, func(tx kv.Tx) (err error) {
		if l.UserID == "" {
			err = emails.vacant(tx, key(l.Email), record.ErrExists)
		} else {
			_, err = users.get(tx, key(l.UserID))
		}
		if err == nil && l.MakerID != "" {
			_, err = admins.get(tx, key(l.MakerID))
		}
		if err != nil {
			return err
		}
		return errors.Join(
			removeLinks(tx, func(old record.Link) bool { return old.Email == l.Email || old.Expired(l.CreatedAt) }),
			links.put(tx, key(l.Hash), l),
		)
	})
}

// Link returns the link with the given hash, expired or not.
func (s *Store) Link(ctx context.Context, hash string) (record.Link, error) {
	return read(ctx, s, func(tx kv.Tx) (record.Link, error) { return links.get(tx, key(hash)) })
}

// Links returns every link, expired or not.
func (s *Store) Links(ctx context.Context) ([]record.Link, error) {
	return read(ctx, s, func(tx kv.Tx) ([]record.Link, error) { return links.list(tx, nil) })
}

// RemoveLink deletes the link with the given hash, or gives record.ErrNotFound if it has been spent.
func (s *Store) RemoveLink(ctx context.Context, hash string) error {
	return s.update(ctx, []kv.Lock{accountsLock}, func(tx kv.Tx) error { return takeLink(tx, hash) })
}

// AddInvitedUser is AddUser that spends a link, or gives record.ErrNotFound if that is gone.
func (s *Store) AddInvitedUser(ctx context.Context, hash string, u record.User, p record.Password) error {
	return s.updateUser(ctx, u.ID, func(tx kv.Tx) error {
		if err := takeLink(tx, hash); err != nil {
			return err
		}
		return addUser(tx, u, p)
	})
}

// ResetPassword is SetPassword that spends a link, or gives record.ErrNotFound if that is gone.
func (s *Store) ResetPassword(ctx context.Context, hash, userID string, p record.Password) error {
	return s.updateUser(ctx, userID, func(tx kv.Tx) error {
		if err := takeLink(tx, hash); err != nil {
			return err
		}
		return setPassword(tx, userID, p, "")
	})
}

func takeLink(tx kv.Tx, hash string) error {
	if _, err := links.get(tx, key(hash)); err != nil {
		return err
	}
	return links.remove(tx, key(hash))
}

func removeLinks(tx kv.Tx, match func(record.Link) bool) error {
	all, err := links.list(tx, nil)
	for _, l := range all {
		if err == nil && match(l) {
			err = links.remove(tx, key(l.Hash))
		}
	}
	return err
}
