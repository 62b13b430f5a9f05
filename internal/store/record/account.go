// Package record defines what is stored, so that the stores and their users can
// share it without importing each other. The JSON names are the stored format.
package record

import (
	"errors"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

var (
	// ErrNotFound means that there is no such record, or that it is another user's.
	ErrNotFound = errors.New("not found")
	// ErrExists means that a record with that name is already stored.
	ErrExists = errors.New("already exists")
	// ErrLastAdmin means that a change would leave no administrator.
	ErrLastAdmin = errors.New("this is the last administrator; promote someone else first")
	// ErrUnavailable means that the disk is full or the database is out of reach, and
	// that the same request may work later. The write was not made, unless the error also
	// wraps ErrOutcomeUnknown. What it wraps may name a path or a server.
	ErrUnavailable = errors.New("storage is unavailable")
	// ErrOutcomeUnknown comes with ErrUnavailable when a write may have been made.
	ErrOutcomeUnknown = hostfuncs.ErrOutcomeUnknown
	// ErrDamaged comes with ErrUnavailable when the database's file is damaged, which time won't mend.
	ErrDamaged = errors.New("the database is damaged")
)

// User is an account.
type User struct {
	ID        string    `json:"id"`
	Email     string    `json:"email"` // lower case, unique
	Admin     bool      `json:"admin"`
	CreatedAt time.Time `json:"created_at"`
	Roles     []string  `json:"roles,omitempty"`
	// Subject is the issuer and subject of single sign-on. It is unique unless empty.
	Subject string `json:"subject,omitempty"`
	// PasswordChanges tells a sign-in that the password which it checked has since been replaced.
	PasswordChanges int `json:"password_changes,omitempty"`
}

// Password is an Argon2id hash, with the costs that it was made with.
type Password struct {
	Salt      []byte `json:"salt"`
	Hash      []byte `json:"hash"`
	Passes    uint32 `json:"passes"`
	MemoryKiB uint32 `json:"memory_kib"`
}

// Token is a bearer token or a browser's session. The secret is never stored.
type Token struct {
	ID        string    `json:"id"`   // public, for listing and revoking
	Hash      string    `json:"hash"` // SHA-256 of the secret, in hex
	UserID    string    `json:"user_id"`
	Email     string    `json:"email"`
	Name      string    `json:"name,omitempty"`
	Session   bool      `json:"session,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"` // zero: until revoked
	// Plugins, if any, are all that a bearer token may call: each a namespace, or NAMESPACE/ACTION.
	Plugins []string `json:"plugins,omitempty"`
	// Address and UserAgent are those of the browser that began a session.
	Address   string `json:"address,omitempty"`
	UserAgent string `json:"user_agent,omitempty"`
}

// Expired reports whether the token has run out at now.
func (t Token) Expired(now time.Time) bool {
	return !t.ExpiresAt.IsZero() && !now.Before(t.ExpiresAt)
}

// Link lets its holder choose a password once, for a new account or for one that exists. The secret is never stored.
type Link struct {
	ID    string `json:"id"`   // public, for listing and withdrawing
	Hash  string `json:"hash"` // SHA-256 of the secret, in hex
	Email string `json:"email"`
	// UserID is empty in an invitation, and Admin is set only in one.
	UserID string `json:"user_id,omitempty"`
	Admin  bool   `json:"admin,omitempty"`
	// MakerID is the administrator who made it, or empty for a command. The link ends with their role.
	MakerID   string    `json:"maker_id,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Expired reports whether the link has run out at now.
func (l Link) Expired(now time.Time) bool { return !now.Before(l.ExpiresAt) }

// ModelUse counts the tokens of model requests.
type ModelUse struct {
	Input  int64 `json:"input"`
	Output int64 `json:"output"`
}

// Add returns the sum of two counts.
func (u ModelUse) Add(v ModelUse) ModelUse { return ModelUse{u.Input + v.Input, u.Output + v.Output} }
