package hostfuncs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A service's error that is one of these, by errors.Is, is told to the guest with the matching status,
// so its text must be fit for one. Of any other, the guest learns only that the service failed.
var (
	// ErrInvalid is a malformed argument.
	ErrInvalid = errors.New("invalid argument")
	// ErrLimit is a request past a limit, such as a budget.
	ErrLimit = errors.New("over a limit")
	// ErrNotFound is something that the user does not have.
	ErrNotFound = errors.New("not found")
	// ErrFailed is a failure that the plugin may be told about.
	ErrFailed = errors.New("failed")
)

// Errorf makes a service's error, which is of that kind and has only that text.
func Errorf(kind error, format string, args ...any) error {
	status := map[error]byte{ErrInvalid: statusInvalid, ErrLimit: statusLimit, ErrNotFound: statusNotFound, ErrFailed: statusFailed}[kind]
	return &statusError{status: max(status, statusFailed), text: fmt.Sprintf(format, args...), kind: kind}
}

// Caller is the plugin and the user for whom a service works.
type Caller struct{ Namespace, UserID string }

// Services are the powers that a server provides. The host checks the grant before it uses one,
// and makes their errors with [Errorf]. One that is left out fails with an error that says so.
type Services struct {
	// Now is the clock by which jobs are due. The default is time.Now.
	Now func() time.Time
	// UserSecret gives the value that the user gave for a secret, or an ErrNotFound. secret is as it is granted,
	// except that its Hosts are where the value is about to go. With none, an OAuth token is not refreshed.
	UserSecret func(ctx context.Context, c Caller, name string, secret UserSecret) (string, error)
	// TokenRejected is told that a host answered 401 to an OAuth token that UserSecret gave, which may then give another.
	TokenRejected func(ctx context.Context, c Caller, name, token string) error
	// WebhookURL gives the address of a user's webhook. It must depend on nonce, which changes when that is revoked.
	WebhookURL func(ctx context.Context, c Caller, handler, nonce string) (string, error)
	// Model answers a request that is well formed, within the grant's budget.
	Model func(ctx context.Context, c Caller, grant ModelGrant, request ModelRequest) (ModelReply, error)
	// Threads are the users' conversations.
	Threads Threads
}

func (s Services) withDefaults() Services {
	if s.Now == nil {
		s.Now = time.Now
	}
	if s.UserSecret == nil {
		s.UserSecret = func(context.Context, Caller, string, UserSecret) (string, error) {
			return "", Errorf(ErrNotFound, "only a server keeps users' secrets")
		}
	}
	return s
}

func noService(what string) error {
	return errorf(statusFailed, "only a server provides %s", what)
}

func (s *Session) caller() Caller { return Caller{s.host.namespace, s.call.Principal.UserID} }

// serviceFailure gives the guest's share of a service's error.
func (s *Session) serviceFailure(ctx context.Context, what string, err error) error {
	return s.reported(s.serviceError(ctx, what, err))
}

// serviceError is serviceFailure for a caller that reports a denial itself.
func (s *Session) serviceError(ctx context.Context, what string, err error) error {
	if known, ok := errors.AsType[*statusError](err); ok {
		return known
	}
	if ctx.Err() != nil {
		return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
	}
	s.record(slog.LevelError, "a service failed a plugin", "service", what, "error", err)
	return errorf(statusFailed, "%s is unavailable", what)
}

// reply encodes what a service gave.
func (s *Session) reply(ctx context.Context, what string, value any, err error) ([]byte, error) {
	if err != nil {
		return nil, s.serviceFailure(ctx, what, err)
	}
	encoded, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return nil, s.serviceFailure(ctx, what, err)
	}
	return encoded, reserve(ctx, int64(len(encoded)))
}

// decodeArgument reads a guest's JSON, which may be empty. It refuses an unknown key, which would otherwise have no effect.
func decodeArgument(what string, text []byte, limit int, into any) error {
	if len(text) > limit {
		return errorf(statusLimit, "%s is over the limit of %d KiB", what, limit>>10)
	}
	if len(text) == 0 {
		return nil
	}
	if err := json.Unmarshal(text, into, json.RejectUnknownMembers(true)); err != nil {
		if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.JSONPointer != "" {
			if errors.Is(err, json.ErrUnknownName) {
				return errorf(statusInvalid, "%s has an unknown key, %.80q", what, semantic.JSONPointer.LastToken())
			}
			return errorf(statusInvalid, "%s has the wrong kind of value at %.200s", what, semantic.JSONPointer)
		}
		return errorf(statusInvalid, "%s must be a JSON object, in UTF-8", what)
	}
	return nil
}
