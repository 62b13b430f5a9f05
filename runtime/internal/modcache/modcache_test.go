package modcache

import (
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

func TestPruneDropsTheEntriesUsedLongestAgo(t *testing.T) {
	cache := must(Open(t.TempDir()))
	var entries []Entry
	for i, age := range []time.Duration{3 * time.Hour, 2 * time.Hour, time.Minute} {
		entry := must(cache.Entry([32]byte{byte(i)}))
		file := must(os.Create(filepath.Join(entry.Dir, "sparse")))
		if err := file.Truncate(maxBytes * 2 / 5); err != nil {
			t.Fatal(err)
		}
		file.Close()
		if err := os.Chtimes(entry.Dir, time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
		entries = append(entries, entry)
	}
	if err := cache.Prune(); err != nil {
		t.Fatal(err)
	}
	for i, entry := range entries {
		if _, err := os.Stat(entry.Dir); (err == nil) != (i > 0) {
			t.Errorf("entry %d: %v", i, err)
		}
	}
}
