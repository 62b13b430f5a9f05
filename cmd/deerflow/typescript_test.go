package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestATypeScriptAuthorNeedsOnlyDeerflow(t *testing.T) {
	t.Parallel()
	a := newAuthor(t)
	a.env = append(a.env, "PATH="+filepath.Dir(binary))
	a.follow("typescript.md")

	shareCache(t, a.path("cache/deerflow/compiled"))
	expectContains(t, a.mcp(".").toolNames(), "find_items")
}

// BenchmarkTypeScriptReload is the time from saving a file under `run --dev` to the first answer of the new code.
func BenchmarkTypeScriptReload(b *testing.B) {
	d := newDeployment(b)
	if output, err := d.command("plugin", "new", "todo", "--lang", "ts").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	source, err := os.ReadFile(d.path("todo/plugin.ts"))
	must(b, err)
	s := d.serve("--dev", "todo")
	token := d.signUp("owner@example.com")
	for i := 0; b.Loop(); i++ {
		mark := fmt.Sprint("version ", i)
		d.write("todo/plugin.ts", strings.Replace(string(source), "({ items: load() })", `"`+mark+`"`, 1))
		s.await("msg=reloaded")
		expectContains(b, s.expect(200, token, "POST /api/plugins/todo/actions/list", "{}"), mark)
	}
}
