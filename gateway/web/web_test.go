package web

import (
	"archive/zip"
	"io/fs"
	"os"
	"regexp"
	"testing"

	"github.com/deerflow-wasm/deerflow/gateway/web/internal/sources"
)

func TestTheBuiltWorkspaceIsAsNewAsItsSources(t *testing.T) {
	files, err := zip.OpenReader("dist/workspace.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	hash, err := sources.Hash(os.DirFS("."))
	if err != nil {
		t.Fatal(err)
	}
	if files.Comment != hash {
		t.Error("dist/workspace.zip was built from other sources; run: task generate:web")
	}
}

// The document names its script and, as modulepreload links, all that this imports. A browser test
// checks that a first load fetches no other.
func TestTheFirstLoadsScriptsAreUnder300KBAsSent(t *testing.T) {
	files, err := zip.OpenReader("dist/workspace.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	page, err := fs.ReadFile(files, "index.html")
	if err != nil {
		t.Fatal(err)
	}
	const gzipWrapping = 18 // The server sends an entry's own deflated bytes.
	var sent uint64
	for _, script := range regexp.MustCompile(`"\./(static/[^"]+\.m?js)"`).FindAllSubmatch(page, -1) {
		info, err := fs.Stat(files, string(script[1]))
		if err != nil {
			t.Fatal(err)
		}
		sent += info.Sys().(*zip.FileHeader).CompressedSize64 + gzipWrapping
	}
	t.Logf("%d bytes", sent)
	if sent == 0 || sent >= 300_000 {
		t.Errorf("the first load's scripts are %d bytes; load what few need with lazily, in src/ui", sent)
	}
}
