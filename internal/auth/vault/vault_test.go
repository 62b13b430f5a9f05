package vault

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store"
)

var firstKey, secondKey = strings.Repeat("1", 32), strings.Repeat("2", 32)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func openStore(t *testing.T, dir string, config store.Config) *store.Store {
	s := must(store.Connect(t.Context(), dir, config))
	t.Cleanup(func() { s.Close() })
	return s
}

func open(t *testing.T, s *store.Store, dir, keys string) (*Vault, error) {
	return Open(t.Context(), s, Options{DataDir: dir, Keys: keys, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))})
}

func TestAValueOpensOnlyWholeAndInItsOwnPlace(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	v := must(open(t, openStore(t, dir, store.Config{}), dir, ""))
	sealed := must(v.Seal(ctx, []byte("hunter2"), "ann", "mail", "token"))
	if got := must(v.Unseal(ctx, sealed, "ann", "mail", "token")); string(got) != "hunter2" || bytes.Contains(sealed, got) {
		t.Errorf("%q gave %q", sealed, got)
	}
	for _, place := range [][]string{{"bo", "mail", "token"}, {"ann", "chat", "token"}, {"ann", "mail", "key"}, {"annm", "ail", "token"}} {
		if _, err := v.Unseal(ctx, sealed, place...); !errors.Is(err, ErrDamaged) {
			t.Errorf("%v gave %v", place, err)
		}
	}
	for i := range sealed {
		changed := bytes.Clone(sealed)
		changed[i] ^= 1
		for _, bad := range [][]byte{changed, sealed[:i]} {
			if _, err := v.Unseal(ctx, bad, "ann", "mail", "token"); err == nil {
				t.Errorf("a change at %d was not noticed", i)
			}
		}
	}
	if mode := must(os.Stat(filepath.Join(dir, FileName))).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the key's mode is %v", mode)
	}
	if bytes.Equal(must(v.Derive("a"))[0], must(v.Derive("b"))[0]) {
		t.Error("two purposes have one key")
	}
}

func TestAChangeOfKeyKeepsValuesAndDerivedKeys(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	s := openStore(t, dir, store.Config{})
	old := must(open(t, s, dir, firstKey))
	sealed, derived, oldRing := must(old.Seal(ctx, []byte("before"))), must(old.Derive("webhooks"))[0], must(s.KeyRing(ctx))

	must(open(t, s, dir, secondKey+","+firstKey))
	must(0, os.WriteFile(filepath.Join(dir, FileName), []byte("\ufeff"+secondKey+"\r\n"), 0o600))
	v := must(open(t, s, dir, ""))
	if string(must(v.Unseal(ctx, sealed))) != "before" || !bytes.Equal(must(v.Derive("webhooks"))[0], derived) {
		t.Error("something was lost")
	}
	stolen, _, err := openRing(oldRing, []operatorKey{operatorKey(firstKey)}, false)
	if must(stolen, err).find(must(v.Seal(ctx, []byte("after")))[:idSize]) != nil {
		t.Error("the old key and an old backup open a new value")
	}
}

func TestAMissingKeyDestroysNothing(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	s := openStore(t, dir, store.Config{})
	before := must(must(open(t, s, dir, firstKey)).Seal(ctx, []byte("before")))

	without := must(open(t, s, dir, ""))
	if _, err := without.Unseal(ctx, before); !errors.Is(err, ErrKeyMissing) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, FileName)); err == nil {
		t.Error("a key was made before anything needed one")
	}
	meanwhile := must(without.Seal(ctx, []byte("meanwhile")))

	v := must(open(t, s, dir, firstKey))
	if got := string(must(v.Unseal(ctx, before))) + " " + string(must(v.Unseal(ctx, meanwhile))); got != "before meanwhile" {
		t.Errorf("got %q", got)
	}
}

func TestAShortOrEmptyKeyIsRefusedAndNotQuoted(t *testing.T) {
	dir := t.TempDir()
	s := openStore(t, dir, store.Config{})
	if _, err := open(t, s, dir, "hunter2"); err == nil || !strings.Contains(err.Error(), Variable+": a key has at least 32") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
	must(0, os.WriteFile(filepath.Join(dir, FileName), nil, 0o600))
	if _, err := open(t, s, dir, ""); err == nil || !strings.Contains(err.Error(), "is empty") {
		t.Errorf("got %v", err)
	}
}
