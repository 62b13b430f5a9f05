package pdk

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
)

// Kinds of error, for errors.Is.
var (
	// ErrInvalid is a fault in the caller's input. An action that returns it
	// answers 422; any other error is a 502.
	ErrInvalid = errors.New("invalid input")
	// ErrDenied is the use of something that the plugin hasn't both asked for
	// and been granted. The host logs it for the operator.
	ErrDenied = errors.New("denied")
	// ErrLimit is a quota or a cap on one call. The error's text names it.
	ErrLimit = errors.New("over a limit")
	// ErrTimeout is a request that ran out of time.
	ErrTimeout = errors.New("timed out")
	// ErrNotFound is something that the user doesn't have: a conversation, a run,
	// a file, or a secret that a request needs.
	ErrNotFound = errors.New("not found")
	// ErrMalformed is an argument that the host can't use, such as a bad cron line.
	ErrMalformed = errors.New("malformed argument")
)

// Invalid formats an error that is ErrInvalid.
func Invalid(format string, args ...any) error {
	return invalidError{fmt.Errorf(format, args...)}
}

// invalidError adds nothing to the text: the host says that the input is invalid.
type invalidError struct{ error }

func (e invalidError) Unwrap() []error { return []error{ErrInvalid, e.error} }

// Refuse formats an ErrInvalid whose text is public: the page gets it as the detail of
// a 422, the model as the tool's result, and the plugin's card as a job's last result.
// If the handler wraps the error, what it adds stays private.
func Refuse(format string, args ...any) error {
	return refusal{invalidError{fmt.Errorf(format, args...)}, host.Refuse}
}

// refusal carries its host function, so that a module which never refuses doesn't import it.
type refusal struct {
	invalidError
	tell host.Func1
}

// The first byte of a host function's reply.
const (
	statusOK       = 0
	statusInvalid  = 2
	statusDenied   = 3
	statusLimit    = 4
	statusNotFound = 5
	statusTimeout  = 6
)

// hostError is a reply whose status is not OK.
type hostError struct {
	status byte
	text   string
}

func (e *hostError) Error() string { return e.text }

func (e *hostError) Is(kind error) bool {
	return e.status == statusInvalid && kind == ErrMalformed ||
		e.status == statusDenied && kind == ErrDenied ||
		e.status == statusNotFound && kind == ErrNotFound ||
		e.status == statusLimit && kind == ErrLimit ||
		e.status == statusTimeout && kind == ErrTimeout
}

// result splits a host function's reply.
func result(reply []byte) ([]byte, error) {
	if reply[0] != statusOK {
		return nil, &hostError{reply[0], string(reply[1:])}
	}
	return reply[1:], nil
}

// decoded is result for the functions that give JSON.
func decoded[T any](reply []byte) (value T, err error) {
	text, err := result(reply)
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}

// must is result for the functions that can't fail during a call.
func must(reply []byte) []byte {
	value, err := result(reply)
	if err != nil {
		panic(err)
	}
	return value
}
