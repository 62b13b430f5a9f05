//go:build cluster

package clustertest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// runsPerThread keeps a long test's threads from growing without end.
const runsPerThread = 20

// workload has each user write in every way at once, and remembers what was acknowledged.
type workload struct {
	t     *testing.T
	users []client
	// excused are the statuses that the faults may cause. A broken connection always is.
	excused []int
	workers []*worker
	stop    func()
}

// A worker makes one kind of write for one user, each with a new ID.
type worker struct {
	client
	acknowledged []string
	count        atomic.Int64 // of acknowledged
	// write reports whether it was acknowledged, and kept whether that is still there.
	write func(w *worker, id string) (reply, bool)
	kept  func(w *worker) (has func(id string) bool)
}

func startWorkload(t *testing.T, users []client, url string, excused ...int) *workload {
	load := &workload{t: t, excused: append(excused, 0)}
	var stopping atomic.Bool
	var running sync.WaitGroup
	load.stop = func() {
		stopping.Store(true)
		running.Wait()
	}
	t.Cleanup(load.stop)
	for _, user := range users {
		user = user.at(url)
		user.thread("files")
		load.users = append(load.users, user)
		load.workers = append(load.workers,
			&worker{client: user, write: addEntry, kept: entriesKept}, &worker{client: user, write: addEntry, kept: entriesKept},
			&worker{client: user, write: takeTurn, kept: turnsKept},
			&worker{client: user, write: addThread, kept: threadsKept},
			&worker{client: user, write: addFile, kept: filesKept})
	}
	for i, w := range load.workers {
		running.Go(func() {
			for n := 0; !stopping.Load(); n++ {
				id := fmt.Sprintf("w%dn%d", i, n)
				if r, ok := w.write(w, id); ok {
					w.acknowledged = append(w.acknowledged, id)
					w.count.Add(1)
				} else if r.status != 200 && !slices.Contains(load.excused, r.status) {
					t.Errorf("write %s: status %d: %.300s", id, r.status, r.body)
					return
				} else {
					time.Sleep(20 * time.Millisecond)
				}
			}
		})
	}
	return load
}

// awaitProgress returns when every worker has had another write acknowledged, so
// every thread that was in use has continued.
func (load *workload) awaitProgress() {
	load.t.Helper()
	var before []int64
	for _, w := range load.workers {
		before = append(before, w.count.Load())
	}
	for i, w := range load.workers {
		eventually(load.t, fmt.Sprint("worker ", i, " goes on"), func() bool { return w.count.Load() > before[i] })
	}
}

func addEntry(w *worker, id string) (reply, bool) {
	r := w.try("POST", ledger+"add", fmt.Sprintf(`{"id":%q}`, id))
	return r, r.status == 200
}

func entriesKept(w *worker) func(string) bool {
	return among(ask[books](w.client, "POST", ledger+"audit", "{}").Credits)
}

func chatThread(turn int) string { return fmt.Sprint("/api/threads/chat", turn/runsPerThread) }

// takeTurn has the model add the entry. It is acknowledged by the result of the run.
func takeTurn(w *worker, id string) (reply, bool) {
	body := strings.Replace(say("add "+id), "{", `{"if_not_exists":"create",`, 1)
	r := w.try("POST", chatThread(len(w.acknowledged))+"/runs/wait", body)
	return r, r.status == 200 && strings.Contains(r.body, `"added `+id+`"`)
}

func turnsKept(w *worker) func(string) bool {
	var texts []string
	for turn := 0; turn < len(w.acknowledged); turn += runsPerThread {
		texts = append(texts, w.messages(chatThread(turn))...)
	}
	said, entered := among(texts), entriesKept(w)
	return func(id string) bool { return said("add "+id) && said("added "+id) && entered(id) }
}

func addThread(w *worker, id string) (reply, bool) {
	time.Sleep(10 * time.Millisecond) // or the cheapest write would crowd out the rest
	r := w.try("POST", "/api/threads", fmt.Sprintf(`{"thread_id":%q}`, id))
	return r, r.status == 200
}

func threadsKept(w *worker) func(string) bool {
	return func(id string) bool { return w.try("GET", "/api/threads/"+id, "").status == 200 }
}

func fileContent(id string) string { return strings.Repeat(id, 2000) }

func addFile(w *worker, id string) (reply, bool) {
	time.Sleep(30 * time.Millisecond)
	r := w.tryUpload("/api/threads/files", id, fileContent(id))
	return r, r.status == 200
}

// filesKept also checks that no file is half there, acknowledged or not.
func filesKept(w *worker) func(string) bool {
	type listing struct{ Files []struct{ Filename string } }
	var names []string
	for _, file := range ask[listing](w.client, "GET", "/api/threads/files/uploads/list", "").Files {
		got := w.expect(200, "GET", "/api/threads/files/artifacts/mnt/user-data/uploads/"+file.Filename, "").body
		names = append(names, file.Filename)
		if got != fileContent(file.Filename) {
			w.t.Errorf("the file %s is damaged: it has %d bytes", file.Filename, len(got))
		}
	}
	return among(names)
}

func among(ids []string) func(string) bool {
	slices.Sort(ids)
	return func(id string) bool {
		_, found := slices.BinarySearch(ids, id)
		return found
	}
}

// verify stops the workload, and checks that no acknowledged write is lost, that no
// call is half there, and that every thread continues. It returns how many runs were interrupted.
func (load *workload) verify() (interrupted int) {
	load.stop()
	t, acknowledged := load.t, 0
	for _, w := range load.workers {
		if lost := slices.DeleteFunc(slices.Clone(w.acknowledged), w.kept(w)); len(lost) > 0 {
			t.Errorf("acknowledged and lost: %v", lost)
		}
		acknowledged += len(w.acknowledged)
	}
	for _, user := range load.users {
		interrupted += continueThreads(user)
	}
	entries, shared := 0, 0
	for _, user := range load.users {
		b := ask[books](user, "POST", ledger+"audit", "{}")
		if !slices.Equal(b.Credits, b.Debits) || b.Own != len(b.Credits) {
			t.Errorf("%s has %d credits, %d debits and a count of %d", user.user, len(b.Credits), len(b.Debits), b.Own)
		}
		if lines := ask[[]string](user, "POST", ledger+"journal", "{}"); !slices.Equal(lines, b.Credits) {
			t.Errorf("%s has %d lines in /data, for %d credits", user.user, len(lines), len(b.Credits))
		}
		entries, shared = entries+b.Own, b.Shared
	}
	if shared != entries {
		t.Errorf("the shared counter is %d, after %d entries", shared, entries)
	}
	t.Logf("%d acknowledged writes, %d ledger entries, %d interrupted runs", acknowledged, entries, interrupted)
	return interrupted
}

func continueThreads(user client) (interrupted int) {
	for turn := 0; user.try("GET", chatThread(turn), "").status != 404; turn += runsPerThread {
		thread := chatThread(turn)
		eventually(user.t, thread+" is idle", func() bool { return user.status(thread) == "idle" })
		interrupted += len(ask[[]json.RawMessage](user, "GET", thread+"/runs?limit=1000&status=interrupted", ""))
		for _, status := range []string{"running", "error"} {
			if runs := user.expect(200, "GET", thread+"/runs?status="+status, "").body; runs != "[]" {
				user.t.Errorf("%s has runs that are %s: %.500s", thread, status, runs)
			}
		}
		id := fmt.Sprint("last", turn)
		if r := user.expect(200, "POST", thread+"/runs/wait", say("add "+id)); !strings.Contains(r.body, `"added `+id+`"`) {
			user.t.Errorf("%s does not continue: %s", thread, r.body[max(0, len(r.body)-500):])
		}
	}
	return interrupted
}
