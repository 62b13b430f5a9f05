package python

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"

	"github.com/tetratelabs/wazero/experimental/sys"
	"github.com/tetratelabs/wazero/experimental/sysfs"
	wazerosys "github.com/tetratelabs/wazero/sys"

	"github.com/deerflow-wasm/deerflow/internal/files/confine"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire/relay"
	"github.com/deerflow-wasm/deerflow/runtime/internal/mount"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// maxPackFiles is how many of the pack's files a call may have open. Each font that is in use is one.
const maxPackFiles = 128

// root is the interpreter's "/" for one call. It only joins file systems, each of which keeps its own rules.
type root struct {
	frame         *sandbox.Frame
	budget        confine.Budget
	pack, mplData sys.FS
	bundle        sys.FS // nil unless the script is a plugin's
	shell         *shell // nil unless the script is a command of the shell
	locks         sqliteLocks
	madeTmp       bool
	ownFolders    bool // The host has /data and /tmp, as it has for a plugin.
}

// newRoot also gives the frame its files and streams.
func newRoot(f *sandbox.Frame, script *pythonpack.Script) *root {
	r := &root{frame: f, locks: sqliteLocks{}, ownFolders: !script.InShell, budget: confine.Budget{OpenFiles: maxPackFiles, Exceeded: func(string) {}}}
	readOnly := func(write bool) error {
		if write {
			return confine.ErrReadOnly
		}
		return nil
	}
	r.pack, r.mplData = mount.Of(r.budget.Folder(script.Pack.Root, readOnly)), mount.Of(r.budget.Folder(script.Pack.MplData, readOnly))
	f.Mounts = []sys.FS{r}
	if script.InShell && f.State.(*call).handler != "install" {
		r.shell = attachShell(f)
	}
	return r
}

// close also names any limit on files that the call met, since the guest saw only EIO, and may have ignored that.
func (r *root) close() {
	r.budget.Close()
	if r.shell == nil {
		return
	}
	r.locks.release(r)
	if limit := mount.LimitMet(r.frame.HostMount(userData)); limit != "" {
		fmt.Fprintf(r.frame.Stderr, "python3: a file could not be opened or written, at the limit of %s\n", limit)
	}
	r.shell.flush()
}

// above has the folders that lead to the others.
var above sys.FS = readOnlyFS{&sysfs.AdaptFS{FS: fstest.MapFS{
	"dev": {Mode: fs.ModeDir}, "tmp": {Mode: fs.ModeDir}, "usr": {Mode: fs.ModeDir},
	"mnt/skills": {Mode: fs.ModeDir}, "mnt/user-data": {Mode: fs.ModeDir},
}}}

func isReadOnly(in sys.FS) bool {
	_, is := in.(readOnlyFS)
	return is
}

// The host's mounts.
const (
	userData = iota
	skills
	data
	tmp
)

// find gives the file system that has a name, and the name in it.
func (r *root) find(name string) (sys.FS, string) {
	name = path.Clean("/" + name)
	under := func(dir string) bool { return strings.HasPrefix(name+"/", dir+"/") }
	from := func(dir string) string { return path.Clean("." + name[len(dir):]) }
	switch {
	case under(pythonpack.MplData):
		return r.mplData, from(pythonpack.MplData)
	case under("/usr"):
		return r.pack, from("")
	case under(kitDir) && r.shell == nil:
		return kitFiles, from(kitDir)
	case under(pluginDir) && r.bundle != nil:
		return r.bundle, from(pluginDir)
	case under("/mnt/user-data"):
		return r.frame.HostMount(userData), from("/mnt/user-data")
	case under("/mnt/skills"):
		return r.frame.HostMount(skills), from("/mnt/skills")
	case under("/data") && r.ownFolders:
		return r.frame.HostMount(data), from("/data")
	case under("/tmp") && r.ownFolders:
		return r.frame.HostMount(tmp), from("/tmp")
	case under("/tmp") && r.shell != nil:
		files := r.frame.HostMount(userData)
		if !r.madeTmp {
			errno := files.Mkdir(relay.Tmp, 0o700)
			r.madeTmp = errno == 0 || errno == sys.EEXIST
		}
		return files, path.Join(relay.Tmp, from("/tmp"))
	case under("/dev") && name != "/dev" && r.shell != nil:
		return r.shell, from("")
	}
	return above, from("")
}

// change runs an operation that alters a name, where that is possible.
func (r *root) change(name string, do func(sys.FS, string) sys.Errno) sys.Errno {
	in, inside := r.find(name)
	if isReadOnly(in) || in == sys.FS(r.shell) {
		return sys.EROFS
	}
	return do(in, inside)
}

func (r *root) OpenFile(name string, flag sys.Oflag, perm fs.FileMode) (sys.File, sys.Errno) {
	in, inside := r.find(name)
	if isReadOnly(in) && flag&(sys.O_WRONLY|sys.O_RDWR|sys.O_CREAT) != 0 {
		return nil, r.refusal(name)
	}
	file, errno := in.OpenFile(inside, flag, perm)
	if errno == 0 && inside == relay.Tmp && r.madeTmp {
		return tmpFolder{file}, 0
	}
	return file, errno
}

// refusal says why a name can't be made among the folders above.
func (r *root) refusal(name string) sys.Errno {
	if _, errno := r.Stat(path.Dir(name)); errno != 0 {
		return errno
	}
	return sys.EROFS
}

func (r *root) Stat(name string) (wazerosys.Stat_t, sys.Errno) {
	in, inside := r.find(name)
	return in.Stat(inside)
}

func (r *root) Lstat(name string) (wazerosys.Stat_t, sys.Errno) {
	in, inside := r.find(name)
	return in.Lstat(inside)
}

func (r *root) Readlink(name string) (string, sys.Errno) {
	if in, inside := r.find(name); !isReadOnly(in) && in != sys.FS(r.shell) {
		return in.Readlink(inside)
	}
	return "", sys.EINVAL
}

func (r *root) Mkdir(name string, perm fs.FileMode) sys.Errno {
	if _, errno := r.Lstat(name); errno == 0 {
		return sys.EEXIST
	}
	errno := r.change(name, func(in sys.FS, inside string) sys.Errno { return in.Mkdir(inside, perm) })
	if errno == 0 && r.shell != nil {
		r.locks.made(name)
	}
	return errno
}

func (r *root) Rmdir(name string) sys.Errno {
	errno := r.change(name, sys.FS.Rmdir)
	if errno == 0 {
		delete(r.locks, path.Clean(name))
	}
	return errno
}

func (r *root) Unlink(name string) sys.Errno { return r.change(name, sys.FS.Unlink) }

func (r *root) Utimens(name string, accessed, modified int64) sys.Errno {
	return r.change(name, func(in sys.FS, inside string) sys.Errno { return in.Utimens(inside, accessed, modified) })
}

// Rename has no way across file systems. shutil.move then copies.
func (r *root) Rename(from, to string) sys.Errno {
	return r.change(from, func(in sys.FS, inside string) sys.Errno {
		target, name := r.find(to)
		if target != in {
			return sys.EROFS
		}
		return in.Rename(inside, name)
	})
}

func (*root) Chmod(string, fs.FileMode) sys.Errno { return sys.EPERM }
func (*root) Link(_, _ string) sys.Errno          { return sys.EPERM }
func (*root) Symlink(_, _ string) sys.Errno       { return sys.EPERM }

// tmpFolder leaves out of its listing what the shell does.
type tmpFolder struct{ sys.File }

func (t tmpFolder) Readdir(n int) ([]sys.Dirent, sys.Errno) {
	entries, errno := t.File.Readdir(n)
	for i, entry := range entries {
		if entry.Name != relay.ModesFile {
			continue
		}
		// wazero takes a short batch for the last, so another entry takes its place.
		var more []sys.Dirent
		if n > 0 {
			more, errno = t.File.Readdir(1)
		}
		return append(append(entries[:i], entries[i+1:]...), more...), errno
	}
	return entries, errno
}
