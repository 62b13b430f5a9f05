package backup

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// folders are those of the data folder that can't be made again.
var folders = []string{"agents", "users"}

// maxName bounds how deep the walk goes, in bytes of a path.
const maxName = 4096

// file is a regular file, a folder or a symlink, whose content is then its target.
type file struct {
	name    string // from the data folder, with slashes
	mode    fs.FileMode
	changed time.Time
	content io.Reader
}

// files visits each folder before what is in it, and stops at the first error. A file that
// changed as it was read is visited again at once, and the later visit counts.
type files func(visit func(file) error) error

// inFolder walks a data folder that tools may be changing. Each folder is opened as a
// root of its own, so swapping a file for a symlink gets nobody another's file.
func (j *Job) inFolder(ctx context.Context, dataDir string) files {
	return func(visit func(file) error) error {
		for _, name := range folders {
			root, err := os.OpenRoot(filepath.Join(dataDir, name))
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return err
			}
			if err := errors.Join(walker{ctx, j, visit}.folder(root, name), root.Close()); err != nil {
				return err
			}
		}
		return nil
	}
}

type walker struct {
	ctx   context.Context
	job   *Job
	visit func(file) error
}

func (w walker) folder(root *os.Root, name string) error {
	entries, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return w.skip(name, err)
	}
	if err := w.visit(file{name, fs.ModeDir | 0o700, time.Now(), strings.NewReader("")}); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := w.entry(root, entry, name+"/"+entry.Name()); err != nil {
			return err
		}
	}
	return nil
}

func (w walker) entry(parent *os.Root, entry fs.DirEntry, name string) error {
	switch {
	case len(name) > maxName:
		return w.skip(name, syscall.ENAMETOOLONG)
	case entry.IsDir():
		root, err := parent.OpenRoot(entry.Name())
		if err != nil {
			return w.skip(name, err)
		}
		defer root.Close()
		return w.folder(root, name)
	case entry.Type() == fs.ModeSymlink:
		target, err := parent.Readlink(entry.Name())
		if err != nil {
			return w.skip(name, err)
		}
		return w.visit(file{name, fs.ModeSymlink | 0o700, time.Now(), strings.NewReader(target)})
	case !entry.Type().IsRegular():
		return nil // a pipe or a socket holds nothing
	}
	f, err := parent.OpenFile(entry.Name(), os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a pipe
	if err != nil {
		return w.skip(name, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	return w.whole(f, name)
}

// skip keeps one user's odd file from stopping everyone's backup. A fault of the disk does stop it.
func (w walker) skip(name string, cause error) error {
	switch {
	case errors.Is(cause, fs.ErrNotExist):
		return nil
	case errors.Is(cause, syscall.EIO), !strings.Contains(name, "/user-data/"):
		return &fs.PathError{Op: "read", Path: name, Err: cause}
	}
	w.job.Skipped(name, cause)
	return nil
}
