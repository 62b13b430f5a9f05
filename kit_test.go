package deerflow_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
	"github.com/deerflow-wasm/deerflow/internal/author/scaffold"
)

// pdktest imports the host's own packages, so one more import there can leave a new plugin without a file or a module.
func TestANewGoPluginHasAllThatItImports(t *testing.T) {
	dir := t.TempDir()
	if err := scaffold.Write(dir, guestbuild.Languages[0]); err != nil {
		t.Fatal(err)
	}
	for what, env := range map[string][]string{
		"-test":       nil,
		"-test=false": {"GOOS=wasip1", "GOARCH=wasm", "GOMODCACHE=" + t.TempDir()}, // A build needs no download.
	} {
		list := exec.CommandContext(t.Context(), "go", "list", "-deps", what, "-f", "{{with .Error}}{{.}}{{end}}", ".")
		list.Dir, list.Env = dir, append(append(os.Environ(), "GOPROXY=off"), env...)
		if output, err := list.CombinedOutput(); err != nil {
			t.Errorf("go list %s: %v; mend kit.go, or go.mod and go.sum in template/go\n%s", what, err, output)
		}
	}
}
