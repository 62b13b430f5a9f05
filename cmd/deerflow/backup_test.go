package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

const (
	keeper     = "keeper@example.com"
	keptThread = "/api/threads/kept"
	notesCall  = "POST /api/plugins/acme.notes/actions/"
)

// newKeeping is a deployment of the notes plugin, with a model that counts the notes.
func newKeeping(t *testing.T, config string) *deployment {
	d := newDeployment(t)
	d.write("script.yaml", "replies:\n- tool_calls: [{name: acme.notes/count_notes}]\n- text: Counted.\n")
	d.write("config.yaml", "models: [{name: demo, use: scripted, script: script.yaml}]\ntitle: {enabled: false}\n"+config+
		"plugins: [{name: notes, use: notes, config: {enabled: true}}]\n")
	must(t, os.CopyFS(d.path("notes"), os.DirFS(guesttest.Bundle(t, "examples/notes"))))
	return d
}

func (s *server) ask(token, text string) string {
	s.t.Helper()
	return s.expect(200, token, "POST "+keptThread+"/runs/wait", `{"input":{"messages":[{"role":"user","content":"`+text+`"}]}}`)
}

// storeOneOfEach gives the token of the user who has it all.
func storeOneOfEach(d *deployment, s *server) (token string) {
	d.succeed("user", "add", keeper, "--admin", "--password-stdin")
	token = d.succeed("token", "create", keeper, "--expires", "never")
	s.expect(200, token, notesCall+"add", `{"text":"buy 牛奶"}`)
	s.expect(200, token, "POST /api/memory/facts", `{"content":"Prefers tea"}`)
	s.expect(200, token, "POST /api/threads", `{"thread_id":"kept","metadata":{"topic":"shopping"}}`)

	var form bytes.Buffer
	parts := multipart.NewWriter(&form)
	part, err := parts.CreateFormFile("files", "清单.csv")
	must(d.t, err)
	_, _ = part.Write([]byte("milk,2\n"))
	must(d.t, parts.Close())
	request, err := http.NewRequest("POST", s.url+keptThread+"/uploads", &form)
	must(d.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {parts.FormDataContentType()}}
	response, err := http.DefaultClient.Do(request)
	must(d.t, err)
	must(d.t, response.Body.Close())

	s.ask(token, "How many notes?")
	return token
}

// expectOneOfEach starts the server, finds what storeOneOfEach left, and goes on with it.
func expectOneOfEach(d *deployment, token string) {
	t := d.t
	t.Helper()
	s := d.serve()
	defer s.stop(syscall.SIGTERM)
	login, err := http.PostForm(s.url+"/api/v1/auth/login/local", url.Values{"username": {keeper}, "password": {"a long password"}})
	must(t, err)
	must(t, login.Body.Close())
	expectContains(t, login.Status, "200")
	for route, want := range map[string][]string{
		"GET /api/v1/auth/me":             {keeper, `"admin"`},
		"GET /api/memory":                 {"Prefers tea"},
		"POST /api/threads/search":        {`"kept"`, "shopping"},
		notesCall + "list":                {"buy 牛奶"},
		"GET " + keptThread + "/runs":     {`"success"`},
		"GET " + keptThread + "/state":    {"How many notes?", "count_notes", `{\"count\":1}`, "Counted."},
		"POST " + keptThread + "/history": {"How many notes?"},
		"GET " + keptThread + "/artifacts/mnt/user-data/uploads/" + url.PathEscape("清单.csv"): {"milk,2\n"},
	} {
		expectContains(t, s.expect(200, token, route, "{}"), want...)
	}
	expectContains(t, s.expect(200, token, notesCall+"add", `{"text":"and bread"}`), `{"count":2}`)
	expectContains(t, s.ask(token, "And now?"), "How many notes?", `{\"count\":2}`)
}

// expectFormat checks the number by which a release decides whether it can restore a backup.
func expectFormat(t *testing.T, name, format string) {
	t.Helper()
	archive, err := zip.OpenReader(name)
	must(t, err)
	defer archive.Close()
	manifest, err := fs.ReadFile(archive, "backup.json")
	must(t, err)
	expectContains(t, string(manifest), `"records_format":`+format+",")
}

func TestABackupMadeWhileServingRestoresWhole(t *testing.T) {
	t.Parallel()
	from, to := newKeeping(t, ""), newKeeping(t, "")
	s := from.serve()
	token := storeOneOfEach(from, s)
	archive := to.path("备份 1.zip")
	from.succeed("backup", archive)
	expectFormat(t, archive, strconv.Itoa(store.Format))
	from.fail("already exists", "backup", archive)
	from.fail("in use by another deerflow process; stop it first", "restore", archive)
	s.expect(200, token, notesCall+"add", `{"text":"after the backup"}`)
	s.stop(syscall.SIGTERM)
	from.succeed("backup", "stopped.zip")
	from.fail("already holds files", "restore", archive)
	from.fail("the configuration has no database.url", "migrate")

	to.succeed("restore", archive)
	expectOneOfEach(to, token)
}

// Each folder in testdata/formats was made by the version that brought in its format,
// and never changes. DEERFLOW_NEW_FORMAT=N makes the folder for a new one.
func TestWhatEveryReleaseStoredStillOpens(t *testing.T) {
	t.Parallel()
	formats := filepath.Join(guesttest.Root(), "testdata", "formats")
	if number := os.Getenv("DEERFLOW_NEW_FORMAT"); number != "" {
		keepFormat(t, filepath.Join(formats, number))
	}
	entries, err := os.ReadDir(formats)
	must(t, err)
	for _, entry := range entries {
		kept := filepath.Join(formats, entry.Name())
		token, err := os.ReadFile(filepath.Join(kept, "token.txt"))
		must(t, err)

		opened := newKeeping(t, "")
		must(t, os.CopyFS(opened.path(".deer-flow"), os.DirFS(filepath.Join(kept, "data"))))
		for _, name := range []string{"first.zip", "second.zip"} { // A backup upgrades nothing.
			opened.succeed("backup", name)
			expectFormat(t, opened.path(name), entry.Name())
		}
		expectOneOfEach(opened, strings.TrimSpace(string(token)))

		restored := newKeeping(t, "")
		restored.succeed("restore", filepath.Join(kept, "backup.zip"))
		expectOneOfEach(restored, strings.TrimSpace(string(token)))
	}
}

func keepFormat(t *testing.T, kept string) {
	must(t, os.MkdirAll(filepath.Dir(kept), 0o755))
	must(t, os.Mkdir(kept, 0o755))
	d := newKeeping(t, "")
	s := d.serve()
	must(t, os.WriteFile(filepath.Join(kept, "token.txt"), []byte(storeOneOfEach(d, s)+"\n"), 0o644))
	s.stop(syscall.SIGTERM)
	d.succeed("backup", filepath.Join(kept, "backup.zip"))
	must(t, os.Remove(d.path(".deer-flow/cache")))
	must(t, os.CopyFS(filepath.Join(kept, "data"), os.DirFS(d.path(".deer-flow"))))
}
