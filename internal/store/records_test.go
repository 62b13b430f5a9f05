package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/internal/store/threadrows"
)

// race makes twelve attempts at once, spread over the nodes, and counts those that
// succeed. The rest must fail with loser.
func race(t *testing.T, nodes []*Store, loser error, attempt func(s *Store, i int) error) (won int) {
	t.Helper()
	outcomes := make([]error, 12)
	var all sync.WaitGroup
	for i := range outcomes {
		all.Go(func() { outcomes[i] = attempt(nodes[i%len(nodes)], i) })
	}
	all.Wait()
	for _, err := range outcomes {
		if err == nil {
			won++
		} else {
			isError(t, err, loser)
		}
	}
	return won
}

func TestOfRacingWritersOneWins(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		nodes, ctx := d.nodes(), t.Context()
		for what, won := range map[string]int{
			"an address": race(t, nodes, record.ErrExists, func(s *Store, i int) error {
				return s.AddUser(ctx, record.User{ID: strconv.Itoa(i), Email: "same@example.com"}, record.Password{})
			}),
			"a thread": race(t, nodes, record.ErrExists, func(s *Store, _ int) error {
				return s.AddThread(ctx, record.Thread{UserID: "owner", ID: "t"})
			}),
			"a checkpoint": race(t, nodes, agent.ErrConflict, func(s *Store, _ int) error {
				return s.Checkpointer().Append(ctx, agent.ThreadKey{UserID: "owner", ThreadID: "t"}, 0, []byte("first"))
			}),
		} {
			if won != 1 {
				t.Errorf("%d writers got %s", won, what)
			}
		}

		var secrets [12]string
		race(t, nodes, nil, func(s *Store, i int) error {
			secret, err := s.Secret(ctx, "key")
			secrets[i] = string(secret)
			return err
		})
		if different := slices.Compact(secrets[:]); len(different) != 1 || len(different[0]) != 32 {
			t.Errorf("secrets: %x", different)
		}
	})
}

func TestRacingChangesAreAllKept(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		nodes, ctx := d.nodes(), t.Context()
		noError(t, nodes[0].AddThread(ctx, record.Thread{UserID: "owner", ID: "t"}))
		changes := race(t, nodes, nil, func(s *Store, _ int) error {
			return errors.Join(
				s.ChangeThread(ctx, "owner", "t", func(thread *record.Thread) error { thread.Title += "x"; return nil }),
				s.UpdateMemory(ctx, "owner", "", func(old []byte) ([]byte, error) { return append(old, 'x'), nil }))
		})
		thread, _ := nodes[1].Thread(ctx, "owner", "t")
		memory, _ := nodes[2].LoadMemory(ctx, "owner", "")
		if len(thread.Title) != changes || len(memory) != changes {
			t.Errorf("of %d changes the thread has %d, and the memory %d", changes, len(thread.Title), len(memory))
		}
	})
}

// populate gives a user a row in every table that can have one of theirs.
func populate(t *testing.T, s *Store, id string) {
	ctx, call := t.Context(), beginPluginCall(s.PluginStorage(), "notes", id, false)
	defer call.Close()
	_, err := call.ask(ctx, "storage_put", "k", "a note")
	noError(t, errors.Join(err,
		s.AddUser(ctx, record.User{ID: id, Email: id + "@example.com", Admin: true, Subject: "sso " + id}, record.Password{Hash: []byte{1}}),
		s.AddToken(ctx, record.Token{UserID: id, Hash: "hash of " + id}),
		s.AddLink(ctx, record.Link{Hash: "link of " + id, Email: id + "@example.com", UserID: id, ExpiresAt: time.Now().Add(time.Hour)}),
		s.addUse(ctx, userMonth{id, "2030-01"}, record.ModelUse{Input: 1}),
		s.AddAgent(ctx, id, record.Agent{Name: "coder"}),
		s.AddThread(ctx, record.Thread{UserID: id, ID: "t", TemporaryFor: "r"}),
		s.SaveRun(ctx, record.Run{UserID: id, ThreadID: "t", ID: "r", Status: record.RunRunning}, unchanged),
		checkpointer{s}.Commit(ctx, threadOf(id, "t"), 0, []byte(asJSON(strings.Repeat("a step", minBlob))), threadrows.Edit{Head: []byte("{}")}),
		s.ClaimDisk(threadOf(id, "t")).Expect(1),
		s.UpdateMemory(ctx, id, "", func([]byte) ([]byte, error) { return []byte("a fact"), nil }),
		call.Commit(ctx),
		writeJob(ctx, s, hostfuncs.Caller{Namespace: "digest", UserID: id}, "job/daily", jobAt(9, false)),
		s.ChangePluginRelease(ctx, "digest", func(r *record.PluginRelease) { r.Version = "1.0.0" }),
	))
}

func exported(t *testing.T, s *Store) (rows []string) {
	noError(t, s.Export(t.Context(), func(r Row) error {
		rows = append(rows, fmt.Sprintf("%s %q %q", r.Table, r.Key, r.Value))
		return nil
	}))
	return rows
}

func TestRemovingAUserLeavesOnlyAMarkAndEndsTheirRuns(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		nodes, ctx := d.nodes(), t.Context()
		populate(t, nodes[0], "leaving too") // whose ID begins with the other's
		want := exported(t, nodes[0])
		populate(t, nodes[0], "leaving")
		thread := agent.ThreadKey{UserID: "leaving", ThreadID: "t"}
		held, release, err := nodes[1].HoldThread(ctx, thread, "r", 0)
		noError(t, err)
		context.AfterFunc(held, release)

		noError(t, nodes[2].RemoveUser(ctx, "leaving"))

		isError(t, held.Err(), context.Canceled)
		isError(t, nodes[1].Checkpointer().Append(ctx, thread, 0, []byte("late")), record.ErrNotFound)
		isError(t, nodes[1].UpdateMemory(ctx, "leaving", "", func([]byte) ([]byte, error) { return []byte("late"), nil }), record.ErrNotFound)
		expectUse(t, nodes[0], "leaving", 0)
		got := slices.DeleteFunc(exported(t, nodes[0]), func(row string) bool { return row == `removed-users "\aleaving" "true"` })
		if !slices.Equal(got, want) {
			t.Errorf("the store holds\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
}

func TestRecordsMoveBetweenAnyTwoDatabases(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, from database) {
		source, ctx := from.open(), t.Context()
		populate(t, source, "owner")
		populate(t, source, "gone")
		_, err := source.Secret(ctx, "key")
		noError(t, errors.Join(err, source.RemoveUser(ctx, "gone"), source.SetPluginOwner(ctx, "notes", record.PluginOwner{Source: "here"})))
		var rows []Row
		noError(t, source.Export(ctx, func(r Row) error {
			rows = append(rows, Row{r.Table, bytes.Clone(r.Key), bytes.Clone(r.Value)})
			return nil
		}))
		for _, table := range tables {
			if !slices.ContainsFunc(rows, func(r Row) bool { return r.Table == string(table) }) {
				t.Errorf("nothing of %s is tested", table)
			}
		}
		all := func(yield func(Row, error) bool) {
			for i := 0; i < len(rows) && yield(rows[i], nil); i++ {
			}
		}
		onEachDatabase(t, func(t *testing.T, to database) {
			target := to.open()
			noError(t, target.Import(ctx, all))
			if got, want := exported(t, target), exported(t, source); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
			isError(t, target.Import(ctx, all), ErrNotEmpty)
		})
	})
}

func TestAThreadHasOneHolderAndAUserOnlySoManyRuns(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		nodes := d.nodes()
		var releases [12]func()
		hold := func(s *Store, i int, user, thread string, limit int) (err error) {
			_, releases[i], err = s.HoldThread(t.Context(), agent.ThreadKey{UserID: user, ThreadID: thread}, "run", limit)
			return err
		}
		for range 2 { // the second round shows that all was given back
			for want, attempt := range map[int]func() int{
				1: func() int {
					return race(t, nodes, agent.ErrBusy, func(s *Store, i int) error { return hold(s, i, "owner", "t", 0) })
				},
				5: func() int {
					return race(t, nodes, record.ErrTooManyRuns, func(s *Store, i int) error { return hold(s, i, "owner", strconv.Itoa(i), 5) })
				},
				12: func() int {
					return race(t, nodes, nil, func(s *Store, i int) error { return hold(s, i, strconv.Itoa(i), "t", 1) })
				},
			} {
				if got := attempt(); got != want {
					t.Errorf("%d holds were granted, want %d", got, want)
				}
				for _, release := range releases {
					if release != nil {
						release()
					}
				}
			}
		}
	})
}

func TestARunIsAbandonedOnceItNoLongerHoldsItsThread(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		nodes, ctx := d.nodes(), t.Context()
		_, release, err := nodes[0].HoldThread(ctx, agent.ThreadKey{UserID: "owner", ThreadID: "t"}, "r", 0)
		noError(t, err)
		populate(t, nodes[0], "owner")
		if found, err := nodes[1].AbandonedRuns(ctx); len(found) != 0 || err != nil {
			t.Fatalf("while it is held: %v, %v", found, err)
		}
		release()
		found, err := nodes[1].AbandonedRuns(ctx)
		if len(found) != 1 || err != nil {
			t.Fatalf("once released: %v, %v", found, err)
		}

		// A sweep that is overtaken by the thread's next run must leave the thread to that one.
		noError(t, nodes[2].SaveRun(ctx, record.Run{UserID: "owner", ThreadID: "t", ID: "s", Status: record.RunRunning}, unchanged))
		noError(t, nodes[1].SaveAbandonedRun(ctx, found[0], func(*record.Thread) error { return errors.New("the thread was changed") }))
		if old, err := nodes[0].Run(ctx, "owner", "t", "r"); old.Status != record.RunInterrupted {
			t.Errorf("the first run is %q, %v", old.Status, err)
		}
	})
}
