package hostfuncs

import (
	"io/fs"

	"github.com/deerflow-wasm/deerflow/internal/confine"
)

const (
	maxOpenFiles    = 64
	maxFileWriting  = 256 << 20 // bytes, by one call
	maxFolderLength = 50_000    // files and folders, in one thread's
)

type files struct {
	budget           confine.Budget
	userData, skills *confine.Folder
}

// The folders are for the sandbox alone, so no exported method gives them.
func init() {
	confine.SessionFolders = func(session any) (userData, skills *confine.Folder) {
		f := session.(*Session).openFiles()
		return f.userData, f.skills
	}
}

func (s *Session) openFiles() *files {
	if s.files != nil {
		return s.files
	}
	f := &files{budget: confine.Budget{
		OpenFiles: maxOpenFiles, Written: maxFileWriting, FolderSize: s.host.fileQuota, FolderEntries: maxFolderLength,
		Exceeded: func(limit string) { _ = s.reported(errorf(statusLimit, "files are over the limit of %s", limit)) },
	}}
	f.userData = f.budget.Folder(s.call.Folders.UserData, s.checkFiles)
	f.skills = f.budget.Folder(s.call.Folders.Skills, func(write bool) error {
		if write {
			return confine.ErrReadOnly
		}
		return s.checkFiles(false)
	})
	s.files = f
	return f
}

// checkFiles gives the guest an error of the file system, and the operator the reason.
func (s *Session) checkFiles(write bool) error {
	need, what := FilesRead, "reading files"
	if write {
		need, what = FilesWrite, "writing files"
	}
	switch {
	case s.call.Kind == kindInstall:
	case !s.host.asked.Files.includes(need):
		_ = s.reported(notAsked(what))
	case !s.host.grant.Files.includes(need):
		_ = s.reported(notGranted(what, Permissions{Files: need}.grantYAML(nil)))
	default:
		return nil
	}
	return fs.ErrPermission
}
