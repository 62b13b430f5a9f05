package skills

import (
	"archive/zip"
	"compress/flate"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"
)

var (
	// ErrExists means that a skill has the uploaded one's name, and that replacing it was not asked for.
	ErrExists = errors.New("a skill has that name already")
	// ErrNotCustom means that a skill is built in or public, and so is not an administrator's to remove.
	ErrNotCustom = errors.New("only a custom skill can be removed")
)

// Install puts an uploaded skill in the folder custom, whole or not at all. With replace, it takes the place
// of the skill that has its name. The result has the name even with ErrExists. The caller keeps
// other calls of Install and Remove out meanwhile.
func (l *Library) Install(data []byte, replace bool) (Skill, error) {
	u, err := readUpload(data)
	if err != nil {
		return Skill{}, err
	}
	found, _, err := l.survey()
	if err != nil {
		return Skill{}, err
	}
	if !replace && slices.ContainsFunc(found, func(s Skill) bool { return s.Name == u.Name }) {
		return u.Skill, ErrExists
	}
	if err := os.MkdirAll(l.dir, 0o755); err != nil { //nolint:gosec // Skills are no secret, and other programs read them.
		return Skill{}, err
	}
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return Skill{}, err
	}
	defer root.Close()

	folder, err := placeFor(root, u.Name, found)
	if err != nil {
		return Skill{}, err
	}
	draft := aside()
	defer root.RemoveAll(draft) //nolint:errcheck // Nothing lists what is left.
	if err := u.write(root, draft); err != nil {
		return Skill{}, err
	}
	old := aside()
	if err := root.Rename(folder, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Skill{}, err
	}
	if err := root.Rename(draft, folder); err != nil {
		return Skill{}, errors.Join(err, root.Rename(old, folder))
	}
	if err := root.RemoveAll(old); err != nil {
		return Skill{}, err
	}
	return l.Get(u.Name)
}

// aside names a folder that no listing looks into, on the volume of the custom skills.
func aside() string { return "custom/.changing-" + rand.Text() }

// placeFor gives the folder of the custom skill of that name, or else a new one. It is never one that holds anything else.
func placeFor(root *os.Root, name string, found []Skill) (string, error) {
	for _, s := range found {
		if s.folder() == "custom" {
			return "", fmt.Errorf("%w: the server's folder custom has a SKILL.md of its own, which hides all others", ErrBadUpload)
		} else if s.Name == name && (s.Editable || s.Category == "" && s.folder() == "custom/"+name) {
			return s.folder(), nil
		}
	}
	folder := "custom/" + name
	for n := 2; ; n++ {
		if _, err := root.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
			return folder, nil
		} else if err != nil {
			return "", err
		}
		folder = fmt.Sprintf("custom/%s-%d", name, n)
	}
}

func (u upload) write(root *os.Root, folder string) error {
	for name, file := range u.files {
		err := file.write(root, path.Join(folder, name))
		_, corrupt := errors.AsType[flate.CorruptInputError](err)
		if corrupt || slices.ContainsFunc(archiveFaults, func(fault error) bool { return errors.Is(err, fault) }) {
			return fmt.Errorf("%w: %.200q is damaged, or its name can't be a file's", ErrBadUpload, name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// archiveFaults are the errors in writing a file that are the upload's fault, and not the disk's.
var archiveFaults = []error{
	zip.ErrFormat, zip.ErrChecksum, zip.ErrAlgorithm, io.ErrUnexpectedEOF, fs.ErrExist, syscall.ENOTDIR, syscall.EISDIR, syscall.ENAMETOOLONG,
}

func (f uploadedFile) write(root *os.Root, name string) error {
	from, err := f.open()
	if err != nil {
		return err
	}
	defer from.Close()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if f.executable {
		mode = 0o755
	}
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// Remove deletes a custom skill's folder. A skill whose place it had taken comes back, under the same switch.
func (l *Library) Remove(name string) error {
	skill, err := l.Get(name)
	if err != nil {
		return err
	} else if !skill.Editable || skill.folder() == "custom" {
		return ErrNotCustom
	}
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	gone := aside()
	if err := root.Rename(skill.folder(), gone); err != nil {
		return err
	}
	// A switch that is off and names no skill would turn off one with a similar name.
	if _, err = l.Get(name); errors.Is(err, ErrNotFound) {
		err = nil
		if !skill.Enabled {
			err = l.switches.DropSkill(name)
		}
	}
	return errors.Join(err, root.RemoveAll(gone))
}
