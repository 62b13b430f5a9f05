package main

import (
	"encoding/json"
	"fmt"
	"syscall"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// The MCP server here is the binary itself, serving a plugin on its standard input and output.
func TestAnAdministratorGivesTheAgentAnMCPServer(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.write("config.yaml", "models: [{name: demo, use: scripted, script: script.yaml}]")
	d.write("script.yaml", "replies: [{tool_calls: [{name: desk_count_notes}]}, {text: 'It said {{result}}'}]")
	d.succeed("user", "add", "admin@example.com", "--admin", "--password-stdin")
	admin := d.succeed("token", "create", "admin@example.com")
	shareCache(t, d.path("desk/cache"))
	args, err := json.Marshal([]string{"mcp", guesttest.Bundle(t, "examples/notes"), "--data-dir", "desk"})
	must(t, err)
	ask := func(s *server) string {
		return s.expect(200, admin, "POST /api/runs/wait", `{"assistant_id":"lead_agent","input":{"messages":[{"role":"user","content":"Count."}]}}`)
	}

	s := d.serve()
	s.expect(200, admin, "PUT /api/mcp/config", fmt.Sprintf(`{"mcp_servers":{"desk":{"command":"deerflow","args":%s}}}`, args))
	s.await(`(MCP server is up)`) // with no run to prompt it
	expectContains(t, ask(s), `It said {\"count\":0}`)
	s.stop(syscall.SIGTERM)

	// The program holds its data folder, so this one starts only if the last has ended.
	s = d.serve()
	s.read = 0
	s.await(`(MCP server is up)`)
	expectLacks(t, s.logged(), "MCP server is down")
	s.expect(200, admin, "PUT /api/mcp/config", `{"mcp_servers":{}}`)
	expectContains(t, ask(s), "not among this run's tools")
}
