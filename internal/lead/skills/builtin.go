package skills

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
)

// Builtin is the category of our own skills, and their folder below Mount. They need the shell's Python.
const Builtin = "builtin"

//go:embed builtin
var embedded embed.FS

// builtin gives our own skills, and a name that differs between any two versions of them.
var builtin = sync.OnceValues(func() (all []Skill, version string) {
	sum := sha256.New()
	files, _ := fs.Glob(embedded, Builtin+"/*/SKILL.md") // These are embedded, and a test reads them, so nothing fails.
	for _, file := range files {
		text, _ := embedded.ReadFile(file)
		sum.Write(text)
		skill, _ := parse(string(text))
		skill.Category, skill.Path = Builtin, path.Join(Mount, file)
		all = append(all, skill)
	}
	return all, fmt.Sprintf("skills-%.8x", sum.Sum(nil))
})

// WithBuiltin adds our own skills to the library. They are Available only while hasPython
// reports true, and tools read them from a copy in cacheDir.
func (l *Library) WithBuiltin(cacheDir string, hasPython func() bool) {
	l.cacheDir, l.hasPython = cacheDir, hasPython
}

// ours gives our own skills. A library without them still knows their names, since a switch for one is no slip.
func (l *Library) ours() (found []Skill) {
	all, _ := builtin()
	for _, skill := range all {
		if l.hasPython == nil {
			skill.Category = ""
		}
		found = append(found, skill)
	}
	return found
}

// BuiltinDir gives a folder that has Builtin in it, or "". It writes the copy whenever that is missing,
// so the cache may be deleted at any time.
func (l *Library) BuiltinDir() string {
	if l.hasPython == nil {
		return ""
	}
	_, version := builtin()
	dir := filepath.Join(l.cacheDir, version)
	if _, err := os.Stat(filepath.Join(dir, Builtin)); err == nil {
		return dir
	}
	if err := copyBuiltin(dir); err != nil {
		l.logger.Error("the built-in skills can't be read", "error", err)
		return ""
	}
	return dir
}

// copyBuiltin gives the copy its name only once it is whole. Others may be doing the same.
func copyBuiltin(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := os.CopyFS(partial, embedded); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(partial, Builtin), filepath.Join(dir, Builtin)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
