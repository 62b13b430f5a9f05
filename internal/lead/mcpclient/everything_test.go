//go:build everything

package mcpclient

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/schema"
)

// reference starts @modelcontextprotocol/server-everything on a port of loopback, or on any for 0.
func reference(t *testing.T, script, transport string, port int) (bound int, stop func()) {
	cmd := exec.Command("node", "--import", "./testdata/everything/loopback.mjs", script, transport)
	cmd.Env = []string{fmt.Sprint("PORT=", port)}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	t.Cleanup(stop)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var at struct {
			Address string
			Port    int
		}
		if json.Unmarshal(lines.Bytes(), &at) == nil && at.Address == "127.0.0.1" {
			go func() { _, _ = io.Copy(io.Discard, out) }()
			return at.Port, stop
		}
	}
	t.Fatal("the server did not listen on loopback")
	return 0, nil
}

// TestTheReferenceServer needs what "task test:mcp" installs. It never calls
// gzip-file-as-resource, which fetches a URL.
func TestTheReferenceServer(t *testing.T) {
	script, err := filepath.Abs("testdata/everything/node_modules/@modelcontextprotocol/server-everything/dist/index.js")
	if _, statErr := os.Stat(script); err != nil || statErr != nil {
		t.Fatal(err, statErr)
	}
	t.Run("stdio", func(t *testing.T) {
		s := newSite(t, object{"ref": object{"command": "node", "args": []string{script, "stdio"}, "env": object{"KEY": "$TOKEN"}}})
		useEverything(s)
		s.contains(s.call("ref_get-env", `{}`), `"KEY": "open-sesame"`)
		s.ok(s.server("ref").link().session.process.cmd.Process.Kill())
		s.until("it is back", func() bool { return s.call("ref_echo", `{"message":"again"}`) == "Echo: again" })
	})
	for kind, served := range map[string]struct{ transport, path string }{"http": {"streamableHttp", "/mcp"}, "sse": {"sse", "/sse"}} {
		t.Run(kind, func(t *testing.T) {
			port, stop := reference(t, script, served.transport, 0)
			s := newSite(t, object{"ref": object{"type": kind, "url": fmt.Sprint("http://127.0.0.1:", port, served.path)}})
			useEverything(s)
			stop()
			s.until("its tools are withdrawn", func() bool { return !s.has("ref_echo") })
			reference(t, script, served.transport, port)
			s.until("it is back", func() bool { return s.has("ref_echo") })
			s.contains(s.call("ref_echo", `{"message":"again"}`), "Echo: again")
		})
	}
}

func useEverything(s *site) {
	tools := s.tools()
	if len(tools) < 12 {
		s.Fatalf("it has %d tools; the log:\n%s", len(tools), s.logged())
	}
	for _, tool := range tools {
		if faults := schema.Unportable(tool.Schema); faults != nil || tool.Description == "" || !tool.Deferred {
			s.Errorf("%s: %v, %+v", tool.Name, faults, tool)
		}
	}
	s.contains(s.call("ref_echo", `{"message":"你好\n\"tea\""}`), "Echo: 你好\n\"tea\"")
	s.contains(s.call("ref_get-sum", `{"a":2,"b":40.5}`), "42.5")
	s.contains(s.call("ref_get-sum", `{"a":"two"}`), "Error", "validation")
	s.contains(s.saved(s.call("ref_get-tiny-image", `{}`)), "\x89PNG")
	s.contains(s.call("ref_get-structured-content", `{"location":"Chicago"}`), `"temperature"`)
	s.contains(s.call("ref_get-annotated-message", `{"messageType":"success","includeImage":true}`), "success", "image/png")
	s.contains(s.call("ref_get-resource-links", `{"count":2}`), "[Resource demo://")
	s.contains(s.call("ref_get-resource-reference", `{"resourceType":"Text","resourceId":1}`), "plaintext resource")
	s.contains(s.saved(s.call("ref_get-resource-reference", `{"resourceType":"Blob","resourceId":2}`)), "Resource 2")
	s.contains(s.call("ref_trigger-long-running-operation", `{"duration":0.2,"steps":2}`), "completed")

	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() { s.contains(s.call("ref_echo", fmt.Sprintf(`{"message":"<%d>"}`, i)), fmt.Sprintf("<%d>", i)) })
	}
	callers.Wait()
	if log := s.logged(); strings.Contains(log, "level=WARN") {
		s.Errorf("the log has a warning:\n%s", log)
	}
}
