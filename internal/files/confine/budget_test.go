package confine

import (
	"errors"
	"os"
	"testing"
)

// The rest is tested as a guest meets it, in runtime/internal/mount.

func TestEmptyFilesAndFoldersAreCounted(t *testing.T) {
	var limit string
	budget := Budget{OpenFiles: 9, FolderEntries: 2, Exceeded: func(text string) { limit = text }}
	folder := budget.Folder(t.TempDir(), func(bool) error { return nil })
	create := func(name string) error {
		file, err := folder.OpenFile(name, os.O_CREATE)
		if err == nil {
			err = file.Close()
		}
		return err
	}
	if err := errors.Join(folder.Mkdir("a"), create("a/b"), create("a/b")); err != nil {
		t.Fatal(err)
	}
	if !errors.Is(create("c"), ErrLimit) || !errors.Is(folder.Mkdir("c"), ErrLimit) || limit != "2 files in a thread's folder" {
		t.Errorf("a third entry met the limit %q", limit)
	}
	if err := errors.Join(folder.Remove("a/b", false), create("c")); err != nil {
		t.Errorf("after making room: %v", err)
	}
	budget.Close()
	if len(usages.byPath) != 0 {
		t.Error("the count outlived its last call")
	}
}
