package mount

import (
	"github.com/tetratelabs/wazero/experimental/sys"
	wazerosys "github.com/tetratelabs/wazero/sys"

	"github.com/deerflow-wasm/deerflow/internal/files/confine"
)

type file struct{ open *confine.File }

// fileOffset keeps go vet from taking wazero's Seek for a faulty io.Seeker.
type fileOffset = int64

func (f file) IsDir() (bool, sys.Errno)                   { return f.open.IsDir(), 0 }
func (f file) IsAppend() bool                             { return f.open.Appends() }
func (f file) Stat() (wazerosys.Stat_t, sys.Errno)        { return stat(f.open.Stat()) }
func (f file) Read(p []byte) (int, sys.Errno)             { return count(f.open.Read(p)) }
func (f file) Pread(p []byte, at int64) (int, sys.Errno)  { return count(f.open.ReadAt(p, at)) }
func (f file) Write(p []byte) (int, sys.Errno)            { return count(f.open.Write(p)) }
func (f file) Pwrite(p []byte, at int64) (int, sys.Errno) { return count(f.open.WriteAt(p, at)) }
func (f file) Truncate(size int64) sys.Errno              { return errno(f.open.Truncate(size)) }
func (f file) Sync() sys.Errno                            { return errno(f.open.Sync()) }
func (f file) Datasync() sys.Errno                        { return f.Sync() }
func (f file) Close() sys.Errno                           { return errno(f.open.Close()) }

func (f file) Seek(offset fileOffset, whence int) (fileOffset, sys.Errno) {
	return count(f.open.Seek(offset, whence))
}

func count[T int | int64](n T, err error) (T, sys.Errno) { return n, errno(err) }

func (f file) Dev() (uint64, sys.Errno) {
	info, failure := f.Stat()
	return info.Dev, failure
}

func (f file) Ino() (wazerosys.Inode, sys.Errno) {
	info, failure := f.Stat()
	return info.Ino, failure
}

func (f file) SetAppend(enable bool) sys.Errno {
	if enable != f.IsAppend() {
		return sys.ENOTSUP
	}
	return 0
}

func (f file) Utimens(accessed, modified int64) sys.Errno {
	return errno(f.open.Chtimes(timeOf(accessed), timeOf(modified)))
}

func (f file) Readdir(n int) ([]sys.Dirent, sys.Errno) {
	entries, err := f.open.ReadDir(n)
	dirents := make([]sys.Dirent, len(entries))
	for i, entry := range entries {
		info, _ := stat(entry.Info()) // an inode of 0 means unknown
		dirents[i] = sys.Dirent{Name: entry.Name(), Type: entry.Type(), Ino: info.Ino}
	}
	return dirents, errno(err)
}
