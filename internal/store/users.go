package store

import (
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const (
	users     table[record.User]     = "users"     // by user id
	passwords table[record.Password] = "passwords" // by user id
	emails    table[string]          = "emails"    // address → user id
	subjects  table[string]          = "subjects"  // subject of single sign-on → user id
	admins    table[bool]            = "admins"    // by user id
	// removedUsers stops a call that was under way from leaving data that nobody would delete.
	removedUsers table[bool] = "removed-users" // by user id
)

// accountsLock guards what must be unique among users. It is taken before a user's lock.
var accountsLock = kv.Lock{Name: []byte("accounts")}

// updateUser is update for an account, and keeps out every writer of what its user has.
func (s *Store) updateUser(ctx context.Context, id string, fn func(kv.Tx) error) error {
	return s.update(ctx, []kv.Lock{accountsLock, {Name: key(id)}}, fn)
}

// AddUser stores a new account, or gives record.ErrExists if its address or subject is taken.
func (s *Store) AddUser(ctx context.Context, u record.User, p record.Password) error {
	return s.updateUser(ctx, u.ID, func(tx kv.Tx) error { return addUser(tx, u, p) })
}

// AddFirstAdmin is AddUser that does nothing if there is an administrator. With the
// account it forgets the Secret named spent, so that what that signed is void.
func (s *Store) AddFirstAdmin(ctx context.Context, u record.User, p record.Password, spent string) (added bool, err error) {
	err = s.updateUser(ctx, u.ID, func(tx kv.Tx) error {
		found, err := holdsAny(tx, kv.Table(admins), nil)
		added = !found
		if found || err != nil {
			return err
		}
		return errors.Join(addUser(tx, u, p), secrets.remove(tx, key(spent)))
	})
	return added && err == nil, err
}

func addUser(tx kv.Tx, u record.User, p record.Password) error {
	if err := putUser(tx, u); err != nil {
		return err
	}
	return errors.Join(
		passwords.put(tx, key(u.ID), p), removedUsers.remove(tx, key(u.ID)),
		removeLinks(tx, func(l record.Link) bool { return l.Email == u.Email }),
	)
}

// ChangeUser edits an account atomically, or gives record.ErrExists if the new address
// or subject is taken. change may be called more than once, and must keep the ID.
func (s *Store) ChangeUser(ctx context.Context, id string, change func(*record.User) error) error {
	return s.updateUser(ctx, id, func(tx kv.Tx) error { return changeUser(tx, id, change) })
}

// SetAdmin promotes or demotes a user, or gives record.ErrLastAdmin.
func (s *Store) SetAdmin(ctx context.Context, id string, admin bool) (changed bool, err error) {
	err = s.updateUser(ctx, id, func(tx kv.Tx) error {
		return changeUser(tx, id, func(u *record.User) error {
			changed, u.Admin = u.Admin != admin, admin
			if changed && !admin {
				return needAdmin(tx)
			}
			return nil
		})
	})
	return changed && err == nil, err
}

// needAdmin is called after takeUser, under accountsLock.
func needAdmin(tx kv.Tx) error {
	found, err := holdsAny(tx, kv.Table(admins), nil)
	if err == nil && !found {
		return record.ErrLastAdmin
	}
	return err
}

func changeUser(tx kv.Tx, id string, change func(*record.User) error) error {
	u, err := takeUser(tx, id)
	if err != nil {
		return err
	}
	was := u
	if err := change(&u); err != nil {
		return err
	}
	owned, err := tokensOf(tx, id)
	for _, t := range owned {
		if err == nil && t.Email != u.Email {
			t.Email = u.Email
			err = tokens.put(tx, key(t.Hash), t)
		}
	}
	// A link would otherwise be a way back to the role for one who lost it.
	if err == nil && was.Admin && !u.Admin {
		err = removeLinks(tx, func(l record.Link) bool { return l.MakerID == id })
	}
	return errors.Join(err, putUser(tx, u))
}

// putUser stores an account with its index entries.
func putUser(tx kv.Tx, u record.User) error {
	err := emails.vacant(tx, key(u.Email), record.ErrExists)
	if err == nil && u.Subject != "" {
		err = errors.Join(subjects.vacant(tx, key(u.Subject), record.ErrExists), subjects.put(tx, key(u.Subject), u.ID))
	}
	if err == nil && u.Admin {
		err = admins.put(tx, key(u.ID), true)
	}
	return errors.Join(err, users.put(tx, key(u.ID), u), emails.put(tx, key(u.Email), u.ID))
}

// takeUser undoes putUser.
func takeUser(tx kv.Tx, id string) (record.User, error) {
	u, err := users.get(tx, key(id))
	if err != nil {
		return u, err
	}
	return u, errors.Join(users.remove(tx, key(id)), admins.remove(tx, key(id)), emails.remove(tx, key(u.Email)), subjects.remove(tx, key(u.Subject)))
}

// Users returns every account.
func (s *Store) Users(ctx context.Context) ([]record.User, error) {
	return read(ctx, s, func(tx kv.Tx) ([]record.User, error) { return users.list(tx, nil) })
}

// User returns the account with the given id.
func (s *Store) User(ctx context.Context, id string) (record.User, error) {
	return read(ctx, s, func(tx kv.Tx) (record.User, error) { return users.get(tx, key(id)) })
}

// UserByEmail returns the account with the given address.
func (s *Store) UserByEmail(ctx context.Context, email string) (record.User, error) {
	return s.userBy(ctx, emails, email)
}

// UserBySubject returns the account with the given subject of single sign-on.
func (s *Store) UserBySubject(ctx context.Context, subject string) (record.User, error) {
	return s.userBy(ctx, subjects, subject)
}

func (s *Store) userBy(ctx context.Context, index table[string], name string) (record.User, error) {
	return read(ctx, s, func(tx kv.Tx) (record.User, error) {
		id, err := index.get(tx, key(name))
		if err != nil {
			return record.User{}, err
		}
		return users.get(tx, key(id))
	})
}

// HasAdmin reports whether any account is an administrator's.
func (s *Store) HasAdmin(ctx context.Context) (bool, error) {
	return read(ctx, s, func(tx kv.Tx) (bool, error) { return holdsAny(tx, kv.Table(admins), nil) })
}

// Password returns the hash of a user's password.
func (s *Store) Password(ctx context.Context, userID string) (record.Password, error) {
	return read(ctx, s, func(tx kv.Tx) (record.Password, error) { return passwords.get(tx, key(userID)) })
}

// SetPassword replaces a user's password, and ends any link to reset it and all their sessions
// but the one whose hash is keep. Bearer tokens stay.
func (s *Store) SetPassword(ctx context.Context, userID string, p record.Password, keep string) error {
	return s.updateUser(ctx, userID, func(tx kv.Tx) error { return setPassword(tx, userID, p, keep) })
}

func setPassword(tx kv.Tx, userID string, p record.Password, keep string) error {
	u, err := users.get(tx, key(userID))
	if err != nil {
		return err
	}
	u.PasswordChanges++
	return errors.Join(
		users.put(tx, key(userID), u), passwords.put(tx, key(userID), p),
		removeTokens(tx, userID, func(t record.Token) bool { return t.Session && t.Hash != keep }),
		removeLinks(tx, func(l record.Link) bool { return l.UserID == userID }),
	)
}

// RemoveUser deletes an account with its tokens, threads, runs, checkpoints, memory
// and plugin data, and ends its runs. Nothing can be stored for it afterwards.
// It gives record.ErrLastAdmin rather than leave no administrator.
func (s *Store) RemoveUser(ctx context.Context, userID string) error {
	err := s.updateUser(ctx, userID, func(tx kv.Tx) error {
		u, err := takeUser(tx, userID)
		if err == nil && u.Admin {
			err = needAdmin(tx)
		}
		if err != nil {
			return err
		}
		id := key(userID)
		return errors.Join(
			removeTokens(tx, userID, func(record.Token) bool { return true }),
			removeLinks(tx, func(l record.Link) bool { return l.UserID == userID || l.MakerID == userID }), modelUses.remove(tx, id),
			removedUsers.put(tx, id, true), passwords.remove(tx, id),
			removeThreads(tx, id), removeCheckpoints(tx, id), usages.remove(tx, id), fileSizes.remove(tx, id), reservations.remove(tx, id),
			namedAgents.remove(tx, id),
			tx.Clear(memories, id), removePluginData(tx, key("user", userID)), removeQueues(tx, id),
		)
	})
	if err == nil {
		s.endRuns(ctx, userID)
	}
	return err
}
