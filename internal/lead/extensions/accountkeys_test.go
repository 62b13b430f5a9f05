package extensions

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFileThatIsMissingOrBlankRemovesNoAccounts(t *testing.T) {
	f := &File{path: filepath.Join(t.TempDir(), "extensions_config.json")}
	if _, err := f.AccountKeys(); err == nil {
		t.Error("a missing file is taken to have no servers")
	}
	for text, known := range map[string]bool{"": false, " \n": false, "{}": true} {
		if err := os.WriteFile(f.path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := f.AccountKeys(); (err == nil) != known {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
