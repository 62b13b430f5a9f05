package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

func TestDevServesBothExamplesFromTheirSource(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	examples := filepath.Join(guesttest.Root(), "examples")
	s := d.serve("--dev", filepath.Join(examples, "notes"), filepath.Join(examples, "bookmarks"))
	token := d.signUp("owner@example.com")

	var plugins []struct{ Namespace, Transport, Entry string }
	must(t, json.Unmarshal([]byte(s.expect(200, token, "GET /api/plugins", "")), &plugins))
	var served []string
	for _, p := range plugins {
		served = append(served, p.Namespace, p.Transport)
		expectContains(t, s.expect(200, token, "GET "+p.Entry, ""), "export default")
	}
	expectContains(t, fmt.Sprint(served), "[acme.notes inline-v1 community.bookmarks assets-v1]")
	expectContains(t, s.expect(200, token, "POST /api/plugins/acme.notes/actions/add", `{"text":"milk"}`), `{"count":1}`)
	expectContains(t, s.expect(200, token, "POST /api/plugins/community.bookmarks/actions/search", `{"query":""}`), `"total":0`)
	s.stop(os.Interrupt)
}

const greeter = `package main

import "github.com/deerflow-wasm/deerflow/pdk"

func greet(c *pdk.Call, _ struct{}) (string, error) {
	return "hello", c.SharedStorage().Put("greeted", true)
}

func init() {
	pdk.Register(pdk.Plugin{
		Namespace: "acme.greeter", Title: "Greeter", Permissions: pdk.Permissions{SharedStorage: true},
		Handlers: []pdk.Handler{pdk.Action("greet", greet)},
	})
}

func main() {}
`

func TestDevGrantsRebuildsAndOutlastsABrokenBuild(t *testing.T) {
	t.Parallel()
	const greet = "POST /api/plugins/acme.greeter/actions/greet"
	const module = "github.com/deerflow-wasm/deerflow"
	d := newDeployment(t)
	d.write("greeter/go.mod", fmt.Sprintf("module greeter\ngo 1.26.0\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, guesttest.Root()))
	broken := strings.Replace(greeter, `"hello"`, "hullo", 1)
	d.write("greeter/main.go", broken)
	s := d.serve("--dev", "greeter")
	token := d.signUp("owner@example.com")
	expectContains(t, s.logged(), "build failed", "undefined: hullo")
	s.expect(404, token, greet, "{}")

	d.write("greeter/main.go", greeter)
	s.await(`granted by --dev" plugin=acme.greeter grant=shared_storage`)
	s.await("msg=reloaded")
	expectContains(t, s.expect(200, token, greet, "{}"), "hello")

	d.write("greeter/main.go", broken)
	s.await("undefined: hullo")
	expectContains(t, s.expect(200, token, greet, "{}"), "hello")

	d.write("greeter/main.go", strings.Replace(greeter, "hello", "welcome", 1))
	s.await("msg=reloaded")
	expectContains(t, s.expect(200, token, greet, "{}"), "welcome")

	if entries, _ := os.ReadDir(d.path("greeter")); len(entries) != 2 {
		t.Errorf("the source folder now holds %v", entries)
	}
}

func TestDevReloadsABundleAndOutlastsABrokenOne(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.write("plugin.json", page("First"))
	s := d.serve("--dev", ".") // with the data folder inside
	token := d.signUp("owner@example.com")

	d.write("plugin.json", page(""))
	s.await("Settings require a title")
	expectContains(t, s.expect(200, token, "GET /api/plugins", ""), "First")

	d.write("plugin.json", page("Second"))
	s.await("msg=reloaded")
	expectContains(t, s.expect(200, token, "GET /api/plugins", ""), "Second")
}
