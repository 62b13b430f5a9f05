package hostfuncs

// Folders are the host's paths of the calling thread's files, for a plugin that is
// granted them. An empty one is not mounted.
type Folders struct {
	// UserData is mounted at /mnt/user-data.
	UserData string
	// Skills is mounted at /mnt/skills, read-only.
	Skills string
}
