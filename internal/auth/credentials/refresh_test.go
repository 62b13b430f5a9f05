package credentials

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/auth/vault"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/testing/oauthtest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var (
	slot  = Slot{hostfuncs.Caller{Namespace: "acme.mail", UserID: "ann"}, "account"}
	terms = Terms{ClientSecret: oauthtest.ClientSecret}
)

// connected is a keeper with Ann's account, whose clock the test moves.
type connected struct {
	*Keeper
	provider *oauthtest.Provider
	ahead    time.Duration
}

func connect(t *testing.T) *connected {
	dir, logger := t.TempDir(), slog.New(slog.NewTextHandler(t.Output(), nil))
	s := must(store.Open(dir))
	t.Cleanup(func() { s.Close() })
	c := &connected{provider: oauthtest.New(t, oauthtest.Settings{})}
	c.Keeper = New(s, must(vault.Open(t.Context(), s, vault.Options{DataDir: dir, Logger: logger})), logger, func(Slot) {})
	c.now = func() time.Time { return time.Now().Add(c.ahead) }
	must(0, c.signIn(t, 0))
	return c
}

func (c *connected) signIn(t *testing.T, took time.Duration) error {
	p := Provider{AuthorizeURL: c.provider.URL + "/authorize", TokenURL: c.provider.URL + "/token", ClientID: oauthtest.ClientID}
	back := c.provider.Approve(must(c.Begin(t.Context(), slot, terms, p, Browser{"session", "https://deerflow.example/back"})), "Ann")
	c.ahead += took
	return c.Finish(t.Context(), slot, terms, "session", back.Query())
}

// abandonRefresh starts a refresh whose caller leaves while the provider is at work.
func (c *connected) abandonRefresh(t *testing.T) (finish func()) {
	c.ahead += time.Hour
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	c.provider.Change(func(o *oauthtest.Settings) {
		o.Before = func(http.ResponseWriter, *http.Request) bool { cancel(); <-release; return false }
	})
	if _, err := c.Value(ctx, slot, terms, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("the cancelled call gave %v", err)
	}
	return func() { close(release); c.Wait() }
}

func TestARotatedTokenOutlivesTheCallThatAskedForIt(t *testing.T) {
	c := connect(t)
	c.abandonRefresh(t)()
	second := must(c.Value(t.Context(), slot, terms, ""))
	c.ahead += time.Hour
	if third := must(c.Value(t.Context(), slot, terms, "")); third == second || c.provider.Refreshes() != 2 {
		t.Errorf("got %s and %s from %d refreshes", second, third, c.provider.Refreshes())
	}
}

func TestARefreshDoesNotBringBackARemovedAccount(t *testing.T) {
	c := connect(t)
	finish, removed := c.abandonRefresh(t), make(chan error)
	go func() { removed <- c.Remove(t.Context(), slot) }()
	time.Sleep(50 * time.Millisecond) // Without the lock, the removal would now be done.
	finish()
	must(0, <-removed)
	if _, err := c.Value(t.Context(), slot, terms, ""); !errors.Is(err, Missing) {
		t.Errorf("got %v", err)
	}
}

func TestATokenServesToItsEndWhileItsProviderIsDown(t *testing.T) {
	c := connect(t)
	first := must(c.Value(t.Context(), slot, terms, ""))
	c.provider.Close()
	c.ahead = time.Hour - refreshAhead/2
	if got := must(c.Value(t.Context(), slot, terms, "")); got != first {
		t.Errorf("got %s", got)
	}
	c.ahead = time.Hour
	_, err := c.Value(t.Context(), slot, terms, "")
	if _, isProviders := errors.AsType[*ProviderError](err); !isProviders || must(c.Status(t.Context(), slot, terms)).State != Set {
		t.Errorf("got %v", err)
	}
}

func TestASignInExpires(t *testing.T) {
	if err := connect(t).signIn(t, flowLifetime+time.Second); !errors.Is(err, ErrStale) {
		t.Errorf("got %v", err)
	}
}
