package runtime

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

func dataProbe(t *testing.T, atStart, version string) Source {
	source := probe(t)
	source.Config = map[string]any{"data": atStart, "version": version}
	return source
}

func (r *testRegistry) wantNote(user, input, want string) {
	r.t.Helper()
	if got := r.must(action("test.probe", "note", user, input)); got != `"`+want+`"` {
		r.t.Errorf("%s noted %s, and has %s; want %s", user, input, got, want)
	}
}

// countingStore counts transactions and commits.
type countingStore struct {
	hostfuncs.Store
	begun, commits int
}

type countingTx struct {
	hostfuncs.Tx
	store *countingStore
}

func (s *countingStore) Lock(ctx context.Context, scopes []hostfuncs.Scope) (hostfuncs.Tx, error) {
	s.begun++
	tx, err := s.Store.Lock(ctx, scopes)
	return countingTx{tx, s}, err
}

func (tx countingTx) Commit(ctx context.Context, changes []hostfuncs.Change) error {
	tx.store.commits++
	return tx.Tx.Commit(ctx, changes)
}

func TestData(t *testing.T) {
	store := &countingStore{Store: hostfuncs.NewMemoryStore()}
	r := open(t, Options{Storage: store})
	load := func(t *testing.T, source Source) {
		r.t = t
		r.mustLoad(source)
	}

	t.Run("start-up runs once on each user's folder for each version", func(t *testing.T) {
		load(t, dataProbe(t, "write", "1"))
		if r.must(probeAction("count", "{}")); store.begun > 0 || r.unresettable() != "" {
			t.Errorf("a call that left /data alone began %d transactions, or the guest has no snapshot", store.begun)
		}
		if _, err := r.Call(t.Context(), action("test.probe", "note", "ann", `{"text":"lost","then":"fail"}`)); !errors.Is(err, ErrFailed) {
			t.Error(err)
		}
		r.wantNote("ann", `{"text":"a"}`, "[1]a")
		r.wantNote("ann", `{"text":"b"}`, "[1]ab")
		r.wantNote("bob", `{}`, "[1]")
		load(t, dataProbe(t, "write", "1"))
		if r.wantNote("ann", `{}`, "[1]ab"); store.commits != 3 {
			t.Errorf("three calls wrote, and there were %d commits", store.commits)
		}
		load(t, dataProbe(t, "write", "2"))
		r.wantNote("ann", `{"text":"c"}`, "[1]ab[2]c")
	})

	t.Run("a start-up that fails on a user's folder fails the call", func(t *testing.T) {
		load(t, dataProbe(t, "create", "3"))
		_, err := r.Call(t.Context(), action("test.probe", "note", "ann", `{"text":"lost"}`))
		if !errors.Is(err, ErrFailed) || !strings.Contains(err.Error(), "earlier version's files: install returned 1: open /data/diary: File exists") {
			t.Error(err)
		}
		r.wantNote("cy", `{"text":"c"}`, "c")
	})

	t.Run("a file that start-up leaves open is the caller's", func(t *testing.T) {
		load(t, dataProbe(t, "keep open", "4"))
		r.wantNote("ann", `{"text":"d"}`, "[1]ab[2]cd")
		r.wantNote("dee", `{"text":"e"}`, "e")
		r.wantNote("ann", `{}`, "[1]ab[2]cd")
		r.wantNote("ann", `{"then":"lock"}`, "")
		r.wantNote("ann", `{"then":"lock"}`, "")
	})

	t.Run("the lock of a file that is left open ends with the call", func(t *testing.T) {
		load(t, dataProbe(t, "nothing", "5"))
		r.wantNote("fay", `{"then":"lock"}`, "")
		r.wantNote("fay", `{"then":"lock"}`, "")
	})

	t.Run("files and keys share a quota and nothing else", func(t *testing.T) {
		source := dataProbe(t, "nothing", "5")
		source.Limits.Storage = 10_000
		load(t, source)
		wantFull := func(name, input string) {
			t.Helper()
			if _, err := r.Call(t.Context(), action("test.probe", name, "eve", input)); !errors.Is(err, ErrStorageFull) || !errors.Is(err, ErrFailed) {
				t.Errorf("%s %s: %v", name, input, err)
			}
		}
		r.must(action("test.probe", "note", "eve", `{"text":"ab","bytes":6000}`))
		wantFull("keys", `{"bytes":4000}`)
		if got := r.must(action("test.probe", "keys", "eve", `{"bytes":3000}`)); got != `["value"]` {
			t.Errorf("the keys are %s", got)
		}
		wantFull("note", `{"bytes":1000}`)
		wantFull("note", `{"bytes":2000000,"then":"fail"}`)
		r.wantNote("eve", `{"then":"replace"}`, "") // For a moment, there are two copies.
		r.wantNote("eve", `{}`, "b"+strings.Repeat("x", 39))
	})
}
