package guestbuild

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// ChangedSinceBuild names a Go or Rust file in dir that is newer than dir/plugin.wasm,
// or gives "". It runs no compiler, so it is safe on a stranger's folder, and it
// knows nothing of the files that the code embeds.
func ChangedSinceBuild(dir string) (changed string) {
	source := os.DirFS(dir)
	module, err := fs.Stat(source, "plugin.wasm")
	if err != nil || !IsSource(dir) {
		return ""
	}
	_ = fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error { // what can't be read is left out
		if err != nil || name == "." {
			return nil
		}
		isOwn := !strings.HasPrefix(entry.Name(), ".") && name != "target" && entry.Name() != "node_modules"
		if entry.IsDir() && !isOwn {
			return fs.SkipDir
		}
		if isOwn && isCompiled(entry.Name()) {
			if info, err := entry.Info(); err == nil && info.ModTime().After(module.ModTime()) {
				changed = name
				return fs.SkipAll
			}
		}
		return nil
	})
	return changed
}

func isCompiled(name string) bool {
	return name == "go.mod" || name == "Cargo.toml" ||
		slices.Contains([]string{".go", ".rs"}, path.Ext(name)) && !strings.HasSuffix(name, "_test.go")
}
