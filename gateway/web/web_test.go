package web

import (
	"archive/zip"
	"os"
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
