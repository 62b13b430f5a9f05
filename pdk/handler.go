package pdk

import (
	"encoding/json"
	"reflect"

	"github.com/deerflow-wasm/deerflow/pdk/internal/shape"
)

// Handler is a function that the host calls: an action, a tool, a hook, a job, a webhook or a migration.
type Handler struct {
	kind, name, description string
	group, schema           string
	extraKeys               bool
	on                      string // a hook's point
	verify                  any    // a webhook's Verify
	// in and out are the types that a call decodes and encodes, if any.
	in, out reflect.Type
	// run calls the author's function directly, since catchPanic leaves out only its own frame.
	run func(c *Call, input source, check *shape.Shape) ([]byte, error)
}

// source copies a call's input into the guest.
type source = func() []byte

// Action makes a handler that the plugin's page calls by name.
//
// The payload is decoded into In, and the result encoded, by the rules of encoding/json.
// A json.RawMessage on either side is passed through untouched. A payload that
// doesn't fit In is refused with a text that names the field, and fn doesn't run. For a
// struct, that means an unknown key, or one that breaks the rules of its field:
//
//	Query string   `json:"query" min:"1" max:"200" description:"Words to find."`
//	Limit int      `json:"limit,omitempty" min:"1" max:"50"`
//	State []string `json:"state,omitempty" enum:"open,closed"`
//
// A field is required unless it is a pointer, or is omitempty or omitzero. min
// and max bound a number, or the length of a string or a slice.
//
// If fn returns an error or panics, none of its writes to storage are kept. The
// caller learns only whether the error is [ErrInvalid], and the text goes to the log,
// unless the error is from [Refuse].
func Action[In, Out any](name string, fn func(*Call, In) (Out, error)) Handler {
	return newHandler("action", name, fn, Refuse)
}

// Tool makes a handler that the model calls. It is like an [Action], and the
// model sees the description, and a JSON Schema made from In. Say in the
// description what the tool returns, and whether it changes anything.
func Tool[In, Out any](name, description string, fn func(*Call, In) (Out, error)) Handler {
	h := newHandler("tool", name, fn, Invalid)
	h.description = description
	return h
}

// WithSchema gives a tool this JSON Schema in place of the one made from its
// input type, whose tags then mean nothing. The host holds input to it.
func (h Handler) WithSchema(schema string) Handler {
	h.schema = schema
	return h
}

// WithGroup puts a tool in a group other than "extensions".
func (h Handler) WithGroup(group string) Handler {
	h.group = group
	return h
}

// WithExtraKeys ignores keys that the input type doesn't have, instead of refusing them.
func (h Handler) WithExtraKeys() Handler {
	h.extraKeys = true
	return h
}

// Migrate makes the handler that brings one user's data up to Plugin.DataVersion. It runs
// before their first call to this version, in a commit of its own, unless they have no data.
// from may be several versions back. If fn fails, so does that call, and the next tries again.
func Migrate(fn func(c *Call, from, to int) error) Handler {
	return Handler{kind: "migrate", name: "migrate", run: func(c *Call, input source, _ *shape.Shape) ([]byte, error) {
		var versions struct{ From, To int }
		if err := json.Unmarshal(input(), &versions); err != nil {
			return nil, err
		}
		return []byte("null"), fn(c, versions.From, versions.To)
	}}
}

// newHandler makes its error for an input that doesn't fit with misfit.
func newHandler[In, Out any](kind, name string, fn func(*Call, In) (Out, error), misfit func(string, ...any) error) Handler {
	run := func(c *Call, input source, check *shape.Shape) ([]byte, error) {
		var in In
		if err := decodeInput(input(), &in, check); err != nil {
			return nil, misfit("%w", err)
		}
		out, err := fn(c, in)
		if err != nil {
			return nil, err
		}
		return encode(&out)
	}
	return Handler{kind: kind, name: name, in: reflect.TypeFor[In](), out: reflect.TypeFor[Out](), run: run}
}

func decodeInput(input []byte, into any, check *shape.Shape) error {
	if raw, ok := into.(*json.RawMessage); ok {
		*raw = input
		return nil
	}
	if check == nil {
		return json.Unmarshal(input, into)
	}
	return check.Decode(input, into)
}
