package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	bolt "go.etcd.io/bbolt"
)

const numbers table[int] = "numbers"

// together runs the writes as one group, in order: it holds a commit open until all are queued.
func together(s *Store, writes ...func(*bolt.Tx) error) []error {
	var wg sync.WaitGroup
	holding, release := make(chan struct{}), make(chan struct{})
	wg.Go(func() {
		_ = s.update(context.Background(), func(*bolt.Tx) error {
			close(holding)
			<-release
			return nil
		})
	})
	<-holding
	errs := make([]error, len(writes))
	for i, fn := range writes {
		wg.Go(func() { errs[i] = s.update(context.Background(), fn) })
		for queued := 0; queued <= i; runtime.Gosched() {
			s.writes.mu.Lock()
			queued = len(s.writes.waiting)
			s.writes.mu.Unlock()
		}
	}
	close(release)
	wg.Wait()
	return errs
}

func TestWaitingWritersShareATransaction(t *testing.T) {
	s := open(t, t.TempDir())
	perTransaction := map[int]int{}
	writes := make([]func(*bolt.Tx) error, maxGroup+10)
	for i := range writes {
		writes[i] = func(tx *bolt.Tx) error {
			perTransaction[tx.ID()]++
			return numbers.put(tx, key(fmt.Sprint(i)), i)
		}
	}
	if err := errors.Join(together(s, writes...)...); err != nil {
		t.Fatal(err)
	}
	if len(perTransaction) != 2 {
		t.Errorf("writes per transaction: %v; want one full group and the rest", perTransaction)
	}
	if got := allNumbers(t, s); len(got) != len(writes) {
		t.Errorf("%d of %d writes were stored", len(got), len(writes))
	}
}

func TestAFailedWriteLeavesNothingAndSparesItsGroup(t *testing.T) {
	s := open(t, t.TempDir())
	refused := errors.New("refused")
	put := func(n int, then func() error) func(*bolt.Tx) error {
		return func(tx *bolt.Tx) error { return errors.Join(numbers.put(tx, key(fmt.Sprint(n)), n), then()) }
	}
	ok, fail, crash := func() error { return nil }, func() error { return refused }, func() error { panic("bug") }

	errs := together(s, put(0, fail), put(1, ok), put(2, fail), put(3, crash), put(4, ok))

	if !errors.Is(errs[0], refused) || errs[1] != nil || !errors.Is(errs[2], refused) || errs[3] == nil || errs[4] != nil {
		t.Errorf("errors: %v", errs)
	}
	if got := fmt.Sprint(allNumbers(t, s)); got != "[1 4]" {
		t.Errorf("stored %s, want [1 4]", got)
	}
}

func TestRepeatedWritesApplyOnce(t *testing.T) {
	s := open(t, t.TempDir())
	var wg sync.WaitGroup
	for w := range 32 {
		wg.Go(func() {
			for range 5 {
				err := s.update(t.Context(), func(tx *bolt.Tx) error {
					n, _ := numbers.get(tx, key("count"))
					if err := numbers.put(tx, key("count"), n+1); err != nil || w%4 != 0 {
						return err
					}
					return errors.New("refused")
				})
				if (err != nil) != (w%4 == 0) {
					t.Errorf("writer %d: %v", w, err)
				}
			}
		})
	}
	wg.Wait()
	if got := allNumbers(t, s); got[0] != 24*5 {
		t.Errorf("count is %d, want %d", got[0], 24*5)
	}
}

func TestACancelledWriteIsNotApplied(t *testing.T) {
	s := open(t, t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := s.update(ctx, func(tx *bolt.Tx) error { return numbers.put(tx, key("n"), 1) })
	if !errors.Is(err, context.Canceled) || len(allNumbers(t, s)) != 0 {
		t.Errorf("got %v, and stored %v", err, allNumbers(t, s))
	}
}

func allNumbers(t *testing.T, s *Store) []int {
	t.Helper()
	all, err := read(t.Context(), s, func(tx *bolt.Tx) ([]int, error) { return numbers.list(tx, nil) })
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func BenchmarkUpdate(b *testing.B) {
	for _, writers := range []int{1, 64} {
		b.Run(fmt.Sprint(writers, "-writers"), func(b *testing.B) {
			s := open(b, b.TempDir())
			var done atomic.Int64
			var wg sync.WaitGroup
			b.ResetTimer()
			for w := range writers {
				wg.Go(func() {
					for n := done.Add(1); n <= int64(b.N); n = done.Add(1) {
						if err := s.update(b.Context(), func(tx *bolt.Tx) error { return numbers.put(tx, key(fmt.Sprint(w)), int(n)) }); err != nil {
							b.Error(err)
						}
					}
				})
			}
			wg.Wait()
		})
	}
}
