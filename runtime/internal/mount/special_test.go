//go:build unix

package mount

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/tetratelabs/wazero/experimental/sys"
)

func TestPlantedLinkStaysInside(t *testing.T) {
	th := writable(t, 0)
	for name, target := range map[string]string{"up": "..", "absolute": filepath.Dir(th.dir), "sub/near": "../kept.txt"} {
		th.must(os.Symlink(target, filepath.Join(th.dir, name)))
	}
	fs := UserData(th.call())
	for _, link := range []string{"up", "absolute"} {
		name := link + "/private.txt"
		wantAll(t, name, append(append(reads(fs, name), writes(fs, name)...), failure(fs.Readlink(link))), sys.EPERM)
	}
	wantAll(t, "a link within", reads(fs, "sub/near"), 0)
	wantAll(t, "not followed", []sys.Errno{failure(fs.OpenFile("sub/near", sys.O_NOFOLLOW, 0))}, sys.ELOOP)
	if target, errno := fs.Readlink("sub/near"); target != "../kept.txt" {
		t.Errorf("got %q, %v", target, errno)
	}
}

func TestNamedPipeIsRefusedWithoutWaiting(t *testing.T) {
	th := writable(t, 0)
	th.must(syscall.Mkfifo(filepath.Join(th.dir, "pipe"), 0o600))
	for _, flag := range []sys.Oflag{sys.O_RDONLY, sys.O_WRONLY, create} {
		if failure(UserData(th.call()).OpenFile("pipe", flag, 0)) == 0 {
			t.Errorf("it opened with the flags %b", flag)
		}
	}
}
