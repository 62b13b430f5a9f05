package gateway

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// client calls a server, and checks every reply against the OpenAPI document.
type client struct {
	t      testing.TB
	base   string
	header http.Header
	http   *http.Client
}

func newClient(t testing.TB, base string) *client {
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return &client{t: t, base: base, header: http.Header{}, http: &http.Client{
		Jar: must(cookiejar.New(nil)), Transport: transport, Timeout: 2 * time.Minute,
	}}
}

// with returns a client that also sends a header, and shares c's cookies.
func (c *client) with(name, value string) *client {
	changed := *c
	changed.header = c.header.Clone()
	changed.header.Set(name, value)
	return &changed
}

func (c *client) open(method, path string, body io.Reader) *http.Response {
	c.t.Helper()
	request := must(http.NewRequestWithContext(c.t.Context(), method, c.base+path, body))
	request.Header = c.header.Clone()
	response, err := c.http.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	return response
}

func (c *client) get(path string) reply { c.t.Helper(); return c.do("GET", path, "") }

func (c *client) post(path, body string) reply { c.t.Helper(); return c.do("POST", path, body) }

func (c *client) do(method, path, body string) reply {
	c.t.Helper()
	response := c.open(method, path, strings.NewReader(body))
	defer response.Body.Close()
	r := reply{document{c.t, must(io.ReadAll(response.Body))}, method + " " + path, response.StatusCode, response.Header}
	if err := conforms(response, r.raw); err != nil {
		c.t.Errorf("%s does not follow the OpenAPI document: %v", r.request, err)
	}
	return r
}

// thread makes a thread, and returns its path.
func (c *client) thread(id string) string {
	c.t.Helper()
	c.post("/api/threads", fmt.Sprintf(`{"thread_id":%q}`, id)).is(200)
	return "/api/threads/" + id
}

// texts returns the content of a thread's messages.
func (c *client) texts(thread string) string {
	c.t.Helper()
	return c.get(thread + "/state").is(200).at("values.messages.*.content")
}

func (c *client) awaitStatus(path, status string) {
	c.t.Helper()
	eventually(c.t, path+" is "+status, func() bool { return c.get(path).at("status") == status })
}

// say is the body of a run with one message, and any further members.
func say(text string, more ...string) string {
	return "{" + strings.Join(append(more, fmt.Sprintf(`"input":{"messages":[{"role":"user","content":%q}]}`, text)), ",") + "}"
}

type document struct {
	t   testing.TB
	raw []byte
}

// at returns the value at a dotted path, in which * maps over a list: a string as it is, anything else as JSON.
func (d document) at(path string) string {
	var root any
	_ = json.Unmarshal(d.raw, &root)
	value := dig(root, strings.FieldsFunc(path, func(r rune) bool { return r == '.' }))
	if text, ok := value.(string); ok {
		return text
	}
	return string(must(json.Marshal(value)))
}

func dig(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		return dig(v[path[0]], path[1:])
	case []any:
		if path[0] == "*" {
			return each(v, func(item any) any { return dig(item, path[1:]) })
		}
		if i := must(strconv.Atoi(path[0])); i < len(v) {
			return dig(v[i], path[1:])
		}
	}
	return nil
}

// has checks pairs of a path and its value.
func (d document) has(pairs ...string) {
	d.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := d.at(pair[0]); got != pair[1] {
			d.t.Errorf("%q is %s, want %s; in %.600s", pair[0], got, pair[1], d.raw)
		}
	}
}

type reply struct {
	document
	request string
	status  int
	header  http.Header
}

// is checks the status, and then pairs as has does.
func (r reply) is(status int, pairs ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s: status %d, want %d: %.600s", r.request, r.status, status, r.raw)
	}
	r.has(pairs...)
	return r
}

func (r reply) refused(status int, words string) {
	r.t.Helper()
	if detail := r.is(status).at("detail"); !strings.Contains(detail, words) {
		r.t.Errorf("%s: detail %q lacks %q", r.request, detail, words)
	}
}

func (r reply) headers(pairs ...string) reply {
	r.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := r.header.Get(pair[0]); got != pair[1] {
			r.t.Errorf("%s: %s is %q, want %q", r.request, pair[0], got, pair[1])
		}
	}
	return r
}

type event struct {
	document
	name, id string
}

type stream struct {
	t      testing.TB
	header http.Header
	body   io.Closer
	lines  *bufio.Reader
	// run is the path of the run.
	run string
}

func (c *client) stream(method, path, body string) *stream {
	c.t.Helper()
	response := c.open(method, path, strings.NewReader(body))
	c.t.Cleanup(func() { response.Body.Close() })
	if err := conforms(response, nil); response.StatusCode != 200 || err != nil {
		c.t.Fatalf("%s: status %d, %v: %s", path, response.StatusCode, err, must(io.ReadAll(response.Body)))
	}
	return &stream{c.t, response.Header, response.Body, bufio.NewReader(response.Body), response.Header.Get("Content-Location")}
}

// next returns the next event, with a comment's text for a name, or false at the end.
func (s *stream) next() (e event, ok bool) {
	e.t = s.t
	for {
		line, err := s.lines.ReadBytes('\n')
		if os.IsTimeout(err) {
			s.t.Error("the stream did not end")
		}
		if err != nil || len(line) == 1 {
			return e, err == nil
		}
		switch field, value, _ := bytes.Cut(line[:len(line)-1], []byte(": ")); string(field) {
		case "event", "":
			e.name = string(value)
		case "data":
			e.raw = value
		case "id":
			e.id = string(value)
		}
	}
}

func (s *stream) until(name string) event {
	s.t.Helper()
	for {
		e, ok := s.next()
		if !ok {
			s.t.Fatalf("the stream ended with no %s event", name)
		}
		if e.name == name {
			return e
		}
	}
}

func (s *stream) rest() (events []event) {
	for e, ok := s.next(); ok; e, ok = s.next() {
		events = append(events, e)
	}
	return events
}

func names(events []event) string {
	return strings.Join(each(events, func(e event) string { return e.name }), " ")
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
