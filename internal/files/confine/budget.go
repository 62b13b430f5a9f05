package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
)

// DefaultFolderSize is how large a thread's folder may grow, in bytes, unless the operator says otherwise.
const DefaultFolderSize = 1 << 30

// Budget is what one call may do with its folders.
type Budget struct {
	// OpenFiles is how many may be open at once.
	OpenFiles int
	// Written is how many bytes may be written in all.
	Written int64
	// FolderSize and FolderEntries are the bytes and the names past which a
	// folder can't be grown, whoever wrote what is in it.
	FolderSize, FolderEntries int64
	// Reserve, if set, is asked for the bytes and the names that a folder is about to gain.
	Reserve func(bytes, entries int64) error
	// Exceeded is told which limit an ErrLimit stands for.
	Exceeded func(limit string)

	folders []*Folder
	files   []*File
	written int64
	closed  bool
	met     string // the last limit that was exceeded
}

// Folder gives the folder at path, in which nothing exists if path is empty.
// check runs before each operation, and its error refuses it.
func (b *Budget) Folder(path string, check func(write bool) error) *Folder {
	folder := &Folder{budget: b, path: path, check: check}
	b.folders = append(b.folders, folder)
	return folder
}

// Close closes every folder, and every file that is still open.
func (b *Budget) Close() {
	for _, f := range b.files {
		f.file.Close()
	}
	for _, f := range b.folders {
		if f.root != nil {
			f.root.Close()
		}
		if f.usage != nil {
			f.usage.release()
		}
	}
	b.files, b.folders, b.closed = nil, nil, true
}

func (b *Budget) exceeded(format string, limit int64) error {
	return b.refuse(fmt.Sprintf(format, limit))
}

func (b *Budget) refuse(limit string) error {
	b.met = limit
	b.Exceeded(limit)
	return ErrLimit
}

// LimitMet names the limit that the last ErrLimit of the folder's budget stood for, or is empty.
func (f *Folder) LimitMet() string { return f.budget.met }

// usages lets concurrent calls on one folder share one count.
var usages = struct {
	sync.Mutex
	byPath map[string]*usage
}{byPath: map[string]*usage{}}

// usage is an upper bound on what a folder holds. Nothing is ever taken off it,
// since a file can be deleted and still be written to: when the bound is in the
// way and something may have shrunk, the folder is measured again.
type usage struct {
	path    string
	holders int // guarded by usages

	mu              sync.Mutex
	size, entries   int64
	measured, stale bool
}

func holdUsage(path string) *usage {
	usages.Lock()
	defer usages.Unlock()
	if usages.byPath[path] == nil {
		usages.byPath[path] = &usage{path: path}
	}
	usages.byPath[path].holders++
	return usages.byPath[path]
}

func (u *usage) release() {
	usages.Lock()
	defer usages.Unlock()
	u.holders--
	if u.holders == 0 {
		delete(usages.byPath, u.path)
	}
}

func (u *usage) shrank() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.stale = true
}

func (u *usage) grow(b *Budget, size, entries int64) error {
	if size == 0 && entries == 0 {
		return nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.measured || u.stale && (u.size+size > b.FolderSize || u.entries+entries > b.FolderEntries) {
		if err := u.measure(); err != nil {
			return err // what can't be measured can't be grown
		}
	}
	switch {
	case u.size+size > b.FolderSize:
		return b.exceeded("%d bytes in a thread's folder", b.FolderSize)
	case entries > 0 && u.entries+entries > b.FolderEntries:
		return b.exceeded("%d files in a thread's folder", b.FolderEntries)
	}
	if b.Reserve != nil && b.Reserve(size, entries) != nil {
		return b.refuse("the user's share of the disk")
	}
	u.size, u.entries = u.size+size, u.entries+entries
	return nil
}

func (u *usage) measure() error {
	size, entries := int64(0), int64(-1) // not the folder itself
	// With the separator, a folder that is itself a link is followed.
	err := filepath.WalkDir(u.path+string(filepath.Separator), func(_ string, entry fs.DirEntry, err error) error {
		entries++
		if err == nil && entry.Type().IsRegular() {
			var info fs.FileInfo
			info, err = entry.Info()
			if err == nil {
				size += info.Size()
			}
		}
		if errors.Is(err, fs.ErrNotExist) { // deleted meanwhile
			return nil
		}
		return err
	})
	if err == nil {
		u.size, u.entries, u.measured, u.stale = size, entries, true, false
	}
	return err
}
