package cases

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
)

// A file is one that a conversation starts with, or must have after a step.
type file struct {
	name    string // as written
	inner   string // under its mount
	isSkill bool
	text    string
	from    string // a path beside the test file, in place of text
	absent  bool
}

func readFiles(node yamlNode) (files []file) {
	for _, member := range node.members() {
		f := readContent(member)
		f.inner, f.isSkill = strings.CutPrefix(f.name, "/mnt/skills/")
		f.inner = strings.TrimPrefix(f.inner, threadfiles.Mount+"/")
		if !filepath.IsLocal(f.inner) {
			member.failf("expected a path in the conversation's files, such as uploads/sales.csv, or under /mnt/skills")
		}
		files = append(files, f)
	}
	return files
}

func readContent(member yamlNode) file {
	f := file{name: member.Key, absent: member.isNull()}
	if member.isMapping() {
		f.from = required(member.get("from"))
	} else {
		f.text = member.text()
	}
	return f
}

func (f file) content(testFile string) ([]byte, error) {
	if f.from == "" {
		return []byte(f.text), nil
	}
	return os.ReadFile(filepath.Join(filepath.Dir(testFile), f.from))
}

func (f file) path(folders hostfuncs.Folders) string {
	if f.isSkill {
		return filepath.Join(folders.Skills, f.inner)
	}
	return filepath.Join(folders.UserData, f.inner)
}

func (f file) write(folders hostfuncs.Folders, testFile string) error {
	if f.absent {
		return os.RemoveAll(f.path(folders))
	}
	content, err := f.content(testFile)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.path(folders)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(f.path(folders), content, 0o600)
}

func (f file) check(folders hostfuncs.Folders, testFile string) error {
	got, err := os.ReadFile(f.path(folders))
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case f.absent && missing:
		return nil
	case f.absent:
		return fmt.Errorf("%s should not exist", f.name)
	case missing:
		return fmt.Errorf("%s does not exist", f.name)
	case err != nil:
		return err
	}
	want, err := f.content(testFile)
	if err != nil {
		return err
	}
	return diff(f.name+" differs", string(want), string(got))
}
