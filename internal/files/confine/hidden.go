package confine

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Hide takes some folders below f out of sight, with all that is in them. list gives their paths
// within f, and is called at most once, when f is first used. It is for a folder that is only read.
func (f *Folder) Hide(list func() []string) {
	f.hiddenNames = sync.OnceValue(list)
	f.hidden = sync.OnceValue(func() (folders []fs.FileInfo) {
		for _, name := range f.hiddenNames() {
			if info, err := os.Stat(filepath.Join(f.path, name)); err == nil {
				folders = append(folders, info)
			}
		}
		return folders
	})
}

// openFor is open for an operation on a name, which does not exist if it is hidden.
func (f *Folder) openFor(name string, write bool) (*os.Root, error) {
	root, err := f.open(write)
	if err == nil && f.hides(name) {
		return nil, fs.ErrNotExist
	}
	return root, err
}

// hides compares folders and not their names, so a link, a .. or another letter case changes nothing.
func (f *Folder) hides(name string) bool {
	if f.hidden == nil || len(f.hidden()) == 0 {
		return false
	}
	// Join would drop a .. together with the link before it.
	path, err := filepath.EvalSymlinks(f.path + string(filepath.Separator) + name)
	if err != nil {
		path = filepath.Join(f.path, name)
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		info, err := os.Stat(path)
		if err == nil && slices.ContainsFunc(f.hidden(), func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }) {
			return true
		}
	}
	return false
}

// ReadDir is that of os.File, without what is hidden, and with what is grafted.
func (f *File) ReadDir(n int) (entries []fs.DirEntry, err error) {
	grafted := f.grafted()
	if grafted != nil && !f.listing {
		entries = append(entries, grafted)
	}
	f.listing = true
	if n == 1 && len(entries) == 1 {
		return entries, nil
	}
	for {
		var more []fs.DirEntry
		more, err = f.file.ReadDir(n - len(entries))
		entries = append(entries, slices.DeleteFunc(more, func(entry fs.DirEntry) bool {
			return grafted != nil && entry.Name() == grafted.Name() || !entry.Type().IsRegular() && f.folder.hides(f.name+"/"+entry.Name())
		})...)
		switch {
		case n > 0 && len(entries) > 0 && err != nil:
			return entries, nil // the next call has the error
		case n <= 0 || len(entries) == n || err != nil:
			return entries, err
		}
	}
}
