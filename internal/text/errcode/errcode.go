// Package errcode gives an error a code, by which the workspace words it in its user's language.
// Each code needs its texts in gateway/web/src/i18n/words/refusals.ts.
package errcode

// Error is an error with a code. Its text is that of the error that it wraps.
type Error struct {
	error
	Code string
	// Values are the parts of the text that vary, as names and values in turn.
	Values []any
}

func (e *Error) Unwrap() error { return e.error }

// With gives err a code. A value whose name ends in "bytes" is shown as a size.
func With(err error, code string, values ...any) error { return &Error{err, code, values} }
