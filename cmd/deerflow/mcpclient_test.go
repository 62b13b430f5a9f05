//go:build npm

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// "task test:mcpserver" installs the clients.
func TestTheTypeScriptMCPClients(t *testing.T) {
	d := newMCPDeployment(t)
	token := d.signUp("owner@example.com")
	server := d.serve("notes", "tools.wasm")
	suite := exec.CommandContext(t.Context(), "node", "--test", "--test-timeout=180000", "client.test.mjs")
	suite.Dir = filepath.Join(guesttest.Root(), "testdata", "mcpclient")
	suite.Env = append(os.Environ(), "DEERFLOW="+binary, "DEERFLOW_DIR="+d.dir, "DEERFLOW_URL="+server.url, "DEERFLOW_TOKEN="+token)
	output, err := suite.CombinedOutput()
	t.Logf("%s", output)
	must(t, err)
}
