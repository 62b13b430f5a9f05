package main

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

const countNotes = "ext_acme_notes_count_notes_d8aad91f72da"

// traces is an OTLP/HTTP collector.
type traces struct {
	mu             sync.Mutex
	raw            []byte
	names, parents map[string]string // by span ID
}

func (c *traces) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var export collector.ExportTraceServiceRequest
	body, _ := io.ReadAll(r.Body)
	if r.URL.Path != "/v1/traces" || r.Header.Get("Content-Type") != "application/x-protobuf" || r.Header.Get("X-Team") != "ours" || proto.Unmarshal(body, &export) != nil {
		http.Error(w, "not an export", http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raw = append(c.raw, body...)
	for _, resource := range export.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, span := range scope.Spans {
				c.names[string(span.SpanId)], c.parents[string(span.SpanId)] = span.Name, string(span.ParentSpanId)
			}
		}
	}
}

// paths has a line for each span, with those above it.
func (c *traces) paths() (all string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, path := range c.names {
		for id = c.parents[id]; id != ""; id = c.parents[id] {
			path = c.names[id] + " > " + path
		}
		all += path + "\n"
	}
	return all
}

func TestARunShowsInLogsMetricsAndTracesWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	const words = "what-the-user-wrote"
	model := modeltest.New(t, modeltest.Chat, modeltest.CallTool(countNotes, "{}"), modeltest.Say("None."))
	spans := &traces{names: map[string]string{}, parents: map[string]string{}}
	otlp := httptest.NewServer(spans)
	defer otlp.Close()
	d := newDeployment(t)
	d.write("config.yaml", "memory: {enabled: false}\ntitle: {enabled: false}\nlog_level: debug\nmodels: ["+model.YAML("default")+"]\n"+
		"observability:\n  log_format: json\n  audit_file: audit.jsonl\n  metrics_listen: 127.0.0.1:0\n"+
		"  traces: {endpoint: '"+otlp.URL+"', headers: {X-Team: ours}}\n")
	s := d.serve(guesttest.Bundle(t, "examples/notes"))
	token := d.signUp("owner@example.com")
	s.expect(200, token, "POST /api/runs/wait", `{"input":{"messages":[{"role":"user","content":"`+words+`"}]}}`)
	s.expect(422, token, notesCall+"add", `{"text":" "}`)
	s.expect(403, token, "GET /metrics", "")
	s.expect(401, "", "GET /metrics", "")

	s.read = 0
	scraped := &server{t: t, url: "http://" + s.await(`serving metrics.*"listen":"([^"]+)"`)}
	metrics := scraped.expect(200, "", "GET /metrics", "")
	expectContains(t, metrics,
		`deerflow_plugin_calls_total{kind="tool",name="count_notes",outcome="ok",plugin="acme.notes"} 1`,
		`deerflow_plugin_calls_total{kind="action",name="add",outcome="invalid_input",plugin="acme.notes"} 1`,
		`deerflow_plugin_call_duration_seconds_count{kind="action",name="add",plugin="acme.notes"} 1`,
		`deerflow_plugin_instances{plugin="acme.notes",state="running"} 0`,
		`deerflow_plugin_memory_bytes{plugin="acme.notes"}`,
		`deerflow_model_requests_total{model="default",outcome="ok"} 2`,
		`deerflow_model_tokens_total{direction="output",model="default"}`)
	s.stop(syscall.SIGTERM)

	const run = "POST /api/runs/wait > agent.run > "
	expectContains(t, spans.paths(), run+"model.request\n", run+"agent.tool > plugin.call > deerflow_storage_get\n")

	audit, err := os.ReadFile(d.path("audit.jsonl"))
	must(t, err)
	var events []string
	for line := range strings.Lines(string(audit)) {
		var record struct {
			Audit, Email string
			RequestID    string `json:"request_id"`
		}
		must(t, json.Unmarshal([]byte(line), &record))
		events = append(events, record.Audit+" "+record.Email)
		if record.Audit == "denial" {
			expectContains(t, s.logged(), `"request_id":"`+record.RequestID+`"`)
		}
	}
	expectContains(t, strings.Join(events, ", "), "user_added owner@example.com, token_created owner@example.com, denial owner@example.com")
	for _, secret := range []string{token, "a long password", modeltest.Key, words} {
		expectLacks(t, s.logged()+string(audit)+metrics+string(spans.raw), secret)
	}
}

func TestStoppingLetsRunsFinishForAWhile(t *testing.T) {
	t.Parallel()
	const hello = `{"input":{"messages":[{"role":"user","content":"Hello"}]},"if_not_exists":"create"}`
	for patience, want := range map[string]string{"3m": "success", "50ms": "interrupted"} {
		hold := make(chan struct{})
		model := modeltest.New(t, modeltest.Chat, modeltest.Reply{Text: "Hello.", Hold: hold})
		d := newDeployment(t)
		d.write("config.yaml", "memory: {enabled: false}\ntitle: {enabled: false}\nmodels: ["+model.YAML("default")+"]\nserver: {drain_timeout: "+patience+"}\n")
		token := d.signUp("owner@example.com")
		s := d.serve()
		s.expect(200, "", "GET /ready", "")
		s.expect(200, token, "POST /api/threads/first/runs", hello)
		must(t, s.cmd.Process.Signal(syscall.SIGTERM))
		if want == "success" {
			for ready := true; ready; time.Sleep(10 * time.Millisecond) {
				response, err := http.Get(s.url + "/ready")
				must(t, err)
				must(t, response.Body.Close())
				ready = response.StatusCode == http.StatusOK
			}
			s.expect(503, token, "POST /api/threads/second/runs", hello)
			s.expect(200, token, "GET /api/threads/first", "")
			close(hold)
		}
		<-s.exited
		expectContains(t, d.serve().expect(200, token, "GET /api/threads/first/runs", ""), `"status":"`+want+`"`)
	}
}

func TestTLSIsServedFromTheConfiguredFiles(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	defer lender.Close()
	pair := lender.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	must(t, err)
	d := newDeployment(t)
	d.write("config.yaml", "server: {tls: {cert_file: cert.pem, key_file: key.pem}}\n")
	d.fail("server.tls", "run", "--listen", "127.0.0.1:0")
	d.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
	d.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	response, err := lender.Client().Post(d.serve().url+"/api/v1/auth/logout", "", nil)
	must(t, err)
	must(t, response.Body.Close())
	expectContains(t, response.Request.URL.Scheme+" "+response.Header.Get("Set-Cookie"), "https ", "; Secure")
}
