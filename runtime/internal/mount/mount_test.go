package mount

import (
	"bytes"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero/experimental/sys"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

const create = sys.O_RDWR | sys.O_CREAT

// thread is a folder with kept.txt and sub in it, and private.txt beside it.
type thread struct {
	t     *testing.T
	dir   string
	quota int64
	host  *hostfuncs.Host
	log   bytes.Buffer
}

func newThread(t *testing.T, asked, granted hostfuncs.FileAccess, quota int64) *thread {
	th := &thread{t: t, quota: quota, dir: filepath.Join(t.TempDir(), "user-data")}
	th.host = hostfuncs.NewHost(hostfuncs.Config{
		Permissions: hostfuncs.Permissions{Files: asked}, Grant: hostfuncs.Grant{Files: granted},
		Logger: slog.New(slog.NewTextHandler(&th.log, nil)),
	})
	th.log.Reset()
	th.must(os.MkdirAll(filepath.Join(th.dir, "sub"), 0o700))
	th.must(os.WriteFile(filepath.Join(th.dir, "kept.txt"), []byte("kept"), 0o600))
	th.must(os.WriteFile(filepath.Join(th.dir, "..", "private.txt"), []byte("private"), 0o600))
	return th
}

func writable(t *testing.T, quota int64) *thread {
	return newThread(t, hostfuncs.FilesWrite, hostfuncs.FilesWrite, quota)
}

func (th *thread) must(err error) {
	th.t.Helper()
	if err != nil {
		th.t.Fatal(err)
	}
}

func (th *thread) call() *hostfuncs.Session {
	s := th.host.Begin(hostfuncs.Call{Kind: "tool", Folders: hostfuncs.Folders{UserData: th.dir, Quota: th.quota, Skills: th.dir}})
	th.t.Cleanup(s.Close)
	return s
}

func (th *thread) open(fs sys.FS, name string, flag sys.Oflag) sys.File {
	th.t.Helper()
	file, errno := fs.OpenFile(name, flag, 0o777)
	if errno != 0 {
		th.t.Fatalf("open %s: %v", name, errno)
	}
	return file
}

func (th *thread) wantLogged(text string) {
	th.t.Helper()
	if !strings.Contains(th.log.String(), text) {
		th.t.Errorf("%q is not in the log: %s", text, &th.log)
	}
}

func failure[T any](_ T, errno sys.Errno) sys.Errno { return errno }

func reads(fs sys.FS, name string) []sys.Errno {
	return []sys.Errno{failure(fs.OpenFile(name, sys.O_RDONLY, 0)), failure(fs.Stat(name))}
}

func writes(fs sys.FS, name string) []sys.Errno {
	return []sys.Errno{
		failure(fs.OpenFile(name, sys.O_WRONLY, 0)), failure(fs.OpenFile(name, sys.O_TRUNC, 0)),
		failure(fs.OpenFile(name+".new", sys.O_CREAT, 0)), fs.Mkdir(name+".dir", 0), fs.Utimens(name, 1, 1),
		fs.Rename(name, "taken"), fs.Rename("kept.txt", name+".moved"), fs.Unlink(name), fs.Rmdir(name),
	}
}

func wantAll(t *testing.T, what string, got []sys.Errno, want sys.Errno) {
	t.Helper()
	for i, errno := range got {
		if errno != want {
			t.Errorf("%s, operation %d: got %v, want %v", what, i, errno, want)
		}
	}
}

func TestAccessIsWhatIsBothAskedAndGranted(t *testing.T) {
	ungranted := newThread(t, hostfuncs.FilesRead, "", 0)
	wantAll(t, "ungranted", reads(UserData(ungranted.call()), "kept.txt"), sys.EPERM)
	wantAll(t, "ungranted skills", reads(Skills(ungranted.call()), "kept.txt"), sys.EPERM)
	ungranted.wantLogged("grant: {files: read}")

	for _, reader := range []*thread{
		newThread(t, hostfuncs.FilesWrite, hostfuncs.FilesRead, 0), newThread(t, hostfuncs.FilesRead, hostfuncs.FilesWrite, 0),
	} {
		fs := UserData(reader.call())
		wantAll(t, "reading", reads(fs, "kept.txt"), 0)
		wantAll(t, "writing", writes(fs, "kept.txt"), sys.EPERM)
		file := reader.open(fs, "kept.txt", sys.O_RDONLY)
		if file.Truncate(0) == 0 || failure(file.Write([]byte("x"))) == 0 || file.Utimens(1, 1) == 0 {
			t.Error("a file open for reading was changed")
		}
		reader.wantLogged("writing files is denied")
	}

	th := writable(t, 0)
	wantAll(t, "skills", writes(Skills(th.call()), "kept.txt"), sys.EROFS)
	wantAll(t, "with no thread", reads(UserData(th.host.Begin(hostfuncs.Call{Kind: "action"})), "."), sys.ENOENT)
}

func TestNoNameLeadsOutside(t *testing.T) {
	th := writable(t, 0)
	fs := UserData(th.call())
	for _, name := range []string{"../private.txt", "sub/../../private.txt", "/../private.txt", "/" + filepath.Join(th.dir, "..", "private.txt")} {
		wantAll(t, name, append(reads(fs, name), writes(fs, name)...), sys.EPERM)
	}
	wantAll(t, "links", []sys.Errno{fs.Symlink("kept.txt", "soft"), fs.Link("kept.txt", "hard")}, sys.EPERM)
}

func TestQuotaCountsWhatIsThereAndWhatConcurrentCallsWrite(t *testing.T) {
	th := writable(t, 100) // kept.txt takes 4
	first, second := UserData(th.call()), UserData(th.call())
	a, b := th.open(first, "a", create), th.open(second, "sub/b", create|sys.O_APPEND)
	wantAll(t, "within the quota", []sys.Errno{
		failure(a.Write(make([]byte, 60))), failure(a.Pwrite(make([]byte, 60), 0)), failure(b.Write(make([]byte, 36))),
	}, 0)
	_, _ = b.Seek(0, 0) // it appends anyway
	wantAll(t, "past the quota", []sys.Errno{
		failure(a.Write([]byte("x"))), failure(a.Pwrite([]byte("x"), 60)), a.Truncate(61), failure(b.Write([]byte("x"))),
	}, sys.EIO)
	th.wantLogged("100 bytes in a thread's folder")

	wantAll(t, "after making room", []sys.Errno{a.Close(), first.Unlink("a"), failure(b.Write(make([]byte, 60)))}, 0)
}

func TestHolesCountAsBytesWritten(t *testing.T) {
	th := writable(t, 0)
	file := th.open(UserData(th.call()), "a", create)
	wantAll(t, "a large hole", []sys.Errno{failure(file.Pwrite([]byte("x"), math.MaxInt64)), file.Truncate(256<<20 + 1)}, sys.EIO)
	wantAll(t, "up to the limit", []sys.Errno{file.Truncate(256 << 20), file.Truncate(0)}, 0)
	wantAll(t, "past it", []sys.Errno{failure(file.Write([]byte("x")))}, sys.EIO)
	th.wantLogged("bytes written a call")
}

func TestOpenFilesAreCappedAndClosedWithTheSession(t *testing.T) {
	th := writable(t, 0)
	session := th.call()
	fs := UserData(session)
	var files []sys.File
	for i := range 64 {
		files = append(files, th.open(fs, fmt.Sprint(i), create))
	}
	wantAll(t, "one more", reads(fs, "kept.txt")[:1], sys.EIO)
	th.wantLogged("64 open files")
	files[0].Close()
	last := th.open(fs, "kept.txt", sys.O_RDONLY)

	session.Close()
	wantAll(t, "after the call", append(reads(fs, "kept.txt"), failure(last.Read(make([]byte, 1)))), sys.EBADF)
}
