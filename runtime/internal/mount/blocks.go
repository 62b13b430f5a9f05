package mount

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/tetratelabs/wazero/experimental/sys"
	wazerosys "github.com/tetratelabs/wazero/sys"

	"github.com/deerflow-wasm/deerflow/internal/files/blockfs"
)

// Blocks presents the file system that open gives, which is asked at every use. Its inodes
// are told from those of a guest's other folders by device.
func Blocks(device uint64, open func() (*blockfs.FS, error)) sys.FS { return &blocks{device, open} }

type blocks struct {
	device uint64
	open   func() (*blockfs.FS, error)
}

func (b *blocks) do(f func(*blockfs.FS) error) sys.Errno {
	files, err := b.open()
	if err == nil {
		err = f(files)
	}
	return blocksErrno(err)
}

// blocksErrno gives EIO for a limit, since wazero has no ENOSPC, and for a failure of the store.
func blocksErrno(err error) sys.Errno {
	if number, ok := errors.AsType[syscall.Errno](err); ok {
		return sys.UnwrapOSError(number)
	} else if err != nil {
		return sys.EIO
	}
	return 0
}

func (b *blocks) OpenFile(path string, flag sys.Oflag, _ fs.FileMode) (sys.File, sys.Errno) {
	var opened *blockfs.File
	failure := b.do(func(files *blockfs.FS) (err error) {
		if flag&sys.O_DIRECTORY != 0 {
			path += "/"
		}
		opened, err = files.OpenFile(path, osFlags(flag))
		return err
	})
	if failure != 0 {
		return nil, failure
	}
	return blocksFile{opened, b.device}, 0
}

func (b *blocks) Stat(path string) (stat wazerosys.Stat_t, failure sys.Errno) {
	failure = b.do(func(files *blockfs.FS) error {
		info, err := files.Stat(path)
		stat = blocksStat(info, b.device)
		return err
	})
	return stat, failure
}

func blocksStat(info blockfs.Info, device uint64) wazerosys.Stat_t {
	at := info.Modified.UnixNano()
	return wazerosys.Stat_t{Dev: device, Ino: info.Inode, Mode: info.Mode(), Nlink: 1, Size: info.Size, Atim: at, Mtim: at, Ctim: at}
}

func (b *blocks) Lstat(path string) (wazerosys.Stat_t, sys.Errno) { return b.Stat(path) }

func (b *blocks) Mkdir(path string, _ fs.FileMode) sys.Errno {
	return b.do(func(files *blockfs.FS) error { return files.Mkdir(path) })
}

func (b *blocks) Rename(from, to string) sys.Errno {
	return b.do(func(files *blockfs.FS) error { return files.Rename(from, to) })
}

func (b *blocks) Rmdir(path string) sys.Errno {
	return b.do(func(files *blockfs.FS) error { return files.Remove(path, true) })
}

func (b *blocks) Unlink(path string) sys.Errno {
	return b.do(func(files *blockfs.FS) error { return files.Remove(path, false) })
}

func (b *blocks) Utimens(path string, _, modified int64) sys.Errno {
	if modified == sys.UTIME_OMIT {
		_, failure := b.Stat(path)
		return failure
	}
	return b.do(func(files *blockfs.FS) error { return files.SetModified(path, timeOf(modified)) })
}

func (b *blocks) Readlink(path string) (string, sys.Errno) {
	if _, failure := b.Stat(path); failure != 0 {
		return "", failure
	}
	return "", sys.EINVAL
}

func (*blocks) Chmod(string, fs.FileMode) sys.Errno { return sys.EPERM }
func (*blocks) Link(_, _ string) sys.Errno          { return sys.EPERM }
func (*blocks) Symlink(_, _ string) sys.Errno       { return sys.EPERM }

type blocksFile struct {
	open   *blockfs.File
	device uint64
}

func blocksCount[T int | int64](n T, err error) (T, sys.Errno) { return n, blocksErrno(err) }

func (f blocksFile) Dev() (uint64, sys.Errno)          { return f.device, 0 }
func (f blocksFile) Ino() (wazerosys.Inode, sys.Errno) { return f.open.Stat().Inode, 0 }
func (f blocksFile) IsDir() (bool, sys.Errno)          { return f.open.Stat().IsDir, 0 }
func (f blocksFile) IsAppend() bool                    { return f.open.Appends() }
func (f blocksFile) Read(p []byte) (int, sys.Errno)    { return blocksCount(f.open.Read(p)) }
func (f blocksFile) Write(p []byte) (int, sys.Errno)   { return blocksCount(f.open.Write(p)) }
func (f blocksFile) Truncate(size int64) sys.Errno     { return blocksErrno(f.open.Truncate(size)) }
func (f blocksFile) Close() sys.Errno                  { return blocksErrno(f.open.Close()) }

// Sync and Datasync have nothing to do: the commit at the end of the call makes all of its writes durable.
func (blocksFile) Sync() sys.Errno     { return 0 }
func (blocksFile) Datasync() sys.Errno { return 0 }

func (f blocksFile) Stat() (wazerosys.Stat_t, sys.Errno) {
	return blocksStat(f.open.Stat(), f.device), 0
}

func (f blocksFile) Pread(p []byte, at int64) (int, sys.Errno) {
	return blocksCount(f.open.ReadAt(p, at))
}

func (f blocksFile) Pwrite(p []byte, at int64) (int, sys.Errno) {
	return blocksCount(f.open.WriteAt(p, at))
}

func (f blocksFile) Seek(offset fileOffset, whence int) (fileOffset, sys.Errno) {
	return blocksCount(f.open.Seek(offset, whence))
}

func (f blocksFile) SetAppend(enable bool) sys.Errno {
	f.open.SetAppends(enable)
	return 0
}

func (f blocksFile) Utimens(_, modified int64) sys.Errno {
	if modified == sys.UTIME_OMIT {
		return 0
	}
	return blocksErrno(f.open.SetModified(timeOf(modified)))
}

func (f blocksFile) Readdir(n int) ([]sys.Dirent, sys.Errno) {
	infos, err := f.open.ReadDir(n)
	dirents := make([]sys.Dirent, len(infos))
	for i, info := range infos {
		dirents[i] = sys.Dirent{Name: info.Name, Type: info.Mode().Type(), Ino: info.Inode}
	}
	return dirents, blocksErrno(err)
}
