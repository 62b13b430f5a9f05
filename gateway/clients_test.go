//go:build clients

package gateway

import (
	"bytes"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// TestOfficialClients runs the suites in testdata/clients against the real program.
// "task test:clients" installs what they need.
func TestOfficialClients(t *testing.T) {
	d := deploy(t, "guardrails: {enabled: true, provider: {use: allowlist, config: {approval_tools: [community.bookmarks/search_bookmarks]}}}")
	reconnected := make(chan struct{}, 1)
	d.model.Respond(func(r modeltest.Request) modeltest.Reply { return answer(r.Last(), reconnected) })
	owner, other := d.token("owner@example.com"), d.token("other@example.com")
	server, _ := d.serve(guesttest.Bundle(t, "examples/notes"), guesttest.Bundle(t, "examples/bookmarks"))
	newClient(t, server).with("X-Api-Key", owner).post(notesActions+"add", `{"text":"A note"}`).is(200)
	network := httptest.NewServer(flakyNetwork(server, reconnected))
	defer network.Close()

	dir := filepath.Join(guesttest.Root(), "testdata", "clients")
	for name, args := range map[string][]string{
		"javascript": {"node", "--test", "--test-timeout=120000", "client.test.mjs"},
		"python":     {filepath.Join(dir, ".venv", "bin", "python"), "-B", "-m", "unittest", "-v", "test_client"},
	} {
		t.Run(name, func(t *testing.T) {
			suite := exec.CommandContext(t.Context(), args[0], args[1:]...)
			suite.Dir = dir
			suite.Env = append(os.Environ(), "DEERFLOW_URL="+network.URL+"/api/langgraph", "DEERFLOW_TOKEN="+owner, "DEERFLOW_OTHER_TOKEN="+other)
			out, err := suite.CombinedOutput()
			t.Logf("%s", out)
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

// answer is the model that the suites talk to.
func answer(last modeltest.Message, reconnected <-chan struct{}) modeltest.Reply {
	switch {
	case last.Role == "tool":
		return modeltest.Say("The tool said " + last.Text)
	case strings.HasSuffix(last.Text, "count"):
		return modeltest.CallTool(bundle.ToolName("acme.notes", "count_notes"), "{}")
	case strings.HasSuffix(last.Text, "search"): // which needs approval
		return modeltest.CallTool(bundle.ToolName("community.bookmarks", "search_bookmarks"), `{"query":"tea"}`)
	case strings.HasSuffix(last.Text, "pause"): // so the run cannot end unless the client comes back
		return modeltest.Reply{Text: "one two three", Hold: reconnected}
	case strings.HasSuffix(last.Text, "hang"):
		return modeltest.Reply{Hold: make(chan struct{})}
	}
	return modeltest.Say("Hello.")
}

// flakyNetwork forwards to server and reports each reconnection. On threads named
// flaky-…, it breaks the connection that started a run, after the first token.
func flakyNetwork(server string, reconnected chan<- struct{}) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(server)))
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.Request.Header.Get("Last-Event-ID") != "" {
			reconnected <- struct{}{}
		} else if strings.Contains(r.Request.URL.Path, "/flaky-") {
			r.Body = &breakingBody{ReadCloser: r.Body}
		}
		return nil
	}
	return proxy
}

type breakingBody struct {
	io.ReadCloser
	sent []byte
}

func (b *breakingBody) Read(p []byte) (int, error) {
	if bytes.Contains(b.sent, []byte("event: messages")) && bytes.HasSuffix(b.sent, []byte("\n\n")) {
		return 0, errors.New("the connection broke")
	}
	n, err := b.ReadCloser.Read(p[:1])
	b.sent = append(b.sent, p[:n]...)
	return n, err
}
