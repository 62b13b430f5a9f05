package confine

import (
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"
)

// File is an open file or folder. It embeds nothing, so no write goes uncounted.
type File struct {
	folder                   *Folder
	file                     *os.File
	name                     string
	isDir, writable, appends bool
	listing                  bool // ReadDir has been called since the last Seek.
}

// IsDir reports whether it is a folder.
func (f *File) IsDir() bool { return f.isDir }

// Appends reports whether it was opened with O_APPEND.
func (f *File) Appends() bool { return f.appends }

// These are the methods of os.File.

func (f *File) Stat() (fs.FileInfo, error)                 { return f.file.Stat() }
func (f *File) Read(p []byte) (int, error)                 { return f.file.Read(p) }
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }
func (f *File) Sync() error                                { return f.file.Sync() }

func (f *File) Seek(offset int64, whence int) (int64, error) {
	f.listing = false
	return f.file.Seek(offset, whence)
}

func (f *File) Write(p []byte) (int, error) {
	whence := io.SeekCurrent
	if f.appends {
		whence = io.SeekEnd
	}
	offset, err := f.file.Seek(0, whence)
	if err != nil {
		return 0, err
	}
	if err := f.reserve(offset, len(p)); err != nil {
		return 0, err
	}
	return f.file.Write(p)
}

func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.reserve(offset, len(p)); err != nil {
		return 0, err
	}
	return f.file.WriteAt(p, offset)
}

func (f *File) Truncate(size int64) error {
	if err := f.reserve(size, 0); err != nil {
		return err
	}
	defer f.folder.usage.shrank()
	return f.file.Truncate(size)
}

// Chtimes sets the times of the name by which the file was opened.
func (f *File) Chtimes(accessed, modified time.Time) error {
	return f.folder.Chtimes(f.name, accessed, modified)
}

func (f *File) Close() error {
	budget := f.folder.budget
	budget.files = slices.DeleteFunc(budget.files, func(open *File) bool { return open == f })
	return f.file.Close()
}

// reserve counts a write of n bytes at offset. A hole before them counts as written.
func (f *File) reserve(offset int64, n int) error {
	if !f.writable {
		return syscall.EBADF
	}
	if offset < 0 {
		return fs.ErrInvalid
	}
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	budget, hole := f.folder.budget, max(0, offset-info.Size())
	if hole > budget.Written-budget.written-int64(n) {
		return budget.exceeded("%d bytes written a call", budget.Written)
	}
	if err := f.folder.usage.grow(budget, max(0, offset+int64(n)-info.Size()), 0); err != nil {
		return err
	}
	budget.written += hole + int64(n)
	return nil
}
