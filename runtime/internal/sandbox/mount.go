package sandbox

import (
	"io/fs"

	"github.com/tetratelabs/wazero/experimental/sys"
	wazerosys "github.com/tetratelabs/wazero/sys"
)

// mount is a preopened folder. A guest lists its preopens once, before the
// snapshot, so they are fixed, and each forwards to the call under way.
//
// It holds nothing of a call. A descriptor that is left open, or a listing of the
// folder itself, which wazero caches, costs the instance: see descriptors.go.
type mount struct {
	instance *instance
	index    int
}

func (m *mount) target() sys.FS {
	c := m.instance.call
	if c.frame != nil && c.frame.Mounts != nil {
		return c.frame.Mounts[m.index]
	}
	return c.host.Mount(m.index)
}

func (m *mount) OpenFile(path string, flag sys.Oflag, perm fs.FileMode) (sys.File, sys.Errno) {
	if path == "." && flag == sys.O_RDONLY { // as wazero opens a preopen, to see that it is a folder
		return &mountRoot{mount: m}, 0
	}
	return m.target().OpenFile(path, flag, perm)
}

func (m *mount) Lstat(path string) (wazerosys.Stat_t, sys.Errno) { return m.target().Lstat(path) }
func (m *mount) Stat(path string) (wazerosys.Stat_t, sys.Errno)  { return m.target().Stat(path) }
func (m *mount) Mkdir(path string, perm fs.FileMode) sys.Errno   { return m.target().Mkdir(path, perm) }
func (m *mount) Chmod(path string, perm fs.FileMode) sys.Errno   { return m.target().Chmod(path, perm) }
func (m *mount) Rename(from, to string) sys.Errno                { return m.target().Rename(from, to) }
func (m *mount) Rmdir(path string) sys.Errno                     { return m.target().Rmdir(path) }
func (m *mount) Unlink(path string) sys.Errno                    { return m.target().Unlink(path) }
func (m *mount) Link(from, to string) sys.Errno                  { return m.target().Link(from, to) }
func (m *mount) Symlink(from, to string) sys.Errno               { return m.target().Symlink(from, to) }
func (m *mount) Readlink(path string) (string, sys.Errno)        { return m.target().Readlink(path) }

func (m *mount) Utimens(path string, accessed, modified int64) sys.Errno {
	return m.target().Utimens(path, accessed, modified)
}

// mountRoot is the folder itself, which is opened only when it is read.
type mountRoot struct {
	sys.DirFile
	mount *mount
	file  sys.File
}

func (r *mountRoot) open() (errno sys.Errno) {
	if r.file == nil {
		r.mount.instance.spent = true
		r.file, errno = r.mount.target().OpenFile(".", sys.O_RDONLY, 0)
	}
	return errno
}

func (r *mountRoot) Readdir(n int) ([]sys.Dirent, sys.Errno) {
	if errno := r.open(); errno != 0 {
		return nil, errno
	}
	return r.file.Readdir(n)
}

// fileOffset keeps go vet from taking wazero's Seek for a faulty io.Seeker.
type fileOffset = int64

func (r *mountRoot) Seek(offset fileOffset, whence int) (fileOffset, sys.Errno) {
	if errno := r.open(); errno != 0 {
		return 0, errno
	}
	return r.file.Seek(offset, whence)
}

func (r *mountRoot) Stat() (wazerosys.Stat_t, sys.Errno) { return r.mount.Stat(".") }

func (r *mountRoot) Dev() (uint64, sys.Errno) {
	stat, errno := r.Stat()
	return stat.Dev, errno
}

func (r *mountRoot) Ino() (wazerosys.Inode, sys.Errno) {
	stat, errno := r.Stat()
	return stat.Ino, errno
}

func (r *mountRoot) Utimens(accessed, modified int64) sys.Errno {
	return r.mount.Utimens(".", accessed, modified)
}

func (r *mountRoot) Sync() sys.Errno     { return 0 }
func (r *mountRoot) Datasync() sys.Errno { return 0 }

func (r *mountRoot) Close() sys.Errno {
	if r.file == nil {
		return 0
	}
	return r.file.Close()
}
