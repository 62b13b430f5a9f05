package confine

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
)

func TestAGraftIsListedOnceAndLeadsNowhereElse(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"own/a": {}, "own/ours/shadowed": {}, "other/ours/on/f": {}, "other/ours/off/f": {}, "secret": {}}); err != nil {
		t.Fatal(err)
	}
	for own, want := range map[string][]string{"own": {"a", "ours"}, "absent": {"ours"}} {
		budget := Budget{OpenFiles: 8}
		defer budget.Close()
		folder := budget.Folder(filepath.Join(dir, own), func(bool) error { return nil })
		folder.Hide(func() []string { return []string{"ours/off"} })
		folder.Graft("ours", func() string { return filepath.Join(dir, "other") })
		top, err := folder.OpenFile(".", os.O_RDONLY)
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range []int{1, 2, 100} {
			var names []string
			for _, err = top.Seek(0, io.SeekStart); err == nil; {
				var entries []fs.DirEntry
				entries, err = top.ReadDir(step)
				for _, entry := range entries {
					names = append(names, entry.Name())
				}
			}
			if slices.Sort(names); !errors.Is(err, io.EOF) || !slices.Equal(names, want) {
				t.Errorf("%s, %d at a time: got %q, %v", own, step, names, err)
			}
		}
		for name, exists := range map[string]bool{"ours/on/f": true, "ours/off/f": false, "ours/on/../off/f": false, "ours/shadowed": false, "ours/../../secret": false} {
			if _, err := folder.Stat(name); (err == nil) != exists {
				t.Errorf("%s: %s gave %v", own, name, err)
			}
		}
	}
}
