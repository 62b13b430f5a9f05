package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

func hour(n int) time.Time { return time.Date(2030, 1, 1, n, 0, 0, 0, time.UTC) }

func jobAt(n int, paused bool) []byte {
	return fmt.Appendf(nil, `{"due":%q,"paused":%t}`, hour(n).Format(time.RFC3339), paused)
}

// writeJob commits one record as a call would, or deletes it if value is nil.
func writeJob(ctx context.Context, s *Store, c hostfuncs.Caller, name string, value []byte) error {
	scope := hostfuncs.Scope{Namespace: c.Namespace, UserID: c.UserID}
	tx, err := s.PluginStorage().Lock(ctx, []hostfuncs.Scope{scope})
	if err != nil {
		return err
	}
	defer tx.Release()
	scope.Space = hostfuncs.RecordsSpace
	return tx.Commit(ctx, []hostfuncs.Change{{Scope: scope, Writes: []hostfuncs.Write{{Key: name, Value: value, Delete: value == nil}}}})
}

func TestTheIndexOfDueJobsFollowsTheirRecords(t *testing.T) {
	type job struct {
		Queue
		key string
	}
	onEachDatabase(t, func(t *testing.T, d database) {
		nodes, ctx := d.nodes(), t.Context()
		// Each name begins with another, and the model lasts as long as the database does.
		users, plugins := []string{"u", "u2"}, []string{"p", "p.q"}
		due, off := map[job]int{}, map[hostfuncs.Caller]bool{}
		forget := func(gone func(hostfuncs.Caller) bool) {
			maps.DeleteFunc(due, func(j job, _ int) bool { return gone(j.Caller) })
			maps.DeleteFunc(off, func(c hostfuncs.Caller, _ bool) bool { return gone(c) })
		}
		rapid.Check(t, func(r *rapid.T) {
			s := rapid.SampledFrom(nodes).Draw(r, "node")
			c := hostfuncs.Caller{Namespace: rapid.SampledFrom(plugins).Draw(r, "plugin"), UserID: rapid.SampledFrom(users).Draw(r, "user")}
			for range 4 {
				j := job{Queue: Queue{c, rapid.SampledFrom(hostfuncs.Queues()).Draw(r, "kind")}}
				j.key = string(j.Kind) + "/" + rapid.SampledFrom([]string{"a", "ab", "b"}).Draw(r, "key")
				at := rapid.IntRange(1, 9).Draw(r, "hour")
				delete(due, j)
				switch rapid.IntRange(0, 4).Draw(r, "write") {
				case 3:
					noError(t, writeJob(ctx, s, c, j.key, jobAt(at, true)))
				case 4:
					noError(t, writeJob(ctx, s, c, j.key, nil))
				default:
					noError(t, writeJob(ctx, s, c, j.key, jobAt(at, false)))
					due[j] = at
				}
			}
			switch rapid.IntRange(0, 9).Draw(r, "then") {
			case 4, 5, 6, 7:
				off[c] = !off[c]
				noError(t, s.SwitchPlugin(ctx, c, !off[c]))
			case 8:
				noError(t, s.DropPluginData(ctx, c.Namespace))
				forget(func(other hostfuncs.Caller) bool { return other.Namespace == c.Namespace })
			case 9:
				account := record.User{ID: c.UserID, Email: c.UserID}
				_ = s.AddUser(ctx, account, record.Password{}) // It may have been added before.
				noError(t, cmp.Or(s.RemoveUser(ctx, c.UserID), s.AddUser(ctx, account, record.Password{})))
				forget(func(other hostfuncs.Caller) bool { return other.UserID == c.UserID })
			}

			first := map[Queue]int{}
			for j, at := range due {
				if !off[j.Caller] {
					first[j.Queue] = min(cmp.Or(first[j.Queue], at), at)
				}
			}
			for _, kind := range hostfuncs.Queues() {
				want := slices.DeleteFunc(slices.Collect(maps.Keys(first)), func(q Queue) bool {
					return q.Namespace != c.Namespace || q.Kind != kind || first[q] > 5
				})
				slices.SortFunc(want, func(a, b Queue) int { return cmp.Or(first[a]-first[b], cmp.Compare(a.UserID, b.UserID)) })
				got, _, err := s.DueQueues(ctx, c.Namespace, kind, hour(5), 10)
				if err != nil || !slices.Equal(got, want) {
					t.Fatalf("the queues that are due are %v, want %v: %v", got, want, err)
				}
			}
			rows := "\n" + strings.Join(exported(t, s), "\n")
			if strings.Count(rows, "\ndue_jobs ") != len(due) || strings.Count(rows, "\ndue_queues ") != len(first) {
				t.Fatalf("for %v, of which %v are off, the store holds%s", due, off, rows)
			}
		})
	})
}

func TestAQueueKeepsItsPaceAndCountsAttemptsThatNeverEnded(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		nodes, ctx := d.nodes(), t.Context()
		q := Queue{hostfuncs.Caller{Namespace: "p", UserID: "u"}, hostfuncs.JobQueue}
		noError(t, writeJob(ctx, nodes[0], q.Caller, "job/a", jobAt(1, false)))
		first := func() Waiting {
			w, err := nodes[0].FirstWaiting(ctx, q)
			noError(t, err)
			return w
		}
		attempts := func(now time.Time) (begun int) {
			for ; ; begun++ {
				ok, err := nodes[begun%3].BeginAttempt(ctx, q, first(), now, Pace{Burst: 3, Every: time.Hour})
				if noError(t, err); !ok {
					return begun
				}
			}
		}
		if got := fmt.Sprint(attempts(hour(0)), attempts(hour(1)), attempts(hour(3)), attempts(hour(20)), first().Unended); got != "0 3 2 3 8" {
			t.Errorf("begun at hours 0, 1, 3 and 20, and unended: %s", got)
		}
		noError(t, nodes[1].PostponeAttempt(ctx, q, first(), hour(23)))
		_, next, err := nodes[2].DueQueues(ctx, "p", q.Kind, hour(22), 1)
		if w := first(); err != nil || !next.Equal(hour(23)) || w.Unended != 7 || w.Postponed != 1 {
			t.Errorf("after a postponement the next turn is at %v, for %+v: %v", next, w, err)
		}
		stale := first()
		noError(t, writeJob(ctx, nodes[0], q.Caller, "job/a", jobAt(2, false)))
		if begun, err := nodes[0].BeginAttempt(ctx, q, stale, hour(23), Pace{1, time.Hour}); begun || err != nil || first() != (Waiting{Key: "job/a", Due: hour(2)}) {
			t.Errorf("after a new write: begun %v, first %+v: %v", begun, first(), err)
		}
	})
}

func TestEveryNodeHearsOfAJobAndOneHoldsItsQueue(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		nodes, ctx := d.nodes(), t.Context()
		q := Queue{hostfuncs.Caller{Namespace: "p", UserID: "u"}, hostfuncs.JobQueue}
		select {
		case <-nodes[1].Sooner(): // as it connected
		default:
		}
		noError(t, writeJob(ctx, nodes[0], q.Caller, "job/a", jobAt(1, false)))
		<-nodes[1].Sooner()
		if d.config.URL == "" {
			return
		}
		_, _, err := nodes[0].HoldQueue(ctx, q)
		noError(t, err)
		_, _, err = nodes[1].HoldQueue(ctx, q)
		isError(t, err, agent.ErrBusy)
		expectHeld := func(want int) {
			if held, err := nodes[1].HeldQueues(ctx); err != nil || len(held) != want || want > 0 && !held[q] {
				t.Errorf("held: %v, %v", held, err)
			}
		}
		expectHeld(1)
		noError(t, nodes[0].Close())
		expectHeld(0)
		_, _, err = nodes[1].HoldQueue(ctx, q)
		noError(t, err)
	})
}
