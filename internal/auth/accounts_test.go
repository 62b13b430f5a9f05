package auth

import (
	"bytes"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const (
	email    = "owner@example.com"
	password = "correct horse"
)

var home = netip.MustParseAddr("192.0.2.1")

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// withOwner gives accounts that hold one ordinary user, and their data folder.
func withOwner(t *testing.T) (*Accounts, record.User, string) {
	dir := t.TempDir()
	s := must(store.Open(dir))
	t.Cleanup(func() { s.Close() })
	a := New(s, Options{})
	return a, must(a.AddUser(t.Context(), email, password, false)), dir
}

func bearer(t *testing.T, a *Accounts) (string, record.Token) {
	secret, token, err := a.CreateToken(t.Context(), 0, email, "laptop")
	return secret, must(token, err)
}

func wantSignedIn(t *testing.T, a *Accounts, what, secret string, want bool) {
	t.Helper()
	u, err := a.Authenticate(t.Context(), secret)
	if want && u.Email != email || !want && !errors.Is(err, ErrCredentials) {
		t.Errorf("%s: got %q, %v; want signed in: %v", what, u.Email, err, want)
	}
}

func TestBadAccountsAreRefused(t *testing.T) {
	a, _, _ := withOwner(t)
	for _, c := range []struct {
		email, password string
		want            error
	}{
		{"", password, ErrInvalid},
		{"owner", password, ErrInvalid},
		{"Owner <new@example.com>", password, ErrInvalid},
		{strings.Repeat("a", 250) + "@example.com", password, ErrInvalid},
		{"new@example.com", "七个汉字不够长", ErrInvalid},
		{"new@example.com", strings.Repeat("x", 1025), ErrInvalid},
		{" Owner@Example.com\r\n", password, record.ErrExists},
	} {
		if _, err := a.AddUser(t.Context(), c.email, c.password, false); !errors.Is(err, c.want) {
			t.Errorf("%.30q with %.30q: got %v, want %v", c.email, c.password, err, c.want)
		}
	}
}

func TestLoginIgnoresHowTheSameTextWasTyped(t *testing.T) {
	a, owner, _ := withOwner(t)
	if u, err := a.Login(t.Context(), " OWNER@example.com ", "ｃorrect horse", home); err != nil || u.ID != owner.ID {
		t.Errorf("got %+v, %v", u, err)
	}
	for _, wrong := range [][2]string{{email, "Correct horse"}, {"nobody@example.com", password}, {"nobody@example.com", ""}} {
		if _, err := a.Login(t.Context(), wrong[0], wrong[1], home); !errors.Is(err, ErrCredentials) {
			t.Errorf("%q: %v", wrong, err)
		}
	}
}

func TestNoSecretReachesTheDisk(t *testing.T) {
	a, owner, dir := withOwner(t)
	token, _ := bearer(t, a)
	session := must(a.StartSession(t.Context(), owner, Browser{}))
	file := must(os.ReadFile(must(filepath.Glob(filepath.Join(dir, "*.db")))[0]))
	for text, want := range map[string]bool{email: true, password: false, token[4:]: false, session[4:]: false} {
		if bytes.Contains(file, []byte(text)) != want {
			t.Errorf("%q in the file: %v", text, !want)
		}
	}
}

func TestCredentialsEnd(t *testing.T) {
	a, owner, _ := withOwner(t)
	ctx := t.Context()
	kept, _ := bearer(t, a)
	revoked, token := bearer(t, a)
	session := must(a.StartSession(ctx, owner, Browser{}))
	expired, old := newToken(sessionPrefix, owner)
	old.Session, old.ExpiresAt = true, time.Now().Add(-time.Second)
	must(0, a.store.AddToken(ctx, old))
	wantSignedIn(t, a, "session", session, true)
	wantSignedIn(t, a, "expired session", expired, false)

	must(0, a.RevokeToken(ctx, token.ID))
	wantSignedIn(t, a, "revoked token", revoked, false)
	if listed := must(a.Tokens(ctx)); len(listed) != 1 {
		t.Errorf("listed %+v, want the one token left", listed)
	}

	must(0, a.SetPassword(ctx, email, "another password"))
	wantSignedIn(t, a, "session after a new password", session, false)
	wantSignedIn(t, a, "token after a new password", kept, true)

	must(0, a.RemoveUser(ctx, email))
	must(a.AddUser(ctx, email, password, false))
	wantSignedIn(t, a, "token of a removed user whose address is used again", kept, false)
}

func TestTheSetupLinkMakesOneAdministrator(t *testing.T) {
	a, _, _ := withOwner(t)
	ctx := t.Context()
	if _, err := a.Setup(ctx, "", "admin@example.com", password); !errors.Is(err, ErrCredentials) {
		t.Fatalf("before any link was made: %v", err)
	}
	_, secret, _ := strings.Cut(must(a.SetupPath(ctx)), "=")
	if _, err := a.Setup(ctx, secret, "admin@example.com", "short"); !errors.Is(err, ErrInvalid) {
		t.Fatalf("short password: %v", err)
	}
	var made atomic.Int32
	var wg sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		wg.Go(func() {
			node := New(a.store, Options{})
			if u, err := node.Setup(ctx, secret, name+"@example.com", password); err == nil && u.Admin {
				made.Add(1)
			} else if !errors.Is(err, ErrSetupDone) {
				t.Errorf("got %+v, %v", u, err)
			}
		})
	}
	wg.Wait()
	if path := must(a.SetupPath(ctx)); made.Load() != 1 || path != "" {
		t.Errorf("%d administrators; the link is now %q", made.Load(), path)
	}

	for _, u := range must(a.Users(ctx)) {
		must(0, a.store.ChangeUser(ctx, u.ID, func(u *record.User) error { u.Admin = false; return nil })) // as single sign-on may
	}
	if _, err := a.Setup(ctx, secret, "admin@example.com", password); !errors.Is(err, ErrCredentials) {
		t.Errorf("a spent link, once there is no administrator again: %v", err)
	}
	_, secret, _ = strings.Cut(must(a.SetupPath(ctx)), "=")
	must(a.Setup(ctx, secret, "admin@example.com", password))
}

func TestLoginsPastTheQueueAreRefusedAndNotCharged(t *testing.T) {
	a, _, _ := withOwner(t)
	for range cap(a.hasher.queue) {
		a.hasher.queue <- struct{}{}
	}
	for range 10 {
		if _, err := a.Login(t.Context(), email, password, home); !errors.Is(err, ErrBusy) {
			t.Fatalf("got %v", err)
		}
	}
	<-a.hasher.queue
	must(a.Login(t.Context(), email, password, home))
}

func TestASignInThatANewPasswordOvertookStartsNoSession(t *testing.T) {
	a, owner, _ := withOwner(t)
	checked := must(a.Login(t.Context(), email, password, home))
	must(0, a.SetPassword(t.Context(), email, "another password"))
	if _, err := a.StartSession(t.Context(), checked, Browser{}); !errors.Is(err, ErrCredentials) || len(must(a.SessionsOf(t.Context(), owner.ID))) > 0 {
		t.Errorf("got %v", err)
	}
}

func TestALinkExpires(t *testing.T) {
	a, _, _ := withOwner(t)
	path, _, err := a.Invite(t.Context(), "new@example.com", false, -time.Second)
	_, err = a.UseLink(t.Context(), strings.TrimPrefix(must(path, err), linkPath), password)
	if !errors.Is(err, ErrLinkSpent) || len(must(a.Links(t.Context()))) > 0 {
		t.Errorf("got %v", err)
	}
}
