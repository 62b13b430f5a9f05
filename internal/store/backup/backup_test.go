package backup

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const workspace = "users/u/threads/t/user-data/workspace/"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// deployment has a user, and files of every kind that a shell can make.
func deployment(t *testing.T) (db *store.Store, dir string) {
	dir = t.TempDir()
	db = must(store.Open(dir))
	t.Cleanup(func() { db.Close() })
	must(0, db.AddUser(t.Context(), record.User{ID: "u", Email: "u@example.com"}, record.Password{}))
	long := time.Date(2020, 2, 2, 2, 2, 2, 0, time.UTC)
	for name, mode := range map[string]fs.FileMode{
		workspace + "报告 1.md": 0o600, workspace + "run.sh": 0o700, workspace + `back\slash`: 0o600, "agents/a/SOUL.md": 0o600, "cache/compiled": 0o600,
	} {
		path := filepath.Join(dir, name)
		must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("text of "+name), mode), os.Chtimes(path, long, long)))
	}
	must(0, os.Mkdir(filepath.Join(dir, workspace, "empty"), 0o700))
	must(0, os.Symlink(filepath.Join(dir, "cache/compiled"), filepath.Join(dir, workspace, "link")))
	return db, dir
}

// describe lists all that a backup must keep.
func describe(t *testing.T, db *store.Store, dir string) string {
	var all bytes.Buffer
	must(0, Encode(&all, In(t.Context(), db)))
	for _, folder := range []string{"agents", "users"} {
		must(0, fs.WalkDir(os.DirFS(dir), folder, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			target, _ := os.Readlink(filepath.Join(dir, name))
			fmt.Fprintln(&all, name, entry.Type(), target)
			if info := must(entry.Info()); entry.Type().IsRegular() {
				fmt.Fprintf(&all, "%v %v %s\n", info.Mode(), info.ModTime(), must(os.ReadFile(filepath.Join(dir, name))))
			}
			return nil
		}))
	}
	return all.String()
}

func backUp(t *testing.T, db *store.Store, dir string) []byte {
	var archive bytes.Buffer
	must(0, new(Job).Write(t.Context(), &archive, In(t.Context(), db), db.Format(), dir))
	return archive.Bytes()
}

func restore(t *testing.T, archive []byte, dir string) error {
	name := filepath.Join(t.TempDir(), "backup.zip")
	must(0, os.WriteFile(name, archive, 0o600))
	from, err := Open(name)
	if err != nil {
		return err
	}
	defer from.Close()
	db := must(store.ConnectToImport(t.Context(), dir, store.Config{}))
	defer db.Close()
	return new(Job).Restore(t.Context(), from, db, dir)
}

func expectSame(t *testing.T, want, dir string) {
	t.Helper()
	db := must(store.Open(dir))
	defer db.Close()
	if got := describe(t, db, dir); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if entries := must(os.ReadDir(dir)); len(entries) != 3 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestARestoreOrAMigrationGivesTheSameRecordsAndFiles(t *testing.T) {
	db, dir := deployment(t)
	restored, moved := t.TempDir(), t.TempDir()
	must(0, restore(t, backUp(t, db, dir), restored))
	expectSame(t, describe(t, db, dir), restored)

	var job Job
	to := must(store.Open(moved))
	must(0, errors.Join(job.Migrate(t.Context(), db, to, dir, moved), to.Close()))
	expectSame(t, describe(t, db, dir), moved)
	if got := job.Progress(); !strings.Contains(got, "files: 5,") {
		t.Error(got)
	}
}

// changed is the archive with one entry replaced or added.
func changed(archive []byte, name, text string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, entry := range must(zip.NewReader(bytes.NewReader(archive), int64(len(archive)))).File {
		if entry.Name != name {
			must(0, w.Copy(entry))
		}
	}
	must(io.WriteString(must(w.CreateHeader(&zip.FileHeader{Name: name})), text))
	must(0, w.Close())
	return out.Bytes()
}

func TestABadBackupIsNamedAndAGoodOneCanFollowIt(t *testing.T) {
	db, dir := deployment(t)
	good, target := backUp(t, db, dir), t.TempDir()
	for _, c := range []struct {
		archive []byte
		want    string
	}{
		{good[:len(good)-30], "cut short"},
		{changed(good, manifestName, "{}"), "not a deerflow backup"},
		{changed(good, manifestName, `{"format":2}`), "newer deerflow"},
		{changed(good, manifestName, `{"format":1,"records_format":99}`), "newer deerflow"},
		{changed(good, recordsName, `{"table":"users","key":"AQ=="`), "damaged or cut short"},
		{changed(good, recordsName, `{"table":"novel","key":"AQ=="}`), "newer deerflow"},
		{changed(good, "files/users/../../outside", "x"), "no such file"},
		{changed(good, "files/control.json", "x"), "no such file"},
		{changed(good, "files/"+workspace+"link/through", "x"), "escapes"},
		{bytes.Replace(changed(good, "files/users/flipped", "original"), []byte("original"), []byte("Original"), 1), "checksum"},
	} {
		if err := restore(t, c.archive, target); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	if _, err := store.Open(target); err == nil || !strings.Contains(err.Error(), "has not finished") {
		t.Errorf("opening half a restore: %v", err)
	}
	must(0, restore(t, good, target))
	expectSame(t, describe(t, db, dir), target)

	must(0, errors.Join(os.RemoveAll(filepath.Join(target, "users")), os.RemoveAll(filepath.Join(target, "agents"))))
	if err := restore(t, good, target); !errors.Is(err, store.ErrNotEmpty) {
		t.Errorf("restoring over records: %v", err)
	}
}

func TestAFolderTooDeepIsLeftOutAndNamed(t *testing.T) {
	db, dir := deployment(t)
	root := must(os.OpenRoot(dir))
	defer root.Close()
	must(0, root.MkdirAll(workspace+strings.Repeat(strings.Repeat("d", 200)+"/", 22), 0o700))
	skipped := 0
	job := Job{Skipped: func(string, error) { skipped++ }}
	if err := job.Write(t.Context(), io.Discard, In(t.Context(), db), db.Format(), dir); err != nil || skipped != 1 {
		t.Errorf("%v, with %d left out", err, skipped)
	}
}
