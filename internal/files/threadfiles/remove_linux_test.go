package threadfiles

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestReadOnlyFoldersAreRemovedWithTheirUser(t *testing.T) {
	// Root may delete anything, so this thread gives up its capabilities. It ends with the test.
	runtime.LockOSThread()
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		t.Fatal(err)
	}
	user := OfUser(t.TempDir(), "owner")
	inner := filepath.Join(user.dir, "outer", "inner")
	err := errors.Join(os.MkdirAll(inner, 0o700), os.WriteFile(filepath.Join(inner, "file"), nil, 0o400),
		os.Chmod(inner, 0), os.Chmod(filepath.Dir(inner), 0o500))
	if err != nil || os.RemoveAll(user.dir) == nil {
		t.Fatalf("the folders are not protected: %v", err)
	}
	err = user.Remove()
	if _, left := os.Stat(user.dir); err != nil || !errors.Is(left, fs.ErrNotExist) {
		t.Errorf("removing: %v; then: %v", err, left)
	}
}
