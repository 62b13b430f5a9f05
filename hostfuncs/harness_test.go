package hostfuncs

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/identity"
)

type testHost struct {
	*Host
	t   testing.TB
	log bytes.Buffer
}

func newTestHost(t testing.TB, c Config) *testHost {
	h := &testHost{t: t}
	c.Namespace, c.Logger = "test.plugin", slog.New(slog.NewTextHandler(&h.log, nil))
	h.Host = NewHost(c)
	t.Cleanup(h.Close)
	return h
}

func (h *testHost) as(user string) *Session {
	s := h.Begin(Call{Kind: "action", Name: "run", Principal: identity.Principal{UserID: user}})
	h.t.Cleanup(s.Close)
	return s
}

// ask runs a function of the table, by its name without the prefix.
func ask(ctx context.Context, s *Session, name string, args ...string) (string, error) {
	f := funcs[slices.IndexFunc(funcs, func(f Func) bool { return f.Name == "deerflow_"+name })]
	blocks := make([][]byte, len(f.Params))
	for i, arg := range args {
		blocks[i] = []byte(arg)
	}
	reply, err := f.Call(ctx, s, blocks)
	return string(reply), err
}

func must(t *testing.T, s *Session, name string, args ...string) string {
	t.Helper()
	reply, err := ask(t.Context(), s, name, args...)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return reply
}

func wantError(t *testing.T, err error, status byte, text string) {
	t.Helper()
	if err == nil || Status(err) != status || !strings.Contains(err.Error(), text) {
		t.Errorf("got status %d, %v; want status %d with %q", Status(err), err, status, text)
	}
}

func wantText(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%q is not in %.600q", part, got)
	}
}
