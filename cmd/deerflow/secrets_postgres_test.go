//go:build cluster

package main

import (
	"io/fs"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
)

func TestSecretsOnPostgreSQL(t *testing.T) {
	server := pgtest.New(t)
	newVaultRig(t).testSecretsAtRest(func() string { return "database: {url: '" + server.Database(t) + "'}\n" }, func(*deployment) (all []byte) {
		must(t, server.Stop())
		must(t, fs.WalkDir(server.Files(), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(server.Files(), name)
			all = append(all, content...)
			return err
		}))
		must(t, server.Start())
		return all
	})
}

func TestMovingSecretsOnPostgreSQLTakesTheirKeyAlong(t *testing.T) {
	r := newVaultRig(t)
	from, to := r.deploy(""), r.deploy(onPostgres(t))
	s := from.serve()
	r.token = from.signUp(keeper)
	r.paste(s)
	s.kill()
	to.succeed("migrate", "--data-dir", from.path(".deer-flow"), "--to-data-dir", ".deer-flow")
	expectContains(t, r.send(to.serve(), "token"), "accepted: true")
}
