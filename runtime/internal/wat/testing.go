package wat

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// Module assembles source, or fails the test.
func Module(t interface{ Fatal(...any) }, source string) []byte {
	module, err := Assemble(source)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

// Guest assembles testdata/guests/NAME.wat.
func Guest(t testing.TB, name string) []byte {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(guesttest.Root(), "testdata", "guests", name+".wat"))
	if err != nil {
		t.Fatal(err)
	}
	return Module(t, string(source))
}
