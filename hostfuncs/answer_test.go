package hostfuncs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/identity"
)

func TestARefusalIsShortText(t *testing.T) {
	s := newTestHost(t, Config{}).as("ann")
	must(t, s, "refuse", " \xff"+strings.Repeat("茶", 1<<20))
	if text := s.Refusal(); !utf8.ValidString(text) || !strings.HasPrefix(text, "茶") || utf8.RuneCountInString(text) != maxRefusal {
		t.Errorf("the refusal has %d bytes, from %.10q", len(text), text)
	}
}

func TestOnlyAToolsOwnOutputsArePresented(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "outputs", "folder"), 0o700); err != nil {
		t.Fatal(err)
	}
	for i := range maxPresented + 1 {
		if err := os.WriteFile(filepath.Join(dir, "outputs", fmt.Sprint(i)), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	begin := func(granted FileAccess, kind string) *Session {
		h := newTestHost(t, Config{Permissions: Permissions{Files: FilesWrite}, Grant: Grant{Files: granted}})
		s := h.Begin(Call{Kind: kind, Principal: identity.Principal{UserID: "ann"}, Folders: Folders{UserData: dir}})
		t.Cleanup(s.Close)
		return s
	}
	refused := func(s *Session, name string, status byte, text string) {
		t.Helper()
		_, err := ask(t.Context(), s, "present", outputsPath+name)
		wantError(t, err, status, text)
	}
	refused(begin(FilesRead, "tool"), "0", statusDenied, "has not granted")
	refused(begin(FilesWrite, "hook"), "0", statusInvalid, "only a tool")
	s := begin(FilesWrite, "tool")
	refused(s, "../uploads/0", statusInvalid, "only a file under")
	refused(s, "folder", statusNotFound, "no file")
	for i := range 2 * maxPresented {
		must(t, s, "present", fmt.Sprint(outputsPath, "./", i/2))
	}
	refused(s, fmt.Sprint(maxPresented), statusLimit, "over the limit")
	if presented := s.Presented(); len(presented) != maxPresented || presented[1] != outputsPath+"1" {
		t.Errorf("presented %v", presented)
	}
}
