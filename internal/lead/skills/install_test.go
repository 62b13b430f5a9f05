package skills

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

const briefText = "\ufeff---\r\nname: brief\r\ndescription: Writes briefs.\r\n---\r\n"

// emptyLibrary gives a library, and a listing of all that is in the folder around it.
func emptyLibrary(t *testing.T) (*Library, func() string) {
	dir := t.TempDir()
	return New(filepath.Join(dir, "skills"), extensions.Open(filepath.Join(t.TempDir(), extensions.FileName)), slog.New(slog.DiscardHandler)), func() string {
		var files []string
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
			if !entry.IsDir() {
				files = append(files, strings.TrimPrefix(name, "skills/custom/"))
			}
			return nil
		})
		return strings.Join(files, " ")
	}
}

func withEntry(header zip.FileHeader) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	file, _ := w.Create("SKILL.md")
	_, _ = file.Write([]byte(briefText))
	_, _ = w.CreateRaw(&header)
	w.Close()
	return packed.Bytes()
}

func TestASkillIsUploadedReplacedAndRemoved(t *testing.T) {
	l, files := emptyLibrary(t)
	check := func(err error, want string) {
		t.Helper()
		if err != nil || files() != want {
			t.Fatalf("got %q, %v; want %q", files(), err, want)
		}
	}
	_, err := l.Install(documenttest.Zip(map[string]string{
		"My Skill/SKILL.md": briefText, `My Skill\scripts\run.py`: "", "My Skill/\xc4\xa3\xb0\xe5.md": "", "My Skill/.DS_Store": "",
		"__MACOSX/My Skill/._SKILL.md": "", "README.md": "",
	}), false)
	check(err, "brief/SKILL.md brief/scripts/run.py brief/模板.md")
	if skill, err := l.Install([]byte(briefText), false); !errors.Is(err, ErrExists) || skill.Name != "brief" {
		t.Errorf("got %v, %v", skill, err)
	}
	_, err = l.SetEnabled("brief", false)
	check(err, files())
	skill, err := l.Install([]byte(briefText), true)
	check(err, "brief/SKILL.md")
	if skill.Enabled {
		t.Error("replacing it switched it on")
	}
	check(l.Remove("brief"), "")
	if switches, _ := l.switches.Skills(); len(switches) > 0 || !errors.Is(l.Remove("brief"), ErrNotFound) {
		t.Errorf("it is still known: %v", switches)
	}
}

func TestAnUploadOverwritesNoOtherSkill(t *testing.T) {
	l, files := emptyLibrary(t)
	for folder, name := range map[string]string{"custom/brief/inner": "inner", "public/given": "given"} {
		text := strings.Replace(briefText, "brief", name, 1)
		if err := errors.Join(os.MkdirAll(filepath.Join(l.dir, folder), 0o700), os.WriteFile(filepath.Join(l.dir, folder, "SKILL.md"), []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	_, err := l.Install([]byte(briefText), true)
	if removed := l.Remove("given"); err != nil || !errors.Is(removed, ErrNotCustom) || files() != "brief/inner/SKILL.md brief-2/SKILL.md skills/public/given/SKILL.md" {
		t.Errorf("got %q, %v, %v", files(), err, removed)
	}
}

func TestABadUploadChangesNothing(t *testing.T) {
	l, files := emptyLibrary(t)
	if _, err := l.Install([]byte(briefText), false); err != nil {
		t.Fatal(err)
	}
	link := zip.FileHeader{Name: "link"}
	link.SetMode(fs.ModeSymlink | 0o777)
	many := map[string]string{"SKILL.md": briefText}
	for i := range MaxFiles {
		many[fmt.Sprint(i)] = ""
	}
	for want, upload := range map[string][]byte{
		"not a SKILL.md": []byte("\x1f\x8b\x08\x00"), "zip file with one": documenttest.Zip(map[string]string{"a.md": ""}),
		"must begin with YAML": []byte("# Notes"), "several": documenttest.Zip(map[string]string{"a/SKILL.md": briefText, "b/SKILL.md": briefText}),
		`"../x" leads out`: withEntry(zip.FileHeader{Name: "../x"}), `"/x" leads out`: withEntry(zip.FileHeader{Name: "/x"}),
		"is a link": withEntry(link), "twice": withEntry(zip.FileHeader{Name: "SKILL.md"}), "password": withEntry(zip.FileHeader{Name: "x", Flags: 1}),
		"unpacks to over": withEntry(zip.FileHeader{Name: "x", UncompressedSize64: MaxUnpackedBytes}), "over 2000 files": documenttest.Zip(many),
		`"x" is damaged`: withEntry(zip.FileHeader{Name: "x", UncompressedSize64: 5}), "can't be a file's": withEntry(zip.FileHeader{Name: "SKILL.md/x"}),
	} {
		if _, err := l.Install(upload, true); !strings.Contains(fmt.Sprint(err), want) || files() != "brief/SKILL.md" {
			t.Errorf("got %v and %q, want %s", err, files(), want)
		}
	}
}

func FuzzReadUpload(f *testing.F) {
	f.Add([]byte(briefText))
	f.Add(withEntry(zip.FileHeader{Name: "a/b"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		u, err := readUpload(data)
		for name := range u.files {
			if err == nil && (!filepath.IsLocal(name) || !skillName.MatchString(u.Name)) {
				t.Errorf("the skill %q has the file %q", u.Name, name)
			}
		}
	})
}
