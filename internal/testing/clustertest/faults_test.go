//go:build cluster

package clustertest

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deerflow-wasm/deerflow/internal/store"
)

var kills = flag.Int("kills", 5, "how many times to kill the server on each store")

func TestKillsLoseNothingAcknowledged(t *testing.T) {
	onEachStore(t, func(t *testing.T, databaseURL string) {
		d := deploy(t, databaseURL)
		users := d.users(3)
		server := d.gateway()
		load := startWorkload(t, users, server.url)
		for range *kills {
			load.awaitProgress()
			time.Sleep(rand.N(100 * time.Millisecond))
			server.kill()
			server.start()
		}
		load.awaitProgress()
		if load.verify() == 0 {
			t.Error("no kill met a run under way")
		}
	})
}

// expectUnavailable checks the refusal of each kind of write to the store.
func expectUnavailable(user client, thread string) {
	user.t.Helper()
	for what, r := range map[string]reply{
		"a thread":  user.try("POST", "/api/threads", "{}"),
		"a run":     user.try("POST", thread+"/runs/stream", say("refused")),
		"an action": user.try("POST", ledger+"add", `{"id":"refused"}`),
		"readiness": user.try("GET", "/ready", ""),
	} {
		if r.status != 503 || r.header.Get("Retry-After") == "" || !strings.Contains(r.body, "Storage is unavailable") {
			user.t.Errorf("%s: status %d: %.300s", what, r.status, r.body)
		}
	}
	user.expect(200, "GET", "/health", "")
}

// The limit on the size of a process's files stands in for a full disk, which only root could make.
func TestAFullDiskIsA503UntilThereIsRoom(t *testing.T) {
	d := deploy(t, "")
	user := d.users(1)[0]
	server := d.gateway()
	user = user.at(server.url)
	thread, busy := user.thread("t"), user.thread("busy")
	run := startHanging(user, busy)
	var roomy unix.Rlimit
	must(0, unix.Getrlimit(unix.RLIMIT_FSIZE, &roomy))

	must(0, unix.Prlimit(server.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1, Max: roomy.Max}, nil))
	expectUnavailable(user, thread)
	close(d.release)
	run.expectEnd("UnavailableError")
	expectMessages(user, busy, "hang")

	must(0, unix.Prlimit(server.cmd.Process.Pid, unix.RLIMIT_FSIZE, &roomy, nil))
	server.awaitReady()
	eventually(t, "the thread is idle", func() bool { return user.status(busy) == "idle" })
	expectInterruptedThenContinued(user, busy, run.path)
	expectMessages(user, thread)
	user.expect(200, "POST", ledger+"add", `{"id":"kept"}`)
	if b := ask[books](user, "POST", ledger+"audit", "{}"); b.Own != 1 {
		t.Errorf("the ledger has %v", b)
	}
}

// Small writes then still fit into the file's free pages.
func TestADatabaseThatCannotGrowIsNotReady(t *testing.T) {
	d := deploy(t, "")
	user := d.users(1)[0]
	server := d.gateway()
	user = user.at(server.url)
	var roomy unix.Rlimit
	must(0, unix.Getrlimit(unix.RLIMIT_FSIZE, &roomy))
	size := uint64(must(os.Stat(filepath.Join(d.data(), store.FileName))).Size())
	must(0, unix.Prlimit(server.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: roomy.Max}, nil))

	thread := `{"metadata":{"text":"` + strings.Repeat("x", 8000) + `"}}`
	eventually(t, "a write is refused", func() bool { return user.try("POST", "/api/threads", thread).status == 503 })
	for range 3 {
		user.expect(503, "GET", "/ready", "")
	}
	must(0, unix.Prlimit(server.cmd.Process.Pid, unix.RLIMIT_FSIZE, &roomy, nil))
	user.expect(200, "GET", "/ready", "")
}

func TestRemovingAUserEndsTheirRunAndDeletesTheirFiles(t *testing.T) {
	onEachStore(t, func(t *testing.T, databaseURL string) {
		d := deploy(t, databaseURL)
		users := d.users(2)
		url := d.gateway().url
		for i := range users {
			users[i] = users[i].at(url)
			if r := users[i].tryUpload(users[i].thread("t"), "file", "of "+users[i].user); r.status != 200 {
				t.Fatal(r.body)
			}
		}
		run := startHanging(users[0], "/api/threads/t")

		if databaseURL != "" { // as from another machine, where the command is a node of its own
			must(0, os.Remove(filepath.Join(d.data(), "control.json")))
		}
		if out, err := d.command("user", "remove", "user0@example.com").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}

		run.expectEnd("event: end")
		users[0].expect(401, "GET", "/api/threads/t", "")
		users[1].expect(200, "GET", "/api/threads/t/artifacts/mnt/user-data/uploads/file", "")
		if left := must(os.ReadDir(filepath.Join(d.data(), "users"))); len(left) != 1 {
			t.Errorf("the folders of %v are left", left)
		}
	})
}
