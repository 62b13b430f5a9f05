package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/gateway/edge"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// The limits on request bodies, in bytes.
const (
	maxSmallBody    = 64 << 10
	maxDocumentBody = 1 << 20
	maxMessagesBody = 32 << 20 // messages may carry images
)

// maxBodyValues bounds what a body takes once it is decoded, which for a value of one byte is a hundred.
const maxBodyValues = 500_000

// A handler answers a call, or returns an error having written nothing.
type handler func(*call) error

// call is one request, and what is known about who sent it.
type call struct {
	Request *http.Request
	Writer  *response
	route   string          // as in the table of routes, or "" if none matched
	ctx     context.Context // ends when the client goes away
	visit   edge.Visit
	prefix  string
	user    record.User   // zero on routes that are open to anyone
	secret  string        // the token or session that named user
	token   record.Token  // what is stored of it
	thread  record.Thread // set on threadOwner routes
	load    *load         // what it holds of the budget for bodies, or nil
}

// object is a JSON object in a reply.
type object = map[string]any

// param is a part of the path, by its name in the route.
func (c *call) param(name string) string { return c.Request.PathValue(name) }

func (c *call) query(name string) string { return c.Request.URL.Query().Get(name) }

func (c *call) setHeader(name, value string) { c.Writer.Header().Set(name, value) }

// send writes a whole response. If that fails, the client has gone.
func (c *call) send(status int, mediaType string, body []byte) {
	c.setHeader("Content-Type", mediaType)
	c.setHeader("Content-Length", strconv.Itoa(len(body)))
	c.Writer.WriteHeader(status)
	_, _ = c.Writer.Write(body)
}

func (c *call) principal() identity.Principal {
	return identity.Principal{UserID: c.user.ID, IsAdmin: c.user.Admin, Roles: append([]string{roleOf(c.user)}, c.user.Roles...)}
}

func roleOf(u record.User) string {
	if u.Admin {
		return "admin"
	}
	return "user"
}

// base is where the client sees the site: such as "https://example.com", and "" or "/deerflow".
func (c *call) base() (origin, prefix string) { return c.visit.Origin(), c.prefix }

// threadKey is the thread in the path, among the caller's own.
func (c *call) threadKey() agent.ThreadKey {
	return agent.ThreadKey{UserID: c.user.ID, ThreadID: c.param("thread_id")}
}

func (c *call) ok(body any) error {
	return c.reply(http.StatusOK, body)
}

func (c *call) reply(status int, body any) error {
	data, err := json.Marshal(body)
	if err == nil {
		c.send(status, "application/json", data)
	}
	return err
}

// limitBody makes reading past limit bytes fail with a *http.MaxBytesError.
func (c *call) limitBody(limit int64) error {
	if c.Request.ContentLength > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, limit)
	return nil
}

// body returns the request's JSON. An empty body counts as an empty object.
func (c *call) body(limit int64) ([]byte, error) {
	if err := c.limitBody(limit); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(unicode.UTF8BOM.NewDecoder().Reader(c.Request.Body))
	if err != nil {
		return nil, unreadable(err)
	}
	if countValues(data) > maxBodyValues {
		return nil, refuse(http.StatusRequestEntityTooLarge, "Request body has over %d JSON values.", maxBodyValues).as("too_large")
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}")
	}
	return data, nil
}

// countValues counts the commas and the opening brackets in JSON, outside its strings.
func countValues(data []byte) (count int) {
	for i, quoted := 0, false; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c == ',' || c == '[' || c == '{'):
			count++
		}
	}
	return count
}

// bind decodes the body into v. Unknown keys are refused: a misspelt or unsupported
// option must not pass for one that took effect.
func (c *call) bind(limit int64, v any) error {
	data, err := c.body(limit)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return badJSON("request body", err)
	}
	if _, err := decoder.Token(); err != io.EOF {
		return invalid("Invalid request body: there is more after the JSON value.")
	}
	return nil
}

// badJSON words a decoding error for someone who has never seen our Go types.
func badJSON(what string, err error) error {
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return invalid("Invalid %s: %.300s.", what, strings.TrimPrefix(err.Error(), "json: "))
	}
	want := map[reflect.Kind]string{
		reflect.Bool: "true or false", reflect.String: "a string", reflect.Int: "an integer",
		reflect.Float64: "a number", reflect.Slice: "a list",
	}[mismatch.Type.Kind()]
	field := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:] // the path has our embedded types in it
	return invalid("Invalid %s: %s must be %s.", what, cmp.Or(field, "it"), cmp.Or(want, "a JSON object"))
}

// unreadable blames the client for a body that broke off or was malformed.
func unreadable(err error) error {
	if errors.As(err, new(*http.MaxBytesError)) {
		return err
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refuse(http.StatusRequestTimeout, "The request body came too slowly.").as("too_slow")
	}
	return refuse(http.StatusBadRequest, "Cannot read the request body: %.200s.", err).as("cut_short")
}

// flag reads a query parameter such as wait=1 or download=true. It defaults to false.
func (c *call) flag(name string) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(c.query(name), "false"))
	if err != nil {
		return false, invalid("%s must be 0, 1, true or false.", name)
	}
	return on, nil
}

const maxPage = 1000

// window is the part of a list that a client asks for.
type window struct {
	Limit  int `json:"limit"`
	Offset int `json:"offset"`
}

func (w window) check() error {
	if w.Limit < 1 || w.Limit > maxPage || w.Offset < 0 {
		return invalid("limit must be from 1 to %d, and offset must not be negative.", maxPage)
	}
	return nil
}

// page returns view of each item within w.
func page[T, V any](w window, items []T, view func(T) V) []V {
	items = items[min(w.Offset, len(items)):]
	return each(items[:min(w.Limit, len(items))], view)
}

// each returns view of each item. It is never nil, so its JSON is never null.
func each[T, V any](items []T, view func(T) V) []V {
	views := make([]V, len(items))
	for i := range views {
		views[i] = view(items[i])
	}
	return views
}

// oneOf checks an optional choice.
func oneOf(name, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return invalid("%s %.40q is not supported; use %s.", name, value, strings.Join(choices, ", "))
}
