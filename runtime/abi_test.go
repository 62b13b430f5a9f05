package runtime

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

func abiPage(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(guesttest.Root(), "docs", "abi.md"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheABIPagesGuestRuns(t *testing.T) {
	_, source, _ := strings.Cut(abiPage(t), "```wat\n")
	source, _, _ = strings.Cut(source, "```")
	r := open(t, Options{}, Source{Name: "echo", Path: folder(t, map[string][]byte{"plugin.wasm": wat.Module(t, source)})})
	for _, turn := range []struct{ user, input, want string }{
		{"owner", `{"n":1}`, "null"},
		{"other", `{"n":2}`, "null"},
		{"owner", `{"n":3}`, `{"n":1}`},
	} {
		if got := r.must(action("acme.swap", "swap", turn.user, turn.input)); got != turn.want {
			t.Errorf("%+v: got %s", turn, got)
		}
	}
}
