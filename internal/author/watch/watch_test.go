package watch

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte("text"), 0o600))
	}
}

// start watches the folders a and b and the file c.zip, and ignores a/data.
func start(t *testing.T) *Watcher {
	t.Chdir(t.TempDir())
	write(t, "a/main.go", "a/static/page.mjs", "a/node_modules/x/index.js", "b/main.go", "c.zip")
	w, err := New([]string{"a", "b", "c.zip"}, "a/data")
	must(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func expectNext(t *testing.T, w *Watcher, want ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if got, err := w.Next(ctx); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func TestChangesAreSeenInSubfoldersOldAndNew(t *testing.T) {
	w := start(t)
	write(t, "a/static/page.mjs")
	expectNext(t, w, "a")
	write(t, "a/new/deep/x.go")
	expectNext(t, w, "a")
	write(t, "a/new/deep/x.go")
	expectNext(t, w, "a")
}

func TestATargetThatIsReplacedIsStillWatched(t *testing.T) {
	w := start(t)
	for range 2 {
		write(t, "c.tmp")
		must(t, os.Rename("c.tmp", "c.zip"))
		expectNext(t, w, "c.zip")
	}
	must(t, os.RemoveAll("b"))
	expectNext(t, w, "b")
	write(t, "b/main.go")
	expectNext(t, w, "b")
	write(t, "b/main.go")
	expectNext(t, w, "b")
}

// Events come in order, so a report of b alone shows that those before it were passed over.
func TestClutterAndNeighboursAreNoChange(t *testing.T) {
	w := start(t)
	write(t, "a/.main.go.swp", "a/main.go~", "a/server.log", "a/.git/index", "a/node_modules/x/index.js", "a/data/deerflow.db", "ab/main.go")
	write(t, "b/main.go")
	expectNext(t, w, "b")
}
