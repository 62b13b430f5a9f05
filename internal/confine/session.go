package confine

// SessionFolders gives the /mnt/user-data and /mnt/skills of a *hostfuncs.Session, for the sandbox
// to mount. They refuse whatever the plugin may not do, and are closed with the session.
// Package hostfuncs sets this, since its public API can't name a Folder.
var SessionFolders func(session any) (userData, skills *Folder)
