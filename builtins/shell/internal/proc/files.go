package proc

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/schema/wire/relay"
)

// The host mounts two folders, and keeps every path inside them. The rest of the
// tree is made up here, so that commands find what they expect.
const (
	userData = "/mnt/user-data"
	skills   = "/mnt/skills"
	tmp      = userData + "/" + relay.Tmp
)

var madeUpFolders = map[string][]string{
	"/":    {"dev", "mnt", "tmp"},
	"/mnt": {"skills", "user-data"},
	"/dev": {"null", "stderr", "stdin", "stdout", "urandom", "zero"},
}

// Abs gives the clean, absolute form of a name.
func (p *Proc) Abs(name string) string {
	if name == "" {
		return ""
	} else if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(p.Dir, name)
}

// Within reports whether a clean path is dir, or is under it.
func Within(name, dir string) bool {
	rest, found := strings.CutPrefix(name, dir)
	return found && (rest == "" || rest[0] == '/')
}

// locate gives a name's absolute path, and whether package os can reach it.
func (p *Proc) locate(name string) (abs string, mounted bool) {
	abs = p.Abs(name)
	if Within(abs, "/tmp") {
		if !p.madeTmp {
			p.madeTmp = os.Mkdir(tmp, 0o700) == nil
		}
		abs = tmp + abs[len("/tmp"):]
	}
	return abs, Within(abs, userData) || Within(abs, skills)
}

// Change runs an operation of package os that alters the file with a name.
func (p *Proc) Change(name string, do func(abs string) error) error {
	abs, mounted := p.locate(name)
	if mounted {
		return do(abs)
	} else if _, err := p.Stat(path.Dir(abs)); err != nil || name == "" {
		return fs.ErrNotExist
	}
	return syscall.EROFS
}

// Stat describes a file, following links.
func (p *Proc) Stat(name string) (fs.FileInfo, error) { return p.stat(name, os.Stat) }

// Lstat describes a file or a link.
func (p *Proc) Lstat(name string) (fs.FileInfo, error) { return p.stat(name, os.Lstat) }

func (p *Proc) stat(name string, stat func(string) (fs.FileInfo, error)) (fs.FileInfo, error) {
	abs, mounted := p.locate(name)
	switch {
	case mounted:
		info, err := stat(abs)
		if err == nil && !info.IsDir() && strings.HasSuffix(name, "/") {
			return nil, syscall.ENOTDIR
		}
		return info, err
	case madeUpFolders[abs] != nil:
		return madeUp{path.Base(abs), fs.ModeDir | 0o500}, nil
	case p.pipes[abs] != nil || path.Dir(abs) == "/dev" && slices.Contains(madeUpFolders["/dev"], path.Base(abs)):
		return madeUp{path.Base(abs), fs.ModeDevice | fs.ModeCharDevice | 0o600}, nil
	}
	return nil, fs.ErrNotExist
}

// IsDir reports whether a name leads to a folder.
func (p *Proc) IsDir(name string) bool {
	info, err := p.Stat(name)
	return err == nil && info.IsDir()
}

// ReadDir lists a folder in the order of its names.
func (p *Proc) ReadDir(name string) (entries []fs.DirEntry, err error) {
	p.Check()
	abs, mounted := p.locate(name)
	if mounted {
		entries, err = os.ReadDir(abs)
		return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return abs == tmp && e.Name() == path.Base(modesFile) }), err
	} else if madeUpFolders[abs] == nil {
		return nil, fs.ErrNotExist
	}
	for _, child := range madeUpFolders[abs] {
		if info, err := p.Stat(path.Join(abs, child)); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(madeUp{child, info.Mode()}))
		}
	}
	return entries, nil
}

type madeUp struct {
	name string
	mode fs.FileMode
}

func (m madeUp) Name() string      { return m.name }
func (m madeUp) Mode() fs.FileMode { return m.mode }
func (m madeUp) IsDir() bool       { return m.mode.IsDir() }
func (madeUp) Size() int64         { return 0 }
func (madeUp) ModTime() time.Time  { return time.Unix(0, 0) }
func (madeUp) Sys() any            { return nil }

// OpenFile opens a file or a device, with the flags of os.OpenFile.
func (p *Proc) OpenFile(name string, flag int) (io.ReadWriteCloser, error) {
	abs, mounted := p.locate(name)
	if mounted && !p.permits(abs, flag) {
		return nil, syscall.EACCES
	} else if mounted {
		return os.OpenFile(abs, flag, 0o600)
	}
	if pipe := p.pipes[abs]; pipe != nil {
		return pipe.open(), nil
	}
	nothing := strings.NewReader("")
	switch abs {
	case "/dev/null":
		return &device{nothing, io.Discard}, nil
	case "/dev/zero":
		return &device{zeros{}, io.Discard}, nil
	case "/dev/urandom":
		return &device{rand.Reader, io.Discard}, nil
	case "/dev/stdin", "/dev/fd/0":
		return &device{p.In(), io.Discard}, nil
	case "/dev/stdout", "/dev/fd/1":
		return &device{nothing, p.Stdout}, nil
	case "/dev/stderr", "/dev/fd/2":
		return &device{nothing, p.Stderr}, nil
	}
	if madeUpFolders[abs] != nil {
		return nil, syscall.EISDIR
	} else if flag&os.O_CREATE != 0 {
		return nil, p.Change(name, nil)
	}
	return nil, fs.ErrNotExist
}

// Create opens a file for writing, either empty or at its end.
func (p *Proc) Create(name string, appending bool) (io.WriteCloser, error) {
	if appending {
		return p.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	}
	return p.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
}

// Replace gives a file new content, or leaves it as it was.
func (p *Proc) Replace(name string, content []byte) error {
	return p.Change(name, func(abs string) error {
		partial := path.Join(path.Dir(abs), "."+rand.Text())
		defer os.Remove(partial)
		if err := os.WriteFile(partial, content, 0o600); err != nil {
			return err
		}
		return os.Rename(partial, abs)
	})
}

type device struct {
	io.Reader
	io.Writer
}

func (*device) Close() error { return nil }

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// Reason words an error as the C library does, without the path.
func Reason(err error) string {
	errno, isErrno := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "No such file or directory"
	case !isErrno:
		return err.Error()
	case errno == syscall.EIO: // which is all that the host can say of its limits
		return "Disk quota exceeded (a conversation's files are limited in size and number, a user's in size, and one call may write 256 MiB and keep 64 files open)"
	}
	text := errno.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}
