//go:build unix

package privatedir

import (
	"fmt"
	"os"
	"syscall"
)

func mkdirAll(dir string) error { return os.MkdirAll(dir, 0o700) }

func check(dir string) error {
	folder, err := os.Stat(dir)
	if err != nil {
		return err
	}
	stat, ok := folder.Sys().(*syscall.Stat_t)
	if !ok || int(stat.Uid) != os.Geteuid() || folder.Mode().Perm()&0o022 != 0 {
		return fmt.Errorf("other users can write to %s; own it, and run chmod 700 on it", dir)
	}
	return nil
}
