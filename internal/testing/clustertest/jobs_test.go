//go:build cluster

package clustertest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

const errands = "/api/plugins/test.errands/actions/"

// deployErrands is deploy with the errands plugin in the ledger's place.
func deployErrands(t testing.TB, databaseURL string) *deployment {
	d := deploy(t, databaseURL)
	file := filepath.Join(d.dir, "config.yaml")
	plugin := fmt.Appendf(nil, "plugins: [{name: errands, use: %q, enabled: true, grant: {jobs: true, threads: run}}]", guesttest.Bundle(t, "testdata/guests/errands"))
	must(0, os.WriteFile(file, regexp.MustCompile(`(?m)^plugins:.*`).ReplaceAllLiteral(must(os.ReadFile(file)), plugin), 0o600))
	return d
}

func (c client) schedule(jobs ...string) {
	c.t.Helper()
	c.expect(200, "POST", errands+"do", `{"schedule":[`+strings.Join(jobs, ",")+`]}`)
}

func (c client) waitingJobs() int {
	return len(ask[[]struct{}](c, "POST", errands+"look", `{"what":"jobs"}`))
}

// Before each kill, a share of the jobs comes due. Every twentieth also starts a run.
func TestKillsLoseNoJobAndRepeatNone(t *testing.T) {
	const jobs, runEvery = 1000, 20
	d := deployErrands(t, pgtest.URL(t))
	users, gateways := d.users(10), []*gateway{d.gateway(), d.gateway()}
	cut := 0
	for round := range *kills {
		victim := gateways[rand.N(2)]
		batches := make([][]string, len(users))
		for i := round * jobs / *kills; i < (round+1)*jobs / *kills; i++ {
			runs := ""
			if i%runEvery == 0 {
				runs = `{"prompt":"hello"}`
			}
			batches[i%len(users)] = append(batches[i%len(users)],
				fmt.Sprintf(`{"key":"%d","do":{"log":"a job begins","sleep_ms":%d,"count":"%[1]d","runs":[%[3]s]}}`, i, rand.N(80), runs))
		}
		for i, user := range users {
			user.at(gateways[i%2].url).schedule(batches[i]...)
		}
		time.Sleep(rand.N(30 * time.Millisecond))
		victim.kill()
		cut += bytes.Count(victim.log.Bytes(), []byte("a job begins")) - bytes.Count(victim.log.Bytes(), []byte("audit=job "))
		if round < *kills-1 {
			victim.start()
		} else if victim == gateways[0] { // The survivor must finish by itself.
			gateways[0] = gateways[1]
		}
	}

	effects, runs := 0, 0
	for _, user := range users {
		user = user.at(gateways[0].url)
		eventually(t, "no job waits", func() bool { return user.waitingJobs() == 0 })
		for key, count := range ask[map[string]int](user, "POST", errands+"look", `{"what":"counts"}`) {
			if effects++; count != 1 {
				t.Errorf("job %s had its effect %d times", key, count)
			}
		}
	}
	// All of those jobs were the first user's.
	first := users[0].at(gateways[0].url)
	eventually(t, "every run has started", func() bool {
		runs = 0
		for _, thread := range ask[[]struct {
			ID string `json:"thread_id"`
		}](first, "POST", "/api/threads/search", `{"limit":1000}`) {
			path := "/api/threads/" + thread.ID
			started, texts := len(ask[[]struct{}](first, "GET", path+"/runs", "")), first.messages(path)
			if runs += started; started > 1 || strings.Count(strings.Join(texts, " "), "hello") > 1 {
				t.Errorf("a thread has %d runs, and the messages %q", started, texts)
			}
		}
		return runs >= jobs/runEvery
	})
	t.Logf("%d kills cut off %d attempts; %d jobs had their effect once, and %d runs started", *kills, cut, effects, runs)
	if effects != jobs || runs != jobs/runEvery || cut == 0 {
		t.Errorf("want %d effects, %d runs, and a kill that met a job", jobs, jobs/runEvery)
	}
}

func (c client) metric(name string) float64 {
	found := regexp.MustCompile(`(?m)^` + name + `\S* (\S+)$`).FindStringSubmatch(c.expect(200, "GET", "/metrics", "").body)
	if found == nil {
		return 0
	}
	return must(strconv.ParseFloat(found[1], 64))
}

// lateness has a job become due, and gives how many milliseconds after its time the admin's gateway began it.
func (c client) lateness(cause func()) float64 {
	const delays = "deerflow_job_delay_seconds_"
	count, sum := c.metric(delays+"count"), c.metric(delays+"sum")
	cause()
	eventually(c.t, "the job has run", func() bool { return c.metric(delays+"count") > count })
	return 1000 * (c.metric(delays+"sum") - sum)
}

func BenchmarkWaitingJobs(b *testing.B) {
	b.Run("bbolt", func(b *testing.B) { benchWaitingJobs(b, "") })
	b.Run("postgres", func(b *testing.B) { benchWaitingJobs(b, pgtest.URL(b)) })
}

func benchWaitingJobs(b *testing.B, databaseURL string) {
	d := deployErrands(b, databaseURL)
	users := d.users(101)
	d.withStore(func(s *store.Store) {
		must(0, s.ChangeUser(b.Context(), "user100", func(u *record.User) error { u.Admin = true; return nil }))
	})
	server := d.gateway()
	admin := users[100].at(server.url)
	// The gateway is started afresh, so that neither figure has the garbage of what came before.
	idle := func(unit string) {
		const span = 30 * time.Second
		server.kill()
		server.start()
		time.Sleep(3 * time.Second)
		before := admin.metric("process_cpu_seconds_total")
		time.Sleep(span)
		b.ReportMetric(1000*(admin.metric("process_cpu_seconds_total")-before)/span.Seconds(), unit)
	}
	idle("cpu-ms/s-with-none")
	for _, user := range users[:100] {
		jobs := make([]string, 1000)
		for i := range jobs {
			jobs[i] = fmt.Sprintf(`{"key":"%d","after_ms":%d}`, i, (time.Hour + rand.N(24*time.Hour)).Milliseconds())
		}
		user.at(server.url).schedule(jobs...)
	}
	idle("cpu-ms/s-with-100000")

	worst := func(unit string, times int, late func() float64) {
		latest := 0.0
		for range times {
			latest = max(latest, late())
		}
		b.ReportMetric(latest, unit)
	}
	worst("ms-late", 20, func() float64 {
		return admin.lateness(func() { users[0].at(server.url).schedule(`{"key":"0","after_ms":200}`) })
	})
	if databaseURL == "" {
		return
	}
	worst("ms-late-if-scheduled-elsewhere", 5, func() float64 {
		other := d.gateway()
		return admin.lateness(func() {
			admin.at(other.url).schedule(`{"after_ms":500}`)
			other.kill()
		})
	})
	worst("ms-from-death-to-restart", 5, func() float64 {
		server.kill()
		other := d.gateway()
		due := time.Now().Add(100 * time.Millisecond)
		admin.at(other.url).schedule(fmt.Sprintf(`{"at":%q,"do":{"sleep_ms":4000}}`, due.Format(time.RFC3339Nano)))
		time.Sleep(time.Until(due) + 100*time.Millisecond)
		server.start()
		var died time.Time
		return admin.lateness(func() {
			time.Sleep(rand.N(time.Second))
			died = time.Now()
			other.kill()
		}) - float64(died.Sub(due).Milliseconds())
	})
}
