package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

func open(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	noError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// databases are those that the conformance tests run on. Each makes an empty one.
var databases = map[string]func(testing.TB) Config{"bbolt": func(testing.TB) Config { return Config{} }}

// database is one deployment's data.
type database struct {
	t      *testing.T
	dir    string
	config Config
}

func onEachDatabase(t *testing.T, test func(*testing.T, database)) {
	for name, create := range databases {
		t.Run(name, func(t *testing.T) { test(t, database{t, t.TempDir(), create(t)}) })
	}
}

func (d database) open() *Store {
	d.t.Helper()
	s, err := Connect(d.t.Context(), d.dir, d.config)
	noError(d.t, err)
	d.t.Cleanup(func() { s.Close() })
	return s
}

// nodes opens the database as three processes would or, if only one can hold it, gives that one thrice.
func (d database) nodes() []*Store {
	if d.config.URL != "" {
		return []*Store{d.open(), d.open(), d.open()}
	}
	return slices.Repeat([]*Store{d.open()}, 3)
}

func isError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func unchanged(*record.Thread) error { return nil }

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAHeldFolderIsRefusedUntilReleased(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new 数据")
	first := open(t, dir)
	if _, err := Open(dir); !errors.Is(err, ErrLocked) || !strings.Contains(err.Error(), dir) {
		t.Fatalf("second open: %v", err)
	}
	noError(t, first.Close())
	open(t, dir)
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	noError(t, s.update(t.Context(), nil, func(tx kv.Tx) error { return tx.Put(meta, formatKey, []byte("3")) }))
	noError(t, s.Close())
	before, _ := os.ReadFile(filepath.Join(dir, "deerflow.db"))

	if _, err := Open(dir); !errors.Is(err, ErrNewerFormat) || !strings.Contains(err.Error(), "format 3") {
		t.Errorf("open: %v", err)
	}
	if after, _ := os.ReadFile(filepath.Join(dir, "deerflow.db")); !bytes.Equal(before, after) {
		t.Error("the file was changed")
	}
}

func TestKeysShareAPrefixOnlyWhenTheirPartsDo(t *testing.T) {
	parts := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("a\x00\x01\x02")), 0, 3, -1), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		a, b := parts.Draw(t, "a"), parts.Draw(t, "b")
		want := len(a) <= len(b) && slices.Equal(a, b[:len(a)])
		if got := bytes.HasPrefix(key(b...), key(a...)); got != want {
			t.Fatalf("prefix: %v, want %v", got, want)
		}
	})
}

func TestCheckpointsAppendInOrderAndSurviveReopening(t *testing.T) {
	onEachDatabase(t, checkpointsAppend)
}

func checkpointsAppend(t *testing.T, d database) {
	s, ctx := d.open(), t.Context()
	mine, theirs := agent.ThreadKey{UserID: "owner", ThreadID: "t"}, agent.ThreadKey{UserID: "other", ThreadID: "t"}
	c := s.Checkpointer()
	noError(t, c.Append(ctx, mine, 0, []byte("a")))
	noError(t, c.Append(ctx, mine, 1, []byte("b")))
	noError(t, c.Append(ctx, theirs, 0, []byte("z")))
	for _, seq := range []int{-1, 1, 3} {
		if err := c.Append(ctx, mine, seq, []byte("x")); !errors.Is(err, agent.ErrConflict) {
			t.Errorf("append at %d: %v", seq, err)
		}
	}
	noError(t, s.Close())

	c = d.open().Checkpointer()
	noError(t, c.Delete(ctx, theirs))
	noError(t, c.Delete(ctx, theirs))
	for thread, want := range map[agent.ThreadKey]string{mine: "a,b", theirs: ""} {
		if got, err := c.Load(ctx, thread); err != nil || string(bytes.Join(got, []byte(","))) != want {
			t.Errorf("%v holds %q (%v), want %q", thread, got, err, want)
		}
	}
	noError(t, c.Append(ctx, theirs, 0, []byte("again")))
}

func TestRemovingAThreadTakesItsRunsAndNoOthers(t *testing.T) { onEachDatabase(t, removingAThread) }

func removingAThread(t *testing.T, d database) {
	s, ctx := d.open(), t.Context()
	for _, id := range []string{"t", "t2"} {
		noError(t, s.AddThread(ctx, record.Thread{UserID: "owner", ID: id}))
		noError(t, s.SaveRun(ctx, record.Run{UserID: "owner", ThreadID: id, ID: "r", Status: record.RunRunning}, unchanged))
	}
	noError(t, s.RemoveThread(ctx, "owner", "t"))

	if left, err := s.AbandonedRuns(ctx); err != nil || len(left) != 1 || left[0].ThreadID != "t2" {
		t.Errorf("unfinished: %+v, %v", left, err)
	}
	if left, err := s.Runs(ctx, "owner", "t"); err != nil || len(left) != 0 {
		t.Errorf("runs: %+v, %v", left, err)
	}
	if err := s.SaveRun(ctx, record.Run{UserID: "owner", ThreadID: "t", ID: "late"}, unchanged); !errors.Is(err, record.ErrNotFound) {
		t.Errorf("a run on the removed thread: %v", err)
	}
}

func TestOnlyOneNodeAddsTheFirstAdministrator(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		var all sync.WaitGroup
		var winners atomic.Int32
		nodes := d.nodes()
		for i, s := range slices.Repeat(nodes, 4) {
			all.Go(func() {
				u := record.User{ID: fmt.Sprint(i), Email: fmt.Sprint(i, "@example.com"), Admin: true}
				if added, err := s.AddFirstAdmin(t.Context(), u, record.Password{}, "link"); err != nil {
					t.Error(err)
				} else if added {
					winners.Add(1)
				}
			})
		}
		all.Wait()
		if users, err := nodes[0].Users(t.Context()); len(users) != 1 || winners.Load() != 1 {
			t.Errorf("%d were told that they were first, and there are %+v (%v)", winners.Load(), users, err)
		}
	})
}

func TestADamagedFileIsRefusedAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	name := filepath.Join(dir, FileName)
	noError(t, open(t, dir).Close())
	whole, err := os.ReadFile(name)
	noError(t, err)
	page := os.Getpagesize()
	for _, damaged := range [][]byte{whole[:100], whole[:page], whole[:4*page], bytes.Repeat([]byte("text"), page)} {
		noError(t, os.WriteFile(name, damaged, 0o600))
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "restore a backup") {
			t.Errorf("%d bytes: %v", len(damaged), err)
		}
		if after, _ := os.ReadFile(name); !bytes.Equal(after, damaged) {
			t.Errorf("%d bytes were changed", len(damaged))
		}
	}
}
