package threadfiles

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
)

// batch gives uploads from pairs of name and content.
func batch(pairs ...string) iter.Seq2[Upload, error] {
	return func(yield func(Upload, error) bool) {
		for pair := range slices.Chunk(pairs, 2) {
			if !yield(Upload{pair[0], strings.NewReader(pair[1])}, nil) {
				return
			}
		}
	}
}

// uploads gives a thread's uploads as "name=content" words.
func uploads(t *testing.T, thread Thread) string {
	t.Helper()
	files, err := thread.ListUploads()
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, f := range files {
		file, _, err := thread.Open(f.Path)
		if err != nil {
			t.Fatal(err)
		}
		content, _ := io.ReadAll(file)
		file.Close()
		words = append(words, f.Name+"="+string(content))
	}
	return strings.Join(words, " ")
}

func TestUploadsKeepTheirNamesAndNeverReplaceEachOther(t *testing.T) {
	thread := Store{Dir: t.TempDir()}.Of("owner", "t")
	saved, skipped, err := thread.SaveUploads(t.Context(), "id", batch("报告 v1.pdf", "a", "报告 v1.pdf", "b", `C:\docs\x.txt`, "c", "../../y", "", "..", "d", "a\nb", "e", strings.Repeat("n", 300), "f"), Limits{})
	if err != nil || len(saved) != 4 || saved[1].Path != "/mnt/user-data/uploads/报告 v1_1.pdf" || len(skipped) != 3 {
		t.Fatal(saved, skipped, err)
	}
	if err := thread.DeleteUpload("x.txt"); err != nil {
		t.Fatal(err)
	}
	if got, want := uploads(t, thread), "y= 报告 v1.pdf=a 报告 v1_1.pdf=b"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestConcurrentUploadsOfOneNameAllSurvive(t *testing.T) {
	thread := Store{Dir: t.TempDir()}.Of("owner", "t")
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if _, _, err := thread.SaveUploads(t.Context(), "id", batch("same", strconv.Itoa(i)), Limits{}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for i := range 8 {
		if got := uploads(t, thread); !strings.Contains(got, "="+strconv.Itoa(i)) {
			t.Errorf("upload %d is not in %s", i, got)
		}
	}
}

func TestARefusedBatchLeavesNothing(t *testing.T) {
	thread := Store{Dir: t.TempDir()}.Of("owner", "t")
	limits := Limits{MaxFiles: 3, MaxFileSize: 4, MaxTotalSize: 6}
	for want, files := range map[string]iter.Seq2[Upload, error]{
		"more than 3 files":        batch("a", "", "b", "", "c", "", "d", ""),
		"b is over the limit of 4": batch("a", "1", "b", "12345"),
		"together are over":        batch("a", "1234", "b", "123"),
		"unexpected EOF": func(yield func(Upload, error) bool) {
			yield(Upload{"a", iotest.ErrReader(io.ErrUnexpectedEOF)}, nil)
		},
	} {
		_, _, err := thread.SaveUploads(t.Context(), "id", files, limits)
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrTooLarge) == errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("got %v, want %s", err, want)
		}
		if left, _ := os.ReadDir(thread.dir); len(left) != 1 || uploads(t, thread) != "" {
			t.Errorf("%s: left %v and %s", want, left, uploads(t, thread))
		}
	}
	if _, _, err := thread.SaveUploads(t.Context(), "id", batch("a", "1234", "b", "12", "c", ""), limits); err != nil {
		t.Errorf("a batch at every limit: %v", err)
	}
}

func TestAPlantedSymlinkLeadsNowhere(t *testing.T) {
	outside := t.TempDir()
	marker := filepath.Join(outside, "marker")
	thread := Store{Dir: t.TempDir()}.Of("owner", "t")
	if err := errors.Join(os.WriteFile(marker, []byte("untouched"), 0o600), thread.Create(),
		os.Symlink(marker, filepath.Join(thread.HostDir(), "uploads", "link")), os.Symlink(outside, filepath.Join(thread.HostDir(), "outputs", "out"))); err != nil {
		t.Fatal(err)
	}
	if _, _, err := thread.SaveUploads(t.Context(), "id", batch("link", "new"), Limits{}); err != nil || uploads(t, thread) != "link_1=new" {
		t.Errorf("got %s, %v", uploads(t, thread), err)
	}
	for _, name := range []string{Uploads + "/link", Outputs + "/out/marker"} {
		if _, _, err := thread.Open(name); !errors.Is(err, ErrPath) {
			t.Errorf("opening %s: %v", name, err)
		}
		if thread.WriteFile(t.Context(), name, nil) == nil {
			t.Errorf("%s was written", name)
		}
	}

	folder := filepath.Join(thread.HostDir(), "uploads")
	if err := errors.Join(os.RemoveAll(folder), os.Symlink(outside, folder)); err != nil {
		t.Fatal(err)
	}
	if _, _, err := thread.SaveUploads(t.Context(), "id", batch("new", "x"), Limits{}); err == nil || thread.DeleteUpload("marker") == nil {
		t.Error("a symlink in place of the uploads folder was followed")
	}
	if err := thread.Remove(); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(marker)
	if left, _ := os.ReadDir(outside); string(content) != "untouched" || len(left) != 1 {
		t.Errorf("outside there is %v, and the marker says %q", left, content)
	}
}

func TestErrorsAreTypedAndNameNoHostPath(t *testing.T) {
	dataDir := t.TempDir()
	thread := Store{Dir: dataDir}.Of("owner", "t")
	check := func(err, want error) {
		t.Helper()
		if err == nil || want != nil && !errors.Is(err, want) || strings.Contains(err.Error(), dataDir) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	open := func(name string) error {
		_, _, err := thread.Open(name)
		return err
	}
	for range 2 { // before and after the thread has folders
		check(open("mnt/user-data/outputs/none"), fs.ErrNotExist)
		check(thread.DeleteUpload("none"), fs.ErrNotExist)
		check(thread.DeleteUpload("../outputs"), ErrPath)
		if err := thread.WriteFile(t.Context(), Outputs+"/file", nil); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"", Mount, Outputs, Mount + "/../x", Mount + "-other/x", "/etc/hosts", Outputs + `/..\x`, Outputs + "/a\x00"} {
		check(open(name), ErrPath)
	}
	check(Store{Dir: filepath.Join(thread.HostDir(), "outputs", "file")}.Of("owner", "t").Create(), nil)
}

func TestEveryIDHasAFolderOfItsOwnInsideTheDataFolder(t *testing.T) {
	seen := map[string]bool{}
	for _, id := range []string{"owner", "Owner", "", ".", "..", "../owner", "a/b", "nul", "admin@example.com", folderName("Owner")} {
		name := strings.ToLower(folderName(id))
		if seen[name] || !filepath.IsLocal(name) || strings.ContainsAny(name, "./") || name == "nul" {
			t.Errorf("%q has the folder %q", id, name)
		}
		seen[name] = true
	}
}

func TestDroppingABatchInterruptsOnlyThatOne(t *testing.T) {
	thread := Store{Dir: t.TempDir()}.Of("owner", "t")
	for dropped, want := range map[string]error{"mine": ErrDropped, "another": nil} {
		files := func(yield func(Upload, error) bool) {
			yield(Upload{dropped, strings.NewReader("x")}, nil)
			thread.DropIncoming(dropped)
		}
		if _, _, err := thread.SaveUploads(t.Context(), "mine", files, Limits{}); !errors.Is(err, want) {
			t.Errorf("with %s dropped: %v", dropped, err)
		}
	}
	if got := uploads(t, thread); got != "another=x" {
		t.Errorf("the uploads are %s", got)
	}
}
