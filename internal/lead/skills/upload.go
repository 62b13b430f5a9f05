package skills

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/deerflow-wasm/deerflow/internal/text/errcode"
)

// The limits on a skill that is uploaded.
const (
	MaxUploadBytes   = 20 << 20
	MaxUnpackedBytes = 100 << 20
	MaxFiles         = 2000
)

// The reasons for which an upload is refused.
var (
	ErrNotASkill  = errors.New("it is not a SKILL.md, or a zip file with one in it")
	ErrManySkills = errors.New("it has several skills; upload them one at a time")
	ErrTooLarge   = fmt.Errorf("it has over %d files, or unpacks to over %d MiB", MaxFiles, MaxUnpackedBytes>>20)
	// ErrBadUpload is wrapped with what is wrong in the skill or the archive.
	ErrBadUpload = errors.New("the skill can't be used")
)

// upload is a skill's files, by their paths within its folder.
type upload struct {
	Skill
	files map[string]uploadedFile
}

type uploadedFile struct {
	open       func() (io.ReadCloser, error)
	executable bool
}

// readUpload takes a zip archive, as which a .skill file counts, or the text of a SKILL.md. It writes nothing.
func readUpload(data []byte) (u upload, err error) {
	if bytes.HasPrefix(data, []byte("PK")) {
		u.files, err = unpack(data)
	} else {
		u.files = map[string]uploadedFile{"SKILL.md": {open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}}
		if !strings.HasPrefix(http.DetectContentType(data), "text/") {
			err = ErrNotASkill
		}
	}
	if err != nil {
		return u, err
	}
	file, err := u.files["SKILL.md"].open()
	if err == nil {
		defer file.Close()
		u.Skill, err = readHead(file)
	}
	if err != nil {
		return u, fmt.Errorf("%w: SKILL.md: %w", ErrBadUpload, err)
	}
	return u, nil
}

// unpack lists what is beside and below an archive's topmost SKILL.md.
func unpack(data []byte) (map[string]uploadedFile, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // Paths are checked below.
		return nil, ErrNotASkill
	}
	entries := map[string]*zip.File{}
	var roots []string
	for _, entry := range archive.File {
		name := entryName(entry)
		switch {
		case strings.HasSuffix(name, "/") || entry.Mode().IsDir() || slices.ContainsFunc(strings.Split(name, "/"), isLitter):
			continue
		case !fs.ValidPath(name) || !filepath.IsLocal(name) || strings.ContainsRune(name, 0):
			return nil, fmt.Errorf("%w: the path %.200q leads out of its folder", ErrBadUpload, name)
		case entries[name] != nil:
			return nil, fmt.Errorf("%w: it has %.200q twice", ErrBadUpload, name)
		case path.Base(name) == "SKILL.md":
			roots = append(roots, strings.TrimSuffix(name, "SKILL.md"))
		}
		entries[name] = entry
	}
	if roots == nil {
		return nil, ErrNotASkill
	}
	root := slices.MinFunc(roots, func(a, b string) int { return len(a) - len(b) })
	if slices.ContainsFunc(roots, func(other string) bool { return !strings.HasPrefix(other, root) }) {
		return nil, ErrManySkills
	}
	files, room := map[string]uploadedFile{}, uint64(MaxUnpackedBytes)
	for name, entry := range entries {
		inside, ok := strings.CutPrefix(name, root)
		const encrypted = 1
		switch {
		case !ok:
			continue
		case !entry.Mode().IsRegular():
			return nil, fmt.Errorf("%w: %.200q is a link, and not a file", ErrBadUpload, name)
		case entry.Flags&encrypted != 0:
			return nil, errcode.With(fmt.Errorf("%w: the archive has a password", ErrBadUpload), "skill_locked")
		case len(files) == MaxFiles || entry.UncompressedSize64 > room: // Reading more than is declared fails.
			return nil, ErrTooLarge
		}
		room -= entry.UncompressedSize64
		files[inside] = uploadedFile{entry.Open, entry.Mode()&0o100 != 0}
	}
	return files, nil
}

// entryName allows for Windows, whose programs may write backslashes, and in China write GBK.
func entryName(entry *zip.File) string {
	name := entry.Name
	if !utf8.ValidString(name) {
		name, _ = simplifiedchinese.GB18030.NewDecoder().String(name) // It replaces what it can't read.
	}
	return strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "./")
}

func isLitter(name string) bool {
	return strings.HasPrefix(name, "._") || slices.Contains([]string{"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", "__pycache__"}, name)
}
