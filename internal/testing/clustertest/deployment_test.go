//go:build cluster

package clustertest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestMain(m *testing.M) {
	if os.Getenv(serveVariable) != "" {
		must(0, serveForBrowser(os.Args[1:]))
		return
	}
	m.Run()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func binary() string { return must(guesttest.Binary()) }

// onEachStore gives test "" for bbolt, and then the address of a new database.
func onEachStore(t *testing.T, test func(t *testing.T, databaseURL string)) {
	t.Run("bbolt", func(t *testing.T) { test(t, "") })
	t.Run("postgres", func(t *testing.T) { test(t, pgtest.URL(t)) })
}

// deployment is a configuration and a data folder, with the ledger plugin and a local model.
type deployment struct {
	t        testing.TB
	dir      string
	database store.Config
	// model may be replaced before a gateway starts.
	model    func(modeltest.Request) modeltest.Reply
	modelURL string
	// release ends the replies to the message "hang".
	release chan struct{}
	// lastRequest is the bytes of the model's latest request.
	lastRequest atomic.Int64
}

const config = `
database: {%s}
models: [{name: default, use: openai, model: m, base_url: %q, api_key: %s}]
plugins: [{name: ledger, use: %q, enabled: true, grant: {shared_storage: true}}]
tools: []
title: {enabled: false}
summarization: {enabled: false}
memory: {enabled: false}
`

func deploy(t testing.TB, databaseURL string) *deployment {
	d := &deployment{t: t, dir: t.TempDir(), database: store.Config{URL: databaseURL}, release: make(chan struct{})}
	respond := func(r modeltest.Request) modeltest.Reply { return d.model(r) }
	provider := &modeltest.Handler{Protocol: modeltest.Chat, Respond: respond, Refused: func(err error) { t.Error(err) }}
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.lastRequest.Store(r.ContentLength)
		provider.ServeHTTP(w, r)
	}))
	t.Cleanup(model.Close)
	d.model, d.modelURL = d.respond, model.URL+"/v1"
	if databaseURL != "" {
		databaseURL = fmt.Sprintf("url: %q", databaseURL)
	}
	text := fmt.Appendf(nil, config, databaseURL, d.modelURL, modeltest.Key, guesttest.Bundle(t, "testdata/guests/ledger"))
	must(0, errors.Join(
		os.WriteFile(filepath.Join(d.dir, "config.yaml"), text, 0o600),
		os.Mkdir(d.data(), 0o700),
		os.Symlink(guesttest.CacheDir(t), filepath.Join(d.data(), "cache"))))
	return d
}

func (d *deployment) data() string { return filepath.Join(d.dir, ".deer-flow") }

// respond is the model. Asked to "add ID" it has the ledger do so, and then says "added ID".
func (d *deployment) respond(r modeltest.Request) modeltest.Reply {
	var added struct{ ID string }
	last := r.Last()
	if last.Role == "tool" && json.Unmarshal([]byte(last.Text), &added) == nil && added.ID != "" {
		return modeltest.Say("added " + added.ID)
	}
	words := strings.Fields(last.Text)
	switch n := len(words); {
	case last.Role == "tool":
		return modeltest.Say("the tool failed: " + last.Text)
	case words[n-1] == "hang":
		return modeltest.Reply{Text: "half an answer", Hold: d.release}
	case n > 1 && words[n-2] == "add":
		for _, tool := range r.Tools {
			if strings.Contains(tool, "add") {
				return modeltest.CallTool(tool, fmt.Sprintf(`{"id":%q}`, words[n-1]))
			}
		}
	}
	return modeltest.Say("ok")
}

// withStore lends the store to use, while no gateway on bbolt is running.
func (d *deployment) withStore(use func(*store.Store)) {
	s := must(store.Connect(d.t.Context(), d.data(), d.database))
	defer s.Close()
	use(s)
}

// users makes accounts with tokens and no passwords, which would take time to hash.
func (d *deployment) users(n int) (all []client) {
	d.withStore(func(s *store.Store) {
		for i := range n {
			all = append(all, d.addUser(s, fmt.Sprint("user", i)))
		}
	})
	return all
}

func (d *deployment) addUser(s *store.Store, id string) client {
	u := record.User{ID: id, Email: id + "@example.com"}
	must(0, s.AddUser(d.t.Context(), u, record.Password{}))
	token, _, err := auth.New(s, auth.Options{Logger: slog.New(slog.DiscardHandler)}).CreateToken(d.t.Context(), 0, u.Email, "")
	return client{t: d.t, user: id, token: must(token, err)}
}

func (d *deployment) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary(), args...)
	cmd.Dir, cmd.SysProcAttr = d.dir, Tied()
	return cmd
}

// gateway is a process of the program, which can be started again at the same address.
type gateway struct {
	deployment   *deployment
	address, url string
	cmd          *exec.Cmd
	log          bytes.Buffer // of its latest life; to be read when that has ended
}

func (d *deployment) gateway() *gateway {
	g := &gateway{deployment: d, address: must(pgtest.FreeAddress())}
	g.url = "http://" + g.address
	d.t.Cleanup(func() {
		g.kill()
		if d.t.Failed() {
			d.t.Logf("the end of the log of %s:\n%s", g.address, g.log.Bytes()[max(0, g.log.Len()-3000):])
		}
	})
	g.start()
	return g
}

func (g *gateway) start() {
	g.log.Reset()
	g.cmd = g.deployment.command("run", "--listen", g.address)
	g.cmd.Stderr = &g.log
	must(0, g.cmd.Start())
	g.awaitReady()
}

func (g *gateway) awaitReady() {
	eventually(g.deployment.t, g.address+" is ready", func() bool { return isReady(g.url) })
}

func isReady(url string) bool {
	response, err := (&http.Client{Timeout: time.Minute}).Get(url + "/ready")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// kill sends SIGKILL.
func (g *gateway) kill() { _, _ = g.cmd.Process.Kill(), g.cmd.Wait() }

// cluster starts three gateways, and gives the URL of an nginx in front of them.
func (d *deployment) cluster() (gateways []*gateway, url string) {
	gateways = []*gateway{d.gateway(), d.gateway(), d.gateway()}
	url, stop, err := Proxy(d.t.TempDir(), []string{gateways[0].address, gateways[1].address, gateways[2].address})
	must(0, err)
	d.t.Cleanup(stop)
	return gateways, url
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) || t.Failed() {
			t.Fatal("gave up waiting until " + what)
		}
	}
}
