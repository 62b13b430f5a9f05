//go:build bubblewrap

package bash

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// TestWasmAgreesWithGNU runs each paragraph of testdata/lines under wasm and under
// the machine's bash, which bubblewrap gives the same paths. The output, the errors,
// the exit status and the files left behind must be the same, byte for byte.
func TestWasmAgreesWithGNU(t *testing.T) {
	ours, gnu := open(t, Options{}), open(t, Options{Provider: Bubblewrap})
	for _, program := range []string{"bash", "ls", "awk", "sed", "grep", "find", "diff", "tar", "gzip", "patch", "bc"} {
		gnu.expect(t, "versions", program+" --version", "Free Software Foundation")
	}
	gnu.expect(t, "versions", "jq --version; column --version", "jq-1.", "util-linux")
	start, err := txtar.ParseFile("testdata/files.txtar")
	lists, _ := filepath.Glob("testdata/lines/*.txt")
	if err != nil || t.Failed() {
		t.Fatal("this test needs GNU's tools, with gawk as awk, and the programs that tasks/shell.yml names", err)
	}
	total := 0
	for _, list := range lists {
		text, err := os.ReadFile(list)
		if err != nil {
			t.Fatal(err)
		}
		for command := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
			total++
			thread := fmt.Sprint("t", total)
			t.Run(filepath.Base(list), func(t *testing.T) {
				want, wantFiles := gnu.outcome(t, thread, start, command)
				got, gotFiles := ours.outcome(t, thread, start, command)
				if got != want {
					t.Errorf("%s\nwasm: %q\nGNU:  %q", command, got, want)
				}
				for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(gotFiles)), maps.Keys(wantFiles))))) {
					if gotFiles[name] != wantFiles[name] {
						t.Errorf("%s\n%s under wasm: %q\nunder GNU: %q", command, name, gotFiles[name], wantFiles[name])
					}
				}
			})
		}
	}
	t.Logf("compared %d command lines", total)
	if total < 150 {
		t.Error("want at least 150")
	}
}

// The answers that TestCurl expects of our curl are those of curl itself.
func TestHostCurlGivesTheSameAnswers(t *testing.T) {
	_, _, env, _ := curlSites(t)
	testCurlLines(t, open(t, Options{Provider: Host, Env: env}))
}

// outcome gives the tool's answer, and what is in the thread's folder afterwards.
func (r rig) outcome(t *testing.T, thread string, start *txtar.Archive, command string) (answer string, files map[string]string) {
	for _, file := range start.Files {
		write(t, filepath.Join(r.folder(thread), file.Name), string(file.Data))
	}
	// These are the modes that wasm shows for a file until it is changed.
	if err := filepath.WalkDir(r.folder(thread), func(name string, entry fs.DirEntry, err error) error {
		return cmp.Or(err, os.Chmod(name, map[bool]fs.FileMode{true: 0o755, false: 0o644}[entry.IsDir()]))
	}); err != nil {
		t.Fatal(err)
	}
	result := r.run(t, thread, command)
	if result.IsError {
		t.Errorf("%s\nwas stopped: %s", command, result.Text)
	}
	files = map[string]string{}
	folder := os.DirFS(r.folder(thread))
	if err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == tmpFolder || path.Base(name) == ".deerflow-modes" { // which are wasm's own
			return err
		} else if entry.IsDir() {
			files[name] = "a folder"
			return nil
		}
		content, err := fs.ReadFile(folder, name)
		files[name] = "a file: " + string(content)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return result.Text, files
}
