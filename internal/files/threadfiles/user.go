package threadfiles

import "path/filepath"

// User is the files of all of one user's threads.
type User struct{ dir string }

// OfUser returns a user's files. Any ID is safe to pass.
func OfUser(dataDir, userID string) User {
	return User{filepath.Join(dataDir, "users", folderName(userID))}
}

// Remove deletes the files. Its error is for the operator, and names the host's path.
func (u User) Remove() error { return removeAll(u.dir) }
