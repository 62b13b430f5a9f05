package modcache

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/runtime/internal/prepare"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEntryGivesBackWhatWasWritten(t *testing.T) {
	entry := must(must(Open(t.TempDir())).Entry([32]byte{1}))
	want := &prepare.Prepared{Wasm: []byte("code"), Data: []prepare.Segment{{Offset: 7, Bytes: []byte("data")}}, Unresettable: "why"}
	if err := entry.Write(want); err != nil {
		t.Fatal(err)
	}
	if got := must(entry.Read()); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

// aged gives entries that were last used so long ago, of which two fit in the cache.
func aged(t *testing.T, cache *Cache, ages ...time.Duration) (entries []Entry) {
	for i, age := range ages {
		entry := must(cache.Entry([32]byte{byte(i)}))
		file := must(os.Create(filepath.Join(entry.Dir, "sparse")))
		if err := errors.Join(file.Truncate(maxBytes*2/5), file.Close(), os.Chtimes(entry.Dir, time.Time{}, time.Now().Add(-age))); err != nil {
			t.Fatal(err)
		}
		entries = append(entries, entry)
	}
	return entries
}

func expectAfterPrune(t *testing.T, cache *Cache, entries []Entry, kept ...bool) {
	t.Helper()
	if err := cache.Prune(); err != nil {
		t.Fatal(err)
	}
	for i, entry := range entries {
		if _, err := os.Stat(entry.Dir); (err == nil) != kept[i] {
			t.Errorf("entry %d: %v", i, err)
		}
	}
}

func TestPruneDropsTheEntriesUsedLongestAgo(t *testing.T) {
	cache := must(Open(t.TempDir()))
	expectAfterPrune(t, cache, aged(t, cache, 3*time.Hour, 2*time.Hour, time.Minute), false, true, true)
}

func TestPruneSparesABundlesModuleUntilTheBundleChangesOrGoes(t *testing.T) {
	dir, upgraded, removed := t.TempDir(), t.TempDir(), t.TempDir()
	cache := must(Open(dir))
	entries := aged(t, cache, 6*time.Hour, 5*time.Hour, 4*time.Hour, 3*time.Hour, 2*time.Hour)
	if err := errors.Join(entries[0].Pin(upgraded), entries[1].Pin(upgraded), entries[2].Pin(removed)); err != nil {
		t.Fatal(err)
	}
	expectAfterPrune(t, must(Open(dir)), entries, false, true, true, true, true)
	must(0, os.Remove(removed))
	expectAfterPrune(t, cache, entries, false, true, false, true, true)
}
