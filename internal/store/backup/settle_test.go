package backup

import (
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// interrupting calls then once it has been written a megabyte.
type interrupting struct {
	bytes.Buffer
	then func()
}

func (w *interrupting) Write(p []byte) (int, error) {
	if w.then != nil && w.Len() > 1<<20 {
		w.then()
		w.then = nil
	}
	return w.Buffer.Write(p)
}

func TestAFileThatChangesAsItIsReadIsRestoredWhole(t *testing.T) {
	db, dir := deployment(t)
	path := filepath.Join(dir, workspace, "large")
	rewrite := func() {
		content := make([]byte, 2<<20)
		must(rand.Read(content))
		must(0, os.WriteFile(path, content, 0o600))
	}
	rewrite()
	must(0, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	archive, restored := &interrupting{then: rewrite}, t.TempDir()
	must(0, new(Job).Write(t.Context(), archive, In(t.Context(), db), db.Format(), dir))
	must(0, restore(t, archive.Bytes(), restored))
	if archive.then != nil || !bytes.Equal(must(os.ReadFile(path)), must(os.ReadFile(filepath.Join(restored, workspace, "large")))) {
		t.Error("the file was not rewritten, or its copy differs")
	}
}

func TestAFileThatIsBeingWrittenIsWaitedForOrNamed(t *testing.T) {
	for lines, wantNamed := range map[int][]string{20: nil, 200: {workspace + "log"}} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, workspace, "log")
			must(0, os.MkdirAll(filepath.Dir(path), 0o700))
			done := make(chan struct{})
			go func() {
				defer close(done)
				for i := range lines {
					must(0, os.WriteFile(path, bytes.Repeat([]byte("\n"), i+1), 0o600))
					must(0, os.Chtimes(path, time.Time{}, time.Now())) // by the test's clock
					time.Sleep(307 * time.Millisecond)
				}
			}()
			synctest.Wait()

			var named []string
			var copied []byte
			job := Job{Unsettled: func(name string) { named = append(named, name) }}
			must(0, job.inFolder(t.Context(), dir)(func(f file) (err error) {
				copied, err = io.ReadAll(f.content)
				return err
			}))
			<-done
			if !slices.Equal(named, wantNamed) || (len(copied) == lines) != (wantNamed == nil) {
				t.Errorf("%d of %d lines were copied, with a warning of %q", len(copied), lines, named)
			}
		})
	}
}
