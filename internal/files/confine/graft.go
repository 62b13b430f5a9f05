package confine

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
)

// graft is a second folder, whose one entry appears at the top of a first.
type graft struct {
	name   string
	folder func() *Folder // nil if there is none
}

// Graft makes the entry called name in another folder appear at the top of f, in place of any of its
// own, even if f itself does not exist. locate gives that folder, or "". It is called at most once, when
// it is first needed. Graft is for a folder that is only read, and what Hide hides is hidden there too.
func (f *Folder) Graft(name string, locate func() string) {
	f.graft = &graft{name, sync.OnceValue(func() *Folder {
		dir := locate()
		if dir == "" {
			return nil
		}
		other := f.budget.Folder(dir, f.check)
		if f.hiddenNames != nil {
			other.Hide(f.hiddenNames)
		}
		return other
	})}
}

// holder gives the folder in which to look for a name.
func (f *Folder) holder(name string) *Folder {
	if f.graft == nil {
		return f
	}
	top, _, _ := strings.Cut(path.Clean(name), "/")
	if top == f.graft.name || top == "." && !f.exists() {
		if other := f.graft.folder(); other != nil {
			return other
		}
	}
	return f
}

func (f *Folder) exists() bool {
	_, err := os.Stat(f.path)
	return err == nil
}

// grafted gives the entry that a listing of the open folder has besides its own, or nil.
func (f *File) grafted() fs.DirEntry {
	g := f.folder.graft
	if g == nil || path.Clean(f.name) != "." || g.folder() == nil {
		return nil
	}
	info, err := g.folder().Stat(g.name)
	if err != nil {
		return nil
	}
	return fs.FileInfoToDirEntry(info)
}
