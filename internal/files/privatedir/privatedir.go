// Package privatedir makes folders for users' data, and for native code, which runs unchecked.
package privatedir

// MkdirAll creates a folder and any above it, closed to other users. One that exists is left as it is.
func MkdirAll(dir string) error { return mkdirAll(dir) }

// Make creates a folder, and fails unless only this user can write to it.
func Make(dir string) error {
	if err := mkdirAll(dir); err != nil {
		return err
	}
	return check(dir)
}
