package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

func threadOf(user, id string) agent.ThreadKey { return agent.ThreadKey{UserID: user, ThreadID: id} }

// writeFile writes as a run does.
func writeFile(t *testing.T, s *Store, claim *Claim, name string, size int) error {
	return s.filesOf(claim.thread).WriteFile(diskroom.With(t.Context(), claim.TakeAfresh), "/mnt/user-data/outputs/"+name, make([]byte, size))
}

func expectUse(t *testing.T, s *Store, user string, want int64) {
	t.Helper()
	if got := must(s.DiskUse(t.Context(), user)); got != want {
		t.Errorf("%s uses %d bytes, want %d", user, got, want)
	}
}

func TestEverythingThatAUserStoresDrawsOnOneAccount(t *testing.T) {
	const size = 60_000
	text := strings.Repeat("x", size)
	onEachDatabase(t, func(t *testing.T, d database) {
		s, ctx := d.open(), t.Context()
		s.LimitDisk(100_000)
		ways := map[string]func(user, name string) error{
			"messages": func(user, name string) error {
				_, err := agent.NewThreads(s.Checkpointer()).Update(ctx, threadOf(user, name), "", agent.Update{Messages: []agent.Message{agent.Human(text)}})
				return err
			},
			"metadata": func(user, name string) error {
				return s.AddThread(ctx, record.Thread{UserID: user, ID: name, Metadata: record.Metadata{"text": []byte(asJSON(text))}})
			},
			"memory": func(user, name string) error {
				return s.UpdateMemory(ctx, user, name, func([]byte) ([]byte, error) { return []byte(text), nil })
			},
			"files": func(user, name string) error {
				claim := s.ClaimDisk(threadOf(user, name))
				return errors.Join(writeFile(t, s, claim, "f", size), claim.Close())
			},
			"plugin data": func(user, name string) error {
				scope := hostfuncs.Scope{Namespace: name, UserID: user}
				tx := must(s.PluginStorage().Lock(ctx, []hostfuncs.Scope{scope}))
				defer tx.Release()
				return tx.Commit(ctx, []hostfuncs.Change{{Scope: scope, Size: size, Writes: []hostfuncs.Write{{Key: "k", Value: []byte(text)}}}})
			},
		}
		for user, first := range ways {
			noError(t, first(user, "first"))
			used := must(s.DiskUse(ctx, user))
			for way, second := range ways {
				if err := second(user, "second"); !errors.Is(err, diskroom.ErrNone) || !strings.Contains(err.Error(), "of the 98 KiB allowed") {
					t.Errorf("%s after %s: %v", way, user, err)
				}
			}
			expectUse(t, s, user, used)
		}
	})
}

func TestClaimsMadeAtOnceOnAnyNodeStayWithinTheLimit(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		var all sync.WaitGroup
		var granted atomic.Int32
		claims := make([]*Claim, 21)
		for i, s := range slices.Repeat(d.nodes(), 7) {
			s.LimitDisk(20 << 20)
			claims[i] = s.ClaimDisk(threadOf("owner", fmt.Sprint(i)))
			all.Go(func() {
				if err := claims[i].Expect(6 << 20); err == nil {
					granted.Add(1)
				} else if !errors.Is(err, diskroom.ErrNone) {
					t.Error(err)
				}
			})
		}
		all.Wait()
		s := claims[0].store
		noError(t, s.SettleAbandoned(t.Context())) // none is
		expectUse(t, s, "owner", 18<<20)
		for _, claim := range claims {
			noError(t, claim.Close())
		}
		expectUse(t, s, "owner", 0)
		if granted.Load() != 3 {
			t.Errorf("%d were granted", granted.Load())
		}
	})
}

func TestARunMayReuseTheRoomOfWhatItReplaces(t *testing.T) {
	s := open(t, t.TempDir())
	s.LimitDisk(100_000)
	claim := s.ClaimDisk(threadOf("owner", "t"))
	for range 10 {
		noError(t, writeFile(t, s, claim, "draft", 40_000))
	}
	noError(t, claim.Close())
	expectUse(t, s, "owner", 40_000+diskroom.PerEntry)
}

func TestFilesThatAnOperatorDeletedStopCounting(t *testing.T) {
	s := open(t, t.TempDir())
	s.LimitDisk(100_000)
	for _, thread := range []string{"first", "second"} {
		claim := s.ClaimDisk(threadOf("owner", thread))
		noError(t, errors.Join(writeFile(t, s, claim, "f", 90_000), claim.Close(), s.filesOf(claim.thread).Remove()))
	}
}

func TestWhatADeadProcessReservedAndHalfReceivedIsGivenBack(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		s := d.open()
		claim := s.ClaimDisk(threadOf("owner", "t"))
		noError(t, errors.Join(claim.Expect(5<<20), writeFile(t, s, claim, "kept", 1000)))
		incoming := filepath.Join(s.filesOf(claim.thread).HostDir(), "..", "incoming")
		half, another := incoming+claim.ID(), incoming+"ANOTHER"
		noError(t, errors.Join(os.Mkdir(half, 0o700), os.Mkdir(another, 0o700), s.Close()))

		s = d.open()
		noError(t, s.SettleAbandoned(t.Context()))
		expectUse(t, s, "owner", 1000+diskroom.PerEntry)
		if _, err := os.Stat(half); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the half of an upload: %v", err)
		}
		noError(t, os.Remove(another)) // which an upload that has just begun would still need
	})
}

func TestNoUserTakesTheLastOfTheVolume(t *testing.T) {
	s := open(t, t.TempDir())
	s.LimitDisk(10 << 30)
	free := int64(900 << 20)
	s.freeSpace = func(string) (int64, error) { return free, nil }
	fill := func(user string) (mebibytes int64) {
		for claim := s.ClaimDisk(threadOf(user, "t")); claim.Take(1<<20) == nil; mebibytes++ {
			free -= 1 << 20
		}
		return mebibytes
	}
	first, second := fill("first"), fill("second")
	if first < 750 || first > 820 || second < 60 || free < 8<<20 {
		t.Errorf("of 900 MiB one user got %d, the next %d, and %d are left", first, second, free>>20)
	}
	noError(t, s.ClaimDisk(threadOf("light", "t")).Take(1<<20))
	if err := s.AddThread(t.Context(), record.Thread{UserID: "first", ID: "new"}); !strings.Contains(fmt.Sprint(err), "the server's disk has no room") {
		t.Errorf("the first user's next write: %v", err)
	}
	noError(t, s.Ping(t.Context()))
	free = 100 << 10 // as if another program had taken the rest
	isError(t, s.Ping(t.Context()), record.ErrUnavailable)
}

func TestAWriteReadsTheSameHoweverManyThreadsItsUserHas(t *testing.T) {
	s := open(t, t.TempDir())
	s.LimitDisk(1 << 30)
	db := watch(s)
	upload := func(thread int) {
		claim := s.ClaimDisk(threadOf("owner", fmt.Sprintf("%03d", thread)))
		noError(t, s.AddThread(t.Context(), record.Thread{UserID: "owner", ID: claim.thread.ThreadID}))
		noError(t, errors.Join(writeFile(t, s, claim, "f", 1), claim.Close()))
	}
	alone := db.bytesRead(func() { upload(0) })
	for i := range 30 {
		upload(1 + i)
	}
	noError(t, s.filesOf(threadOf("owner", "001")).Remove())
	before := must(s.DiskUse(t.Context(), "owner"))
	if among := db.bytesRead(func() { upload(99) }); among != alone {
		t.Errorf("it read %d bytes in the first thread, and %d later", alone, among)
	}
	// Had it walked the other folders, it would have noticed the one that is gone.
	expectUse(t, s, "owner", before+before/31)
}
