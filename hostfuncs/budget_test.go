package hostfuncs

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

// allowance is an account with so many bytes left.
type allowance struct{ left int64 }

func (a *allowance) Await(_ context.Context, wait func() error) error { return wait() }

func (a *allowance) Reserve(_ context.Context, n int64) error {
	if n > a.left {
		return errors.New("no room")
	}
	a.left -= n
	return nil
}

func TestBufferedWritesCountTowardTheBudget(t *testing.T) {
	ctx, s := internalapi.WithAccount(t.Context(), &allowance{1500}), newTestHost(t, Config{}).as("owner")
	put := func(key string) error {
		_, err := ask(ctx, s, "storage_put", key, strings.Repeat("x", 1000))
		return err
	}
	if err := errors.Join(put("a"), put("a")); err != nil {
		t.Error(err)
	}
	wantError(t, put("b"), statusLimit, "no memory")
	_, err := ask(ctx, s, "storage_get", "b")
	wantError(t, err, statusNotFound, "")
	_, err = ask(ctx, s, "storage_delete", "a")
	if err := errors.Join(err, put("b")); err != nil {
		t.Errorf("after a deletion made room: %v", err)
	}
}

func TestHTTPBodiesCountTowardTheBudget(t *testing.T) {
	body := make([]byte, 1<<20)
	site := newSite(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
	ctx, s := internalapi.WithAccount(t.Context(), &allowance{3 << 20}), hostGranted(t, site.host).as("owner")
	if _, err := s.fetchOne(ctx, fetchRequest{URL: site.URL}); err != nil {
		t.Error(err)
	}
	for _, request := range []fetchRequest{{URL: site.URL}, {URL: site.URL, Method: "POST", Body: body}} {
		_, err := s.fetchOne(ctx, request)
		wantError(t, err, statusLimit, "no memory")
	}
	if sent := site.requests.Load(); sent != 2 {
		t.Errorf("%d requests were sent, though the last had no room for its body", sent)
	}
}
