package threadfiles

import (
	"io/fs"
	"os"
	"path/filepath"
)

// User is the files of all of one user's threads.
type User struct{ dir string }

// OfUser returns a user's files. Any ID is safe to pass.
func OfUser(dataDir, userID string) User {
	return User{filepath.Join(dataDir, "users", folderName(userID))}
}

// Size adds up the files' lengths. One that is deleted meanwhile counts for nothing.
func (u User) Size() (total int64) {
	_ = filepath.WalkDir(u.dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

// Remove deletes the files. Its error is for the operator, and names the host's path.
func (u User) Remove() error { return os.RemoveAll(u.dir) }
