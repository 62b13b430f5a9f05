// Package confine opens a folder to code that isn't trusted. No name leads out
// of the folder, by .. or by a link; no operation blocks on a pipe or a device;
// and what is opened and written is counted against a Budget.
//
// Links can't be made: whatever else reads the folder later may be less careful.
// Errors may name paths of the host, so pass on only their kind.
package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

var (
	// ErrReadOnly is for a check to return.
	ErrReadOnly = errors.New("the folder is read-only")
	// ErrLimit means that the Budget doesn't allow an operation.
	ErrLimit = errors.New("over a limit on files")
)

// Folder is a tree of files. It is opened on first use, and is not safe for
// concurrent use. It embeds nothing, so no method gets past open.
type Folder struct {
	budget *Budget
	path   string
	check  func(write bool) error
	root   *os.Root
	usage  *usage               // nil until something is written
	hidden func() []fs.FileInfo // nil unless Hide was called

	hiddenNames func() []string
	graft       *graft // nil unless Graft was called
}

// open is the way in for every operation.
func (f *Folder) open(write bool) (_ *os.Root, err error) {
	if err := f.check(write); err != nil {
		return nil, err
	}
	switch {
	case f.budget.closed:
		return nil, fs.ErrClosed
	case f.path == "":
		return nil, fs.ErrNotExist
	case f.root == nil:
		if f.root, err = os.OpenRoot(f.path); err != nil {
			return nil, err
		}
	}
	if write && f.usage == nil {
		f.usage = holdUsage(f.path)
	}
	return f.root, nil
}

// OpenFile opens a regular file or a folder, with the flags of os.OpenFile.
func (f *Folder) OpenFile(name string, flag int) (*File, error) {
	f = f.holder(name)
	writable := flag&(os.O_WRONLY|os.O_RDWR) != 0
	root, err := f.openFor(name, writable || flag&(os.O_CREATE|os.O_TRUNC) != 0)
	if err != nil {
		return nil, err
	}
	if len(f.budget.files) == f.budget.OpenFiles {
		return nil, f.budget.exceeded("%d open files a call", int64(f.budget.OpenFiles))
	}
	if flag&os.O_CREATE != 0 {
		if err := f.reserveEntry(name); err != nil {
			return nil, err
		}
	}
	// Without O_NONBLOCK, opening a named pipe waits for its other end.
	opened, err := root.OpenFile(name, flag|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := opened.Stat()
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		opened.Close()
		return nil, fs.ErrPermission
	}
	if flag&os.O_TRUNC != 0 {
		f.usage.shrank()
	}
	file := &File{folder: f, file: opened, name: name, isDir: info.IsDir(), writable: writable, appends: flag&os.O_APPEND != 0}
	f.budget.files = append(f.budget.files, file)
	return file, nil
}

func (f *Folder) reserveEntry(name string) error {
	if _, err := f.root.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return nil // nothing will be made
	}
	return f.usage.grow(f.budget, 0, 1)
}

// Stat describes a file, following links within the folder.
func (f *Folder) Stat(name string) (fs.FileInfo, error) {
	root, err := f.holder(name).openFor(name, false)
	if err != nil {
		return nil, err
	}
	return root.Stat(name)
}

// Lstat describes a file or a link.
func (f *Folder) Lstat(name string) (fs.FileInfo, error) {
	root, err := f.holder(name).openFor(name, false)
	if err != nil {
		return nil, err
	}
	return root.Lstat(name)
}

// Readlink gives a link's target, unless that is outside, and so a path of the host.
func (f *Folder) Readlink(name string) (string, error) {
	root, err := f.holder(name).openFor(name, false)
	if err != nil {
		return "", err
	}
	target, err := root.Readlink(name)
	if err != nil {
		return "", err
	}
	slashed := filepath.ToSlash(target)
	if slashed[0] == '/' || filepath.VolumeName(target) != "" || !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
		return "", fs.ErrPermission
	}
	return slashed, nil
}

// Mkdir makes a folder.
func (f *Folder) Mkdir(name string) error {
	return f.change(func(root *os.Root) error {
		if err := f.reserveEntry(name); err != nil {
			return err
		}
		return root.Mkdir(name, 0o700)
	})
}

// Remove deletes a file, a link or an empty folder. isDir says which is meant.
func (f *Folder) Remove(name string, isDir bool) error {
	return f.change(func(root *os.Root) error {
		switch info, err := root.Lstat(name); {
		case err != nil:
			return err
		case info.IsDir() && !isDir:
			return syscall.EISDIR
		case !info.IsDir() && isDir:
			return syscall.ENOTDIR
		}
		defer f.usage.shrank()
		return root.Remove(name)
	})
}

// Rename moves a file within the folder.
func (f *Folder) Rename(from, to string) error {
	return f.change(func(root *os.Root) error {
		defer f.usage.shrank()
		return root.Rename(from, to)
	})
}

// Chtimes sets a file's times, except one that is zero.
func (f *Folder) Chtimes(name string, accessed, modified time.Time) error {
	return f.change(func(root *os.Root) error { return root.Chtimes(name, accessed, modified) })
}

func (f *Folder) change(do func(*os.Root) error) error {
	root, err := f.open(true)
	if err != nil {
		return err
	}
	return do(root)
}
