//go:build !unix

package boltdb

import (
	"io/fs"
	"os"
)

// copyOwner has nothing to do, since a new file gets its folder's permissions.
func copyOwner(*os.File, fs.FileInfo) error { return nil }
