package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/deerflow-wasm/deerflow/internal/config"
)

func TestAnEditKeepsTheFilesEncodingModeAndLink(t *testing.T) {
	const before, after = "# 插件\nplugins:\n  - use: a # é\n", "# 插件\nplugins:\n  - use: a # é\n    enabled: false\n"
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for name, save := range map[string]func(string) string{
		"Notepad": func(text string) string { return "\ufeff" + crlf(text) },
		"PowerShell": func(text string) string {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(text))
			return text
		},
	} {
		target, link := filepath.Join(t.TempDir(), "real.yaml"), filepath.Join(t.TempDir(), "config.yaml")
		if err := errors.Join(os.WriteFile(target, []byte(save(before)), 0o600), os.Symlink(target, link)); err != nil {
			t.Fatal(err)
		}
		file, err := config.OpenPluginFile(link)
		if err != nil {
			t.Fatal(err)
		}
		err = file.Change(file.Records[0], config.Setting(false, "enabled"))
		got, _ := os.ReadFile(target)
		if info, _ := os.Stat(target); err != nil || string(got) != save(after) || info.Mode() != 0o600 {
			t.Errorf("%s: got %q with mode %s: %v", name, got, info.Mode(), err)
		}
	}
}

func TestAnEditDoesNotUndoAnotherMadeMeanwhile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	first, errFirst := config.OpenPluginFile(path)
	second, errSecond := config.OpenPluginFile(path)
	if err := errors.Join(errFirst, errSecond, first.Add("one")); err != nil {
		t.Fatal(err)
	}
	err := second.Add("two")
	if got, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "run the command again") || string(got) != "plugins:\n  - name: one\n" {
		t.Errorf("the file is %q: %v", got, err)
	}
}
