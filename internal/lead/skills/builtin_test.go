package skills

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
)

func TestOurOwnSkillsAreWellFormedAndOutlastTheCache(t *testing.T) {
	cache, l := filepath.Join(t.TempDir(), "cache"), New("", extensions.Open(filepath.Join(t.TempDir(), extensions.FileName)), nil)
	l.WithBuiltin(cache, func() bool { return true })
	list, err := l.Available()
	if err != nil || len(list) != 3 {
		t.Fatal(list, err)
	}
	for _, skill := range list {
		onDisk, err := read(os.DirFS(l.BuiltinDir()), strings.TrimPrefix(skill.Path, Mount+"/"))
		if err != nil || onDisk.Name != skill.Name || skill.Name != path.Base(skill.folder()) {
			t.Errorf("%s: got %+v, %v", skill.Path, onDisk, err)
		}
		if err := os.RemoveAll(cache); err != nil {
			t.Fatal(err)
		}
	}
}

func TestASwitchForOneOfOursIsNoSlipWhereTheyAreAbsent(t *testing.T) {
	switches := extensions.Open(filepath.Join(t.TempDir(), extensions.FileName))
	if err := switches.SetSkill("python-data", false); err != nil {
		t.Fatal(err)
	}
	l := New(t.TempDir(), switches, nil)
	if list, err := l.List(); err != nil || len(list)+len(l.Warnings())+len(l.Hidden())+len(l.BuiltinDir()) > 0 {
		t.Error(list, err, l.Warnings(), l.Hidden(), l.BuiltinDir())
	}
}
