package hostfuncs

import (
	"cmp"
	"io/fs"

	"github.com/deerflow-wasm/deerflow/internal/files/confine"
)

const (
	maxOpenFiles    = 64
	maxFileWriting  = 256 << 20 // bytes, by one call
	maxFolderLength = 50_000    // files and folders, in one thread's folder
)

// Folders are the host's paths of the calling thread's files, for a plugin that is
// granted them. An empty one is not mounted.
type Folders struct {
	// UserData is mounted at /mnt/user-data.
	UserData string
	// Quota is the size, in bytes, past which the call can't grow UserData. The default is 1 GiB.
	Quota int64
	// Skills is mounted at /mnt/skills, read-only.
	Skills string
	// HiddenSkills, if not nil, gives the folders within Skills that the call can't see.
	HiddenSkills func() []string
	// BuiltinSkills, if not nil, gives a folder whose entry "builtin" is seen within Skills, or "".
	BuiltinSkills func() string
}

type files struct {
	budget           confine.Budget
	userData, skills *confine.Folder
}

// UserData is the call's /mnt/user-data. It refuses whatever the plugin may not do,
// and is closed with the session.
func (s *Session) UserData() *confine.Folder { return s.openFiles().userData }

// Skills is the call's /mnt/skills, which is read-only and is also closed with the session.
func (s *Session) Skills() *confine.Folder { return s.openFiles().skills }

func (s *Session) openFiles() *files {
	if s.files != nil {
		return s.files
	}
	f := &files{budget: confine.Budget{
		OpenFiles: maxOpenFiles, Written: maxFileWriting, Reserve: s.call.Reserve,
		FolderSize: cmp.Or(s.call.Folders.Quota, confine.DefaultFolderSize), FolderEntries: maxFolderLength,
		Exceeded: func(limit string) { _ = s.reported(errorf(statusLimit, "files are over the limit of %s", limit)) },
	}}
	f.userData = f.budget.Folder(s.call.Folders.UserData, s.checkFiles)
	f.skills = f.budget.Folder(s.call.Folders.Skills, func(write bool) error {
		if write {
			return confine.ErrReadOnly
		}
		return s.checkFiles(false)
	})
	if hidden := s.call.Folders.HiddenSkills; hidden != nil {
		f.skills.Hide(hidden)
	}
	if builtin := s.call.Folders.BuiltinSkills; builtin != nil {
		f.skills.Graft("builtin", builtin)
	}
	s.files = f
	return f
}

// checkFiles denies access that is not both asked for and granted. The guest gets only
// fs.ErrPermission, and the reason goes to the operator's log.
func (s *Session) checkFiles(write bool) error {
	need, what := FilesRead, "reading files"
	if write {
		need, what = FilesWrite, "writing files"
	}
	switch {
	case s.call.Kind == kindInstall:
	case !fileLevels.includes(s.host.asked.Files, need):
		_ = s.reported(notAsked(what))
	case !fileLevels.includes(s.host.grant.Files, need):
		_ = s.reported(notGranted(what, Permissions{Files: need}))
	default:
		return nil
	}
	return fs.ErrPermission
}
