// Package identity says who is calling. Every layer shares it, so it imports nothing.
package identity

// Principal is an authenticated caller. It comes from a session, a token or the
// embedding program, never from a request's body or from a plugin.
type Principal struct {
	// UserID is the stable identifier that scopes the caller's threads, files,
	// memory and plugin data.
	UserID string `json:"user_id"`
	// IsAdmin is true for an administrator of the server.
	IsAdmin bool `json:"is_admin"`
	// IsInternal is true for a caller that is part of the deployment, not a person.
	IsInternal bool `json:"is_internal"`
	// Roles are the names that the deployment has given the caller.
	Roles []string `json:"roles"`
}
