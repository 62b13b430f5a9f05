//go:build !unix

package privatedir

import "io/fs"

// isPrivate can't tell from a mode on Windows, where a folder inherits its parent's access list.
func isPrivate(fs.FileInfo) bool { return true }
