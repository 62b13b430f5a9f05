package runtime

import (
	"errors"
	"fmt"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
)

// MaxInputBytes bounds the input of a handler, unless its kind has a limit of its own.
const MaxInputBytes = 256 << 10

// Every error of Call is one of these, or context.Canceled, by errors.Is. Its text
// goes on to give the cause, which may be a plugin's words: that is for the author
// and the operator, not for a browser or a model.
var (
	// ErrNoPlugin means that no plugin has the namespace.
	ErrNoPlugin = errors.New("no such plugin")
	// ErrNoHandler means that the plugin declares no such handler.
	ErrNoHandler = errors.New("no such handler")
	// ErrDisabled means that the plugin's own switch is off.
	ErrDisabled = errors.New("the plugin is disabled")
	// ErrNotGranted means that the operator has not granted what the handler's kind needs.
	ErrNotGranted = errors.New("the operator has not granted it")
	// ErrInputTooLarge means that the input is over MaxInputBytes, or the limit of its kind.
	ErrInputTooLarge = errors.New("the input is too large")
	// ErrNotObject means that the input is not a JSON object.
	ErrNotObject = errors.New("the input is not a JSON object")
	// ErrSchema means that a tool's input does not fit its schema.
	ErrSchema = errors.New("the input does not fit the tool's schema")
	// ErrInvalidInput means that the handler refused the input, or that it is nested too deep.
	ErrInvalidInput = errors.New("invalid input")
	// ErrOverloaded means that there was no room for the call, and may be later.
	ErrOverloaded = errors.New("overloaded")
	// ErrTimeout means that the call was stopped at its deadline.
	ErrTimeout = errors.New("the call timed out")
	// ErrResultTooLarge means a result over Limits.Result from a tool, or 8 MiB from an action.
	ErrResultTooLarge = errors.New("the result is too large")
	// ErrUnavailable means that the host's storage failed, by no fault of the plugin's.
	ErrUnavailable = errors.New("storage is unavailable")
	// ErrOutcomeUnknown means that the handler succeeded, but the database was lost during the
	// commit and could not be asked about it. Either all of the writes were kept, or none.
	ErrOutcomeUnknown = hostfuncs.ErrOutcomeUnknown
	// ErrNoRoom means that the handler's writes would take the caller past their share of the disk.
	ErrNoRoom = diskroom.ErrNone
	// ErrStorageFull means that the handler failed after meeting Limits.Storage, or left /data over it.
	// Such an error is an ErrFailed too.
	ErrStorageFull = hostfuncs.ErrStorageFull
	// ErrFailed is any other failure of the handler.
	ErrFailed = errors.New("the call failed")
)

// Refusal is a failure whose Text the handler has marked as fit for its caller, a person or
// a model. It is an ErrInvalidInput.
type Refusal struct{ Text string }

// Error leaves the text out, since it is for one user and errors are logged.
func (r *Refusal) Error() string { return "the handler refused in its own words" }
func (r *Refusal) Unwrap() error { return ErrInvalidInput }

// SchemaError is an ErrSchema whose Faults name the places in the input that don't fit. Those words are
// the validator's, about the caller's own input and a schema that they may read, so they are fit for the caller.
type SchemaError struct{ Faults string }

func (e *SchemaError) Error() string { return fmt.Sprintf("%v: %s", ErrSchema, e.Faults) }
func (e *SchemaError) Unwrap() error { return ErrSchema }

// because wraps one of the errors above. Only the cause's text is kept, so errors.Is
// matches the result with that one error and no other.
func because(kind error, cause any) error { return fmt.Errorf("%w: %v", kind, cause) }
