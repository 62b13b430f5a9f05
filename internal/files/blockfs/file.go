package blockfs

import (
	"io"
	"maps"
	"slices"
	"syscall"
	"time"
)

// maxOffset keeps sums of offsets and lengths from overflowing. Every quota is far below it.
const maxOffset = 1 << 60

// File is an open file or folder. A read at the end gives 0 and no error, as POSIX does.
type File struct {
	fs                          *FS
	node                        *node
	readable, writable, appends bool
	offset                      int64
	listing                     []Info // what ReadDir has yet to give; nil before its first use
	listed                      int    // how many entries that had room for
}

// check refuses to use a file's content at an offset, unless it was opened for that.
func (f *File) check(allowed bool, at int64) error {
	switch {
	case !f.fs.opened[f] || !allowed:
		return syscall.EBADF
	case f.node.isDir:
		return syscall.EISDIR
	case at < 0 || at > maxOffset:
		return syscall.EINVAL
	}
	return nil
}

// Stat describes the file.
func (f *File) Stat() Info { return f.node.info() }

// Appends reports whether every Write goes to the end.
func (f *File) Appends() bool { return f.appends }

// SetAppends changes that.
func (f *File) SetAppends(appends bool) { f.appends = appends }

// ReadAt reads at an offset.
func (f *File) ReadAt(p []byte, at int64) (int, error) {
	if err := f.check(f.readable, at); err != nil {
		return 0, err
	}
	return f.fs.read(f.node, p, at)
}

// Read reads at the file's own offset, and advances it.
func (f *File) Read(p []byte) (int, error) {
	n, err := f.ReadAt(p, f.offset)
	f.offset += int64(n)
	return n, err
}

// WriteAt writes at an offset. A gap before it reads as zeros.
func (f *File) WriteAt(p []byte, at int64) (int, error) {
	if err := f.check(f.writable, at); err != nil {
		return 0, err
	}
	return f.fs.write(f.node, p, at)
}

// Write writes at the file's own offset, or at its end, and advances the offset.
func (f *File) Write(p []byte) (int, error) {
	if f.appends && f.writable && len(p) > 0 {
		f.offset = f.node.size
	}
	n, err := f.WriteAt(p, f.offset)
	f.offset += int64(n)
	return n, err
}

// Truncate sets the size.
func (f *File) Truncate(size int64) error {
	if err := f.check(f.writable, size); err != nil {
		return err
	}
	return f.fs.truncate(f.node, size)
}

// SetModified sets the file's time.
func (f *File) SetModified(modified time.Time) error {
	if !f.fs.opened[f] {
		return syscall.EBADF
	}
	return f.fs.touch(f.node, modified)
}

// Seek sets the offset. In a folder, it makes ReadDir start again.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += f.node.size
	default:
		return 0, syscall.EINVAL
	}
	if offset < 0 || offset > maxOffset {
		return 0, syscall.EINVAL
	}
	f.offset = offset
	f.forgetListing()
	return offset, nil
}

// infoMemory is about what an Info takes.
const infoMemory = 64

// ReadDir gives a folder's next n entries by name, or all that remain if n is not positive.
func (f *File) ReadDir(n int) ([]Info, error) {
	if !f.node.isDir {
		return nil, syscall.ENOTDIR
	}
	if f.listing == nil {
		if err := f.fs.list(f.node); err != nil {
			return nil, err
		}
		children := f.node.children
		if err := f.fs.hold(infoMemory * int64(len(children))); err != nil {
			return nil, err
		}
		f.listing, f.listed = make([]Info, 0, len(children)), len(children)
		for _, name := range slices.Sorted(maps.Keys(children)) {
			if child := children[name].node; child != nil {
				f.listing = append(f.listing, child.info())
			}
		}
	}
	if n <= 0 || n > len(f.listing) {
		n = len(f.listing)
	}
	batch := f.listing[:n]
	f.listing = f.listing[n:]
	return batch, nil
}

func (f *File) forgetListing() {
	f.fs.held -= infoMemory * int64(f.listed)
	f.listing, f.listed = nil, 0
}

// Close closes the file.
func (f *File) Close() error {
	if !f.fs.opened[f] {
		return syscall.EBADF
	}
	delete(f.fs.opened, f)
	f.forgetListing()
	f.node.opens--
	f.fs.freeIfUnused(f.node)
	return nil
}
