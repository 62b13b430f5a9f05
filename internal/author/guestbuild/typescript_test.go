package guestbuild

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func TestAScriptImportsOnlyItsOwnPublicFilesAndPackages(t *testing.T) {
	Kit = os.DirFS("../../..")
	top := t.TempDir()
	dir := filepath.Join(top, "my plugin")
	write := func(name, text string) {
		file := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, []byte(text), 0o600) != nil {
			t.Fatal("writing", name)
		}
	}
	for name, text := range map[string]string{
		"../token.json": "{}", "../my plugin 2/a.txt": "", ".env": "", ".git/config": "", "库/文件.ts": "export default Date.now()",
		"gbk.ts": "export default '\xd6\xd0'", "id.txt": "-----BEGIN PRIVATE KEY-----\r\n" + strings.Repeat("A", 64),
		"../node_modules/hoisted/index.js": "export default 1", "node_modules/.pnpm/a/index.js": "export default 1",
		"node_modules/greedy/index.js": `export {default} from "../../.env" with {type: "text"}`,
	} {
		write(name, text)
	}
	if err := os.Symlink("../token.json", filepath.Join(dir, "link.json")); err != nil {
		t.Skip(err)
	}
	build := func(from string) error {
		write(scriptEntry, "import x from "+from+"; export default x")
		return Bundle(t.Context(), dir, dir)
	}
	for from, want := range map[string]string{
		`"../token.json"`:                     "token.json is outside",
		`"./link.json"`:                       "token.json is outside",
		`"../my plugin 2/a.txt"`:              "a.txt is outside",
		`"./.git/config" with {type: "text"}`: "config is hidden",
		`"greedy"`:                            ".env is hidden",
		`"./id.txt"`:                          "id.txt holds a private key",
		`"./gbk"`:                             "plugin.ts:1:15: gbk.ts is not UTF-8",
		`"hoisted"`:                           "<nil>",
		`"./node_modules/.pnpm/a"`:            "<nil>",
	} {
		if err := build(from); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("importing %s gave %v; want %s", from, err, want)
		}
	}

	if err := build(`"./库/文件"`); err != nil {
		t.Fatal(err)
	}
	files, err := bundle.ReadFiles(filepath.Join(dir, bundle.SourceFile))
	if names := string(files["plugin.files"]); err != nil || !strings.Contains(names, "库/文件.ts") {
		t.Errorf("errors would name the files %s (%v)", names, err)
	}
}
