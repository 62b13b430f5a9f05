//go:build unix

package boltdb

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner keeps a start by root from taking the database away from the server's account.
func copyOwner(to *os.File, from fs.FileInfo) error {
	was := from.Sys().(*syscall.Stat_t)
	if to.Chown(int(was.Uid), int(was.Gid)) == nil {
		return nil
	}
	return to.Chown(int(was.Uid), -1) // An owner need not be in their file's group.
}
