package cli

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// The refusals are made up, since nothing is refused to the root user who runs CI.
func TestARefusalOfTheDataFolderComesWithItsFix(t *testing.T) {
	cmd, dir := newRunCommand(), filepath.Join("my 数据", "data")
	if err := cmd.ParseFlags([]string{"--data-dir", dir}); err != nil {
		t.Fatal(err)
	}
	absolute, _ := filepath.Abs(dir)
	for _, c := range []struct {
		path  string
		cause error
		want  string
	}{
		{filepath.Join(dir, "deerflow.db"), fs.ErrPermission, "as a user who can write in " + dir},
		{filepath.Join(absolute, "users"), fs.ErrPermission, "as a user who can write in " + dir},
		{"my 数据", syscall.EROFS, "choose another folder"},
		{filepath.Join(dir, "deerflow.db"), syscall.EIO, ""},
		{dir + "base.yaml", fs.ErrPermission, ""},
	} {
		err := fmt.Errorf("starting: %w", &fs.PathError{Op: "open", Path: c.path, Err: c.cause})
		added, kept := strings.CutPrefix(explainDataDir(cmd, err).Error(), err.Error())
		if !kept || !strings.Contains(added, c.want) || c.want == "" && added != "" {
			t.Errorf("%v: added %q, want %q", err, added, c.want)
		}
	}
}
