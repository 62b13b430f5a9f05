//go:build cluster

package main

import (
	"os"
	"syscall"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
)

func onPostgres(t *testing.T) string { return "database: {url: '" + pgtest.URL(t) + "'}\n" }

func TestDataMovesToPostgreSQLAndBack(t *testing.T) {
	first := newKeeping(t, "")
	s := first.serve()
	token := storeOneOfEach(first, s)
	plain, err := os.ReadFile(first.path("config.yaml"))
	must(t, err)

	// To a new folder, as for a shared volume.
	moved := newKeeping(t, onPostgres(t))
	migrate := []string{"migrate", "--data-dir", first.path(".deer-flow"), "--to-data-dir", ".deer-flow"}
	moved.fail("stop it first", migrate...)
	s.stop(syscall.SIGTERM)
	moved.succeed(migrate...)
	expectOneOfEach(moved, token)
	moved.fail("already holds data", "migrate", "--data-dir", first.path(".deer-flow"))

	// In place.
	first.write("config.yaml", string(plain)+onPostgres(t))
	first.fail("deerflow migrate", "run", "--listen", "127.0.0.1:0")
	first.succeed("migrate")
	first.fail("nothing to migrate", "migrate")
	s = first.serve()
	if left := first.find(keeper); left != nil {
		t.Error("the old database has outlasted a start on the new one")
	}
	first.succeed("backup", "serving.zip")
	s.stop(syscall.SIGTERM)
	expectOneOfEach(first, token)

	for _, config := range []string{"", onPostgres(t)} {
		restored := newKeeping(t, config)
		restored.succeed("restore", first.path("serving.zip"))
		expectOneOfEach(restored, token)
	}
}
