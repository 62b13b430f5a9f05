//go:build cluster

package clustertest

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const (
	threadsPerUser = 10
	scaleSamples   = 2000
	scaleTarget    = 1.5
)

var scaleUsers = flag.Int("users", 10_000, "how many users the larger deployment of BenchmarkScale has")

var scaleDatabases = map[string]func(b *testing.B) string{
	"bbolt":    func(*testing.B) string { return "" },
	"postgres": func(b *testing.B) string { return pgtest.New(b, "fsync = on").Database(b) },
}

// BenchmarkScale compares a deployment with one of a tenth of its size. Both are served
// at once and are asked in turn, so whatever else the machine does slows both alike.
// Each request is for a user drawn from all of them.
func BenchmarkScale(b *testing.B) {
	for name, database := range scaleDatabases {
		b.Run(name, func(b *testing.B) {
			small, large := populated(b, database(b), *scaleUsers/10), populated(b, database(b), *scaleUsers)
			for _, job := range scaleJobs {
				var took [2][]time.Duration
				for n := range scaleSamples {
					for i, users := range [][]client{small, large} {
						user, began := users[rand.N(len(users))], time.Now()
						job.do(user, n)
						took[i] = append(took[i], time.Since(began))
					}
				}
				tenth, whole := median(took[0]), median(took[1])
				ratio := float64(whole) / float64(tenth)
				fmt.Printf("%-8s  %-20s  %d users %7v  %d users %7v  ratio %.2f\n", name, job.name, len(small), tenth, len(large), whole, ratio)
				if ratio > scaleTarget {
					b.Errorf("%s: the ratio is over %v", job.name, scaleTarget)
				}
			}
		})
	}
}

var scaleJobs = []struct {
	name string
	do   func(user client, n int)
}{
	{"list threads", func(user client, _ int) {
		if found := ask[[]json.RawMessage](user, "POST", "/api/threads/search", "{}"); len(found) != threadsPerUser {
			user.t.Fatalf("%d threads are listed", len(found))
		}
	}},
	{"action that reads", func(user client, _ int) {
		if b := ask[books](user, "POST", ledger+"audit", "{}"); len(b.Credits) != 1 {
			user.t.Fatalf("the ledger has %v", b)
		}
	}},
	{"action that writes", func(user client, n int) { user.expect(200, "POST", ledger+"add", fmt.Sprintf(`{"id":"n%d"}`, n)) }},
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2].Round(time.Microsecond)
}

// populated serves a deployment in which each user has a token, plugin data and threads.
func populated(b *testing.B, databaseURL string, size int) []client {
	d, users := deploy(b, databaseURL), make([]client, size)
	d.withStore(func(s *store.Store) {
		const writers = 64
		var all sync.WaitGroup
		for first := range writers {
			all.Go(func() {
				for i := first; i < size; i += writers {
					users[i] = d.addUser(s, uuid.NewString())
					furnish(b, s, users[i].user)
				}
			})
		}
		all.Wait()
	})
	if databaseURL != "" {
		must(0, pgtest.Exec(databaseURL, "vacuum analyze")) // now, and not during the measurement
	}
	url := d.gateway().url
	for i := range users {
		users[i] = users[i].at(url)
	}
	return users
}

// furnish gives each thread a run, and a checkpoint of which only the size matters.
func furnish(b *testing.B, s *store.Store, user string) {
	ctx, now := b.Context(), time.Now().UTC()
	for range threadsPerUser {
		id := uuid.NewString()
		must(0, s.AddThread(ctx, record.Thread{UserID: user, ID: id, Status: record.ThreadIdle, Title: "An ordinary title", CreatedAt: now, UpdatedAt: now}))
		must(0, s.SaveRun(ctx, record.Run{UserID: user, ThreadID: id, ID: uuid.NewString(), Status: record.RunSuccess}, func(*record.Thread) error { return nil }))
		must(0, s.Checkpointer().Append(ctx, agent.ThreadKey{UserID: user, ThreadID: id}, 0, fmt.Appendf(nil, `{"v":1%1000s}`, "")))
	}
	scope := hostfuncs.Scope{Namespace: "test.ledger", UserID: user}
	tx := must(s.PluginStorage().Lock(ctx, []hostfuncs.Scope{scope}))
	defer tx.Release()
	must(0, tx.Commit(ctx, []hostfuncs.Change{{Scope: scope, Size: 1000, Writes: []hostfuncs.Write{{Key: "credit/first", Value: make([]byte, 500)}}}}))
}
