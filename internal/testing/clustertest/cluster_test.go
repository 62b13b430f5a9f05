//go:build cluster

package clustertest

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
)

func TestACounterRaisedFromThreeGatewaysEndsExact(t *testing.T) {
	const callers, calls = 12, 50
	d := deploy(t, pgtest.URL(t))
	users := d.users(2)
	_, url := d.cluster()
	var served sync.Map
	var all sync.WaitGroup
	for i := range callers {
		all.Go(func() {
			for n := range calls {
				r := users[i%2].at(url).try("POST", ledger+"add", fmt.Sprintf(`{"id":"c%dn%d"}`, i, n))
				served.Store(r.header.Get(GatewayHeader), true)
				if r.status != 200 {
					t.Errorf("status %d: %s", r.status, r.body)
				}
			}
		})
	}
	all.Wait()
	gateways := 0
	for range served.Range {
		gateways++
	}
	if b := ask[books](users[0].at(url), "POST", ledger+"audit", "{}"); b.Shared != callers*calls || b.Own != callers*calls/2 || gateways != 3 {
		t.Errorf("%d gateways counted %d in all and %d for one user, in %d calls", gateways, b.Shared, b.Own, callers*calls)
	}
}

func TestKillingGatewaysAndRestartingPostgreSQLLosesNothingAcknowledged(t *testing.T) {
	database := pgtest.New(t)
	d := deploy(t, database.Database(t))
	users := d.users(2)
	gateways, url := d.cluster()
	load := startWorkload(t, users, url, 409, 502, 503)
	for _, g := range gateways {
		load.awaitProgress()
		g.kill()
		load.awaitProgress() // on the other two
		g.start()
	}
	for _, stop := range []func() error{database.Stop, database.Crash} {
		load.awaitProgress()
		must(0, stop())
		expectUnavailable(load.users[0], "/api/threads/files")
		must(0, database.Start())
		for _, g := range gateways {
			g.awaitReady()
		}
	}
	load.awaitProgress()
	load.verify()
}

// following is the stream of a run whose model has said half of its answer.
type following struct {
	t      testing.TB
	path   string
	events *bufio.Reader
}

func startHanging(user client, thread string) following {
	return follow(user, "POST", thread+"/runs/stream", say("hang"))
}

func follow(user client, method, path, body string) following {
	user.t.Helper()
	response := must(user.open(method, path, body)) //nolint:bodyclose // the test's context closes it
	f := following{user.t, response.Header.Get("Content-Location"), bufio.NewReader(response.Body)}
	for {
		if line, err := f.events.ReadString('\n'); err != nil {
			user.t.Fatalf("%s: status %d, and the stream ended: %s", path, response.StatusCode, line)
		} else if strings.Contains(line, "half") {
			return f
		}
	}
}

func (f following) expectEnd(words string) {
	f.t.Helper()
	if rest, err := io.ReadAll(f.events); !strings.Contains(string(rest), words) {
		f.t.Errorf("the stream ended without %q, and with error %v:\n%s", words, err, rest)
	}
}

func expectMessages(user client, thread string, want ...string) {
	user.t.Helper()
	if got := user.messages(thread); !slices.Equal(got, want) {
		user.t.Errorf("the thread has %q, want %q", got, want)
	}
}

func expectInterruptedThenContinued(user client, thread, run string) {
	user.t.Helper()
	if status := user.status(run); status != "interrupted" {
		user.t.Errorf("the run is %s", status)
	}
	user.expect(200, "POST", thread+"/runs/wait", say("go on"))
	expectMessages(user, thread, "hang", "go on", "ok")
}

func TestADeadGatewaysRunsAreInterruptedAndCanBeContinued(t *testing.T) {
	d := deploy(t, pgtest.URL(t))
	user := d.users(1)[0]
	doomed, survivor := d.gateway(), d.gateway()
	here, there := user.at(doomed.url), user.at(survivor.url)
	watched, unwatched := here.thread("watched"), here.thread("unwatched")
	run := startHanging(here, watched).path
	joined := follow(there, "GET", run+"/stream", "")

	doomed.kill()
	joined.expectEnd("event: gap")
	expectInterruptedThenContinued(there, watched, run)

	doomed.start()
	run = startHanging(here, unwatched).path
	doomed.kill()
	eventually(t, "the thread is idle", func() bool { return there.status(unwatched) == "idle" })
	expectInterruptedThenContinued(there, unwatched, run)
}

func TestAFrozenGatewayLosesItsRunAndCannotWriteWhenItWakes(t *testing.T) {
	t.Parallel() // it waits for PostgreSQL to give up on the gateway
	d := deploy(t, pgtest.URL(t))
	user := d.users(1)[0]
	frozen, awake := d.gateway(), d.gateway()
	here, there := user.at(frozen.url), user.at(awake.url)
	thread := here.thread("t")
	run := startHanging(here, thread)

	must(0, frozen.cmd.Process.Signal(syscall.SIGSTOP))
	must(syscall.Wait4(frozen.cmd.Process.Pid, nil, syscall.WUNTRACED, nil)) // until every thread has stopped
	close(d.release)
	there.expect(200, "GET", run.path+"/join", "")
	must(0, frozen.cmd.Process.Signal(syscall.SIGCONT))

	// Nobody has written since, so only the lost lease keeps the answer out.
	run.expectEnd("UnavailableError")
	frozen.awaitReady()
	expectInterruptedThenContinued(here, thread, run.path)
}

func TestAGatewayThatIsStoppedFinishesItsRunForReadersOnOthers(t *testing.T) {
	t.Parallel()
	d := deploy(t, pgtest.URL(t))
	user := d.users(1)[0]
	leaving, staying := d.gateway(), d.gateway()
	here, there := user.at(leaving.url), user.at(staying.url)
	thread := here.thread("t")
	run := here.expect(200, "POST", thread+"/runs", say("hang")).header.Get("Content-Location")
	joined := follow(there, "GET", run+"/stream", "")

	must(0, leaving.cmd.Process.Signal(syscall.SIGTERM))
	eventually(t, "the gateway is not ready", func() bool { return !isReady(leaving.url) })
	eventually(t, "it refuses runs", func() bool { return here.try("POST", thread+"/runs", say("late")).status == 503 })
	close(d.release)

	joined.expectEnd("event: end")
	must(0, leaving.cmd.Wait())
	expectMessages(there, thread, "hang", "half an answer")
}
