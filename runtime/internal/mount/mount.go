// Package mount presents a call's folders to wazero as file systems. The rules
// are the folders' own. Only an errno crosses to the guest, never a host's path.
package mount

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/tetratelabs/wazero/experimental/sys"
	wazerosys "github.com/tetratelabs/wazero/sys"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/confine"
)

// UserData is the session's /mnt/user-data. Closing the session closes its files.
func UserData(s *hostfuncs.Session) sys.FS { return folder{s.UserData()} }

// Skills is the session's /mnt/skills.
func Skills(s *hostfuncs.Session) sys.FS { return folder{s.Skills()} }

// Of is any other confined folder.
func Of(dir *confine.Folder) sys.FS { return folder{dir} }

// LimitMet names the last limit that made a file system of this package give EIO, or is empty.
func LimitMet(files sys.FS) string { return files.(folder).dir.LimitMet() }

type folder struct{ dir *confine.Folder }

// local undoes a habit of wazero's: a name looked up in the top folder, once a
// guest has opened that itself (as os.RemoveAll does), comes with a slash before it.
func local(path string) string { return strings.TrimPrefix(path, "/") }

var openFlags = map[sys.Oflag]int{
	sys.O_RDWR: os.O_RDWR, sys.O_WRONLY: os.O_WRONLY,
	sys.O_APPEND: os.O_APPEND, sys.O_CREAT: os.O_CREATE, sys.O_EXCL: os.O_EXCL, sys.O_TRUNC: os.O_TRUNC,
}

func osFlags(flag sys.Oflag) int {
	osFlag := os.O_RDONLY
	for from, to := range openFlags {
		if flag&from != 0 {
			osFlag |= to
		}
	}
	return osFlag
}

func (f folder) OpenFile(path string, flag sys.Oflag, _ fs.FileMode) (sys.File, sys.Errno) {
	if flag&sys.O_NOFOLLOW != 0 {
		if info, err := f.dir.Lstat(local(path)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return nil, sys.ELOOP
		}
	}
	opened, err := f.dir.OpenFile(local(path), osFlags(flag))
	if err != nil {
		return nil, errno(err)
	}
	if flag&sys.O_DIRECTORY != 0 && !opened.IsDir() {
		opened.Close()
		return nil, sys.ENOTDIR
	}
	return file{opened}, 0
}

func (f folder) Stat(path string) (wazerosys.Stat_t, sys.Errno) { return stat(f.dir.Stat(local(path))) }
func (f folder) Lstat(path string) (wazerosys.Stat_t, sys.Errno) {
	return stat(f.dir.Lstat(local(path)))
}
func (f folder) Mkdir(path string, _ fs.FileMode) sys.Errno { return errno(f.dir.Mkdir(local(path))) }
func (f folder) Rename(from, to string) sys.Errno           { return errno(f.dir.Rename(local(from), local(to))) }
func (f folder) Rmdir(path string) sys.Errno                { return errno(f.dir.Remove(local(path), true)) }
func (f folder) Unlink(path string) sys.Errno               { return errno(f.dir.Remove(local(path), false)) }
func (folder) Chmod(string, fs.FileMode) sys.Errno          { return sys.EPERM }
func (folder) Link(_, _ string) sys.Errno                   { return sys.EPERM }
func (folder) Symlink(_, _ string) sys.Errno                { return sys.EPERM }

func (f folder) Readlink(path string) (string, sys.Errno) {
	target, err := f.dir.Readlink(local(path))
	return target, errno(err)
}

func (f folder) Utimens(path string, accessed, modified int64) sys.Errno {
	return errno(f.dir.Chtimes(local(path), timeOf(accessed), timeOf(modified)))
}

func timeOf(nanoseconds int64) time.Time {
	if nanoseconds == sys.UTIME_OMIT {
		return time.Time{}
	}
	return time.Unix(0, nanoseconds)
}

func stat(info fs.FileInfo, err error) (wazerosys.Stat_t, sys.Errno) {
	if err != nil {
		return wazerosys.Stat_t{}, errno(err)
	}
	return wazerosys.NewStat_t(info), 0
}

func errno(err error) sys.Errno {
	if number, ok := errors.AsType[syscall.Errno](err); ok {
		return sys.UnwrapOSError(number)
	}
	switch {
	case err == nil, errors.Is(err, io.EOF):
		return 0
	case errors.Is(err, confine.ErrReadOnly):
		return sys.EROFS
	case errors.Is(err, confine.ErrLimit):
		return sys.EIO // wazero has no ENOSPC or EMFILE
	}
	if number := sys.UnwrapOSError(err); number != sys.EIO {
		return number
	}
	return sys.EPERM // os.Root's error for a path that leads outside has no name to test for
}
