package bash

import (
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
)

func TestWithNoPackAndNoFetchingThereIsNoPython(t *testing.T) {
	t.Parallel()
	r := open(t, Options{Python: pythonpack.Options{Dir: t.TempDir(), NoFetch: true}})
	if text := r.Tool().Description; !strings.Contains(text, "There is no Python") || strings.Contains(text, "pandas") {
		t.Error(text)
	}
	r.expect(t, "t", "python3 -V; echo status $?", "python3: Python is not installed", "deerflow runtime install python", "status 127\n")
}
