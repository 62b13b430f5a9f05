//go:build python && unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
)

// withOnlyDeerflow is the environment of a machine that has the pack in that cache folder, and no other program.
func withOnlyDeerflow(cache string) []string {
	return []string{"XDG_CACHE_HOME=" + cache, "PATH=" + filepath.Dir(binary)}
}

func TestADeerFlowPluginRunsUneditedWithPython(t *testing.T) {
	cache, err := os.UserCacheDir()
	must(t, err)
	source, err := filepath.Abs(filepath.Join("testdata", "clippings"))
	must(t, err)
	builder := newDeployment(t)
	builder.env = pipEnv()
	output, err := builder.command("plugin", "build", source, "-o", "clippings").CombinedOutput()
	if expectContains(t, string(output), "built but not checked", "clippings/__init__.py:41: ValueError: set storage_path"); err != nil {
		t.Fatal(err)
	}
	builder.write("page/plugin.json", page("Another"))
	plugins := fmt.Sprintf("plugins: [{use: %q, config: {enabled: true, storage_path: /data/shelf/rows.sqlite}}, {use: %q}]\n",
		builder.path("clippings"), builder.path("page"))

	for store, database := range map[string]string{"bbolt": "", "PostgreSQL": "database: {url: '" + pgtest.URL(t) + "'}\n"} {
		t.Run(store, func(t *testing.T) {
			const keep, all = "POST /api/plugins/acme.clippings/actions/keep", "POST /api/plugins/acme.clippings/actions/all"
			d := newDeployment(t)
			d.env = withOnlyDeerflow(cache)
			d.write("config.yaml", plugins+database)
			ann, bob := d.signUp("ann@example.com"), d.signUp("bob@example.com")
			var s *server
			if database == "" {
				s = serveBeforePythonIsThere(d, cache, ann)
			} else {
				s = d.serve()
			}
			s.expect(200, ann, keep, `{"text":"茶"}`)
			s.expect(422, ann, keep, `{"text":"refused"}`)
			s.expect(502, ann, keep, `{}`)
			s.expect(200, bob, keep, `{"text":"coffee"}`)
			s.kill()

			s = d.serve()
			expectContains(t, s.expect(200, ann, all, "{}"), `["茶"]`)
			expectContains(t, s.expect(200, bob, all, "{}"), `["coffee"]`)
			var listed []struct{ Entry string }
			must(t, json.Unmarshal([]byte(s.expect(200, ann, "GET /api/plugins", "")), &listed))
			expectContains(t, s.expect(200, ann, "GET "+listed[0].Entry, ""), "clippings.v1")
		})
	}
}

// serveBeforePythonIsThere starts with no pack and no pip. The test then plays another process that is installing the pack.
func serveBeforePythonIsThere(d *deployment, cache, token string) *server {
	t := d.t
	d.write("empty/work-1/unpack/file", "")
	d.write("cache/deerflow/file", "")
	folder := d.path("cache/deerflow/python")
	must(t, os.Symlink(d.path("empty"), folder))
	d.env = withOnlyDeerflow(d.path("cache"))
	s := d.serve()
	expectContains(t, s.logged(), "this machine has no pip", "deerflow runtime install python")

	d.write("empty/work-1/unpack/file", "")
	unlock, err := lockedfile.MutexAt(d.path("empty/lock")).Lock()
	must(t, err)
	d.fail("Python, which is being prepared", "reload")
	s.await(`preparing Python for a plugin" progress="Unpacking Python`)
	listed := s.expect(200, token, "GET /api/plugins", "")
	expectContains(t, listed, "Another")
	expectLacks(t, listed, "Clippings")

	must(t, os.Remove(folder))
	must(t, os.Symlink(filepath.Join(cache, "deerflow", "python"), folder))
	unlock()
	s.await(`plugins were reloaded.*loaded="\[clippings page\]`)
	return s
}
