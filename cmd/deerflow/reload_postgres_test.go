//go:build ship && unix

package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

func TestShipEveryGatewayReloadsItsOwnPlugins(t *testing.T) {
	const actions = "POST /api/plugins/acme.notes/actions/"
	d := newInstallingDeployment(t)
	database := "database: {url: '" + pgtest.URL(t) + "'}\n"
	d.write("config.yaml", database)
	d.write("second.yaml", database)
	token := d.signUp("owner@example.com")
	first, second := d.serve(), d.serve("--config", "second.yaml")

	d.withCache("plugin", "install", guesttest.Bundle(t, "examples/notes"), "--yes")
	d.succeed("reload")
	first.expect(200, token, actions+"add", `{"text":"milk"}`)
	second.expect(404, token, actions+"list", `{}`)

	d.write("second.yaml", d.contentOf("config.yaml"))
	if output := d.succeed("reload"); strings.Count(output, ": loaded acme.notes") != 2 {
		t.Errorf("reload printed:\n%s", output)
	}
	expectContains(t, second.expect(200, token, actions+"list", `{}`), "milk")

	d.fail(`still has "acme.notes"`, "plugin", "remove", "acme.notes", "--purge")
	expectContains(t, second.expect(200, token, actions+"list", `{}`), "milk")

	// The last to start takes control.json with it, and the other is reached through the database.
	second.stop(syscall.SIGTERM)
	d.succeed("plugin", "remove", "acme.notes", "--purge")
	d.withCache("plugin", "install", guesttest.Bundle(t, "examples/notes"), "--yes")
	d.succeed("reload")
	expectLacks(t, first.expect(200, token, actions+"list", `{}`), "milk")
	first.stop(syscall.SIGTERM)
	d.fail("no server is running", "reload")
}
