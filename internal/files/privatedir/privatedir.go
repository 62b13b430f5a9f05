// Package privatedir makes folders for native code, which runs unchecked.
package privatedir

import (
	"fmt"
	"os"
)

// Make creates a folder, and fails unless only this user can write to it.
func Make(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err == nil && !isPrivate(info) {
		err = fmt.Errorf("other users can write to %s; own it, and run chmod 700 on it", dir)
	}
	return err
}
