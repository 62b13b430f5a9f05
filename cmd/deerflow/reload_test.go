package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func (d *deployment) contentOf(name string) string {
	d.t.Helper()
	text, err := os.ReadFile(d.path(name))
	must(d.t, err)
	return string(text)
}

// installedZip is the path of the one bundle that install has left.
func (d *deployment) installedZip() string {
	d.t.Helper()
	zips, err := filepath.Glob(d.path("plugins/*"))
	if err != nil || len(zips) != 1 {
		d.t.Fatalf("plugins/ holds %v (%v)", zips, err)
	}
	return filepath.Join("plugins", filepath.Base(zips[0]))
}

// newInstallingDeployment also shares the cache of the commands that load a bundle themselves.
func newInstallingDeployment(t *testing.T) *deployment {
	d := newDeployment(t)
	shareCache(t, d.path("user-cache/deerflow/compiled"))
	return d
}

// withCache runs a command that must succeed, with that cache, and gives all that it printed.
func (d *deployment) withCache(args ...string) string {
	d.t.Helper()
	cmd := d.command(args...)
	cmd.Env = append(cmd.Env, "XDG_CACHE_HOME="+d.path("user-cache"))
	output, err := cmd.CombinedOutput()
	if err != nil {
		d.t.Fatalf("deerflow %s: %v\n%s", args, err, output)
	}
	return string(output)
}

func TestReloadAndSIGHUPChangeThePluginsOfARunningServer(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.write("config.yaml", "observability: {audit_file: audit.log}\n")
	token, s := d.signUp("owner@example.com"), d.serve()
	served := func() string { return s.expect(200, token, "GET /api/plugins", "") }

	d.write("page/plugin.json", page("First"))
	d.succeed("plugin", "install", "page", "--yes")
	expectLacks(t, served(), "First")
	expectContains(t, d.succeed("plugin", "list"), "does not serve it until `deerflow reload`")
	expectContains(t, d.succeed("reload"), "loaded acme.page")
	expectContains(t, served(), `"title":"First"`, `"enabled":true`)
	expectLacks(t, d.succeed("plugin", "list"), "note:")
	expectContains(t, d.contentOf("audit.log"), `"audit":"reload","loaded":["acme.page"]`)

	d.write("page/plugin.json", page("Second"))
	d.succeed("plugin", "install", "page")
	expectContains(t, d.succeed("plugin", "list"), "serves another version")
	d.succeed("reload")
	expectContains(t, served(), "Second")

	// One byte of the installed file changes, where a zip's reader would not notice.
	zip := []byte(d.contentOf(d.installedZip()))
	zip[10]++
	d.write(d.installedZip(), string(zip))
	d.fail("its old version is still serving: the file has changed", "reload")
	expectContains(t, served(), "Second")
	expectContains(t, d.succeed("plugin", "list"), "still serves an old version")

	good := d.contentOf("config.yaml")
	d.write("config.yaml", "plugins: [\n")
	d.fail("nothing has changed: ", "reload")
	d.write("config.yaml", "plugins: [{use: ./gone, required: true}]\n")
	d.fail(`nothing has changed: required plugin "gone"`, "reload")
	expectContains(t, served(), "Second")

	d.write("config.yaml", good)
	d.succeed("plugin", "disable", "acme.page")
	expectContains(t, d.succeed("reload"), "no plugins are loaded now")
	s.stop(syscall.SIGTERM)
	d.write("config.yaml", "")
	s = d.serve()
	d.write("config.yaml", "plugins: [{use: ./page}]\n")
	must(t, s.cmd.Process.Signal(syscall.SIGHUP))
	s.await(`audit=reload loaded=\[page\]`)
	expectContains(t, served(), "Second")
	s.stop(syscall.SIGTERM)
}

func TestARunningServerKeepsDataFromAnotherPublisher(t *testing.T) {
	t.Parallel()
	const actions = "POST /api/plugins/acme.notes/actions/"
	d := newInstallingDeployment(t)
	ours, theirs := guesttest.Bundle(t, "examples/notes"), guesttest.Bundle(t, "examples/notes")
	token, s := d.signUp("owner@example.com"), d.serve()
	d.withCache("plugin", "install", ours, "--yes")
	d.succeed("reload")

	// There is no data as the other is installed, and there is by the time that it loads.
	d.withCache("plugin", "install", theirs, "--yes")
	s.expect(200, token, actions+"add", `{"text":"milk"}`)
	d.fail("holds the data of the plugin from "+ours, "reload")
	d.succeed("plugin", "remove", "acme.notes")
	d.succeed("reload")
	s.expect(404, token, actions+"list", `{}`)

	d.withCache("plugin", "install", theirs, "--yes", "--adopt-data")
	d.succeed("reload")
	expectContains(t, s.expect(200, token, actions+"list", `{}`), "milk")

	d.succeed("plugin", "remove", "acme.notes", "--purge")
	s.expect(404, token, actions+"list", `{}`)
	d.withCache("plugin", "install", ours, "--yes")
	d.succeed("reload")
	expectLacks(t, s.expect(200, token, actions+"list", `{}`), "milk")

	// A record that the operator wrote is taken at its word.
	s.expect(200, token, actions+"add", `{"text":"eggs"}`)
	d.write("config.yaml", "plugins: [{use: '"+theirs+"', config: {enabled: true}}]")
	d.succeed("reload")
	s.await("gets data that a plugin from elsewhere stored")
	expectContains(t, s.expect(200, token, actions+"list", `{}`), "eggs")
}

func TestDataIsNotPurgedUnderAPluginThatStillServes(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	token, s := d.signUp("owner@example.com"), d.serve(guesttest.Bundle(t, "examples/notes"))
	s.expect(200, token, "POST /api/plugins/acme.notes/actions/add", `{"text":"milk"}`)
	d.fail("from its own configuration or command line", "plugin", "remove", "acme.notes", "--purge")
	expectContains(t, s.expect(200, token, "POST /api/plugins/acme.notes/actions/list", `{}`), "milk")
}

func TestInstallFromAURLShowsProgressAndKeepsItsQueryPrivate(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.write("page/plugin.json", page("Page"))
	zip := d.contentOf(d.succeed("plugin", "pack", "page"))
	site := httptest.NewServer(http.FileServer(http.Dir(d.dir)))
	defer site.Close()

	digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(zip)))
	output := d.withCache("plugin", "install", site.URL+"/acme.page.zip?token=hush", "--yes", "--digest", digest)
	expectContains(t, output, "Downloaded", "(100%)")
	expectContains(t, d.contentOf("config.yaml"), site.URL+"/acme.page.zip", "digest: "+digest)
	expectLacks(t, output+d.contentOf("config.yaml"), "hush")
	if d.contentOf(d.installedZip()) != zip {
		t.Error("the installed file is not the one that was published")
	}
}

func TestInstallNamesTheZipInsideAZip(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.write("page/plugin.json", page("Page"))
	wrapped, err := bundle.Files{"acme.page.zip": []byte(d.contentOf(d.succeed("plugin", "pack", "page")))}.Zip()
	must(t, err)
	d.write("artifact.zip", string(wrapped))
	d.fail(`unpack it, and install "acme.page.zip"`, "plugin", "install", "artifact.zip", "--yes")
}
