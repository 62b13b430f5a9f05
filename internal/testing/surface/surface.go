// Package surface lets a test hold the product to what it has promised. The files in
// the api folder have a line for each exported name, command, flag and route.
package surface

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// Check fails if a recorded line is not among those offered, or an offered one is not
// recorded. With DEERFLOW_RECORD set it records the new ones. It never drops a line.
func Check(t *testing.T, file string, offered []string) {
	t.Helper()
	path := filepath.Join(guesttest.Root(), "api", file)
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range without(promised, offered) {
		t.Errorf("api/%s promises what is gone or changed: %s", file, line)
	}
	added := without(offered, promised)
	if len(added) == 0 {
		return
	}
	if os.Getenv("DEERFLOW_RECORD") == "" {
		t.Fatalf("these are new; if they are to be kept for good, run `task generate:api`:\n%s", strings.Join(added, "\n"))
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(promised, added...))))
	if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
