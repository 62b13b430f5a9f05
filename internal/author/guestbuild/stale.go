package guestbuild

import (
	"io/fs"
	"os"
	"strings"
)

// ChangedSinceBuild names a source file in dir that is newer than the back end there, which it
// names too, or gives "". It runs no compiler, so it is safe on a stranger's folder, and it
// knows nothing of the files that the code embeds.
func ChangedSinceBuild(dir string) (changed, backend string) {
	source := os.DirFS(dir)
	l, ok := languageOf(dir)
	module, err := fs.Stat(source, l.backend)
	if err != nil || !ok {
		return "", ""
	}
	_ = fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error { // what can't be read is left out
		if err != nil || name == "." {
			return nil
		}
		isOwn := !strings.HasPrefix(entry.Name(), ".") && !IsClutter(entry.Name())
		if entry.IsDir() && !isOwn {
			return fs.SkipDir
		}
		if isOwn && l.isInput(entry.Name()) {
			if info, err := entry.Info(); err == nil && info.ModTime().After(module.ModTime()) {
				changed = name
				return fs.SkipAll
			}
		}
		return nil
	})
	return changed, l.backend
}
