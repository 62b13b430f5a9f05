package boltdb

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

const numbers kv.Table = "numbers"

func open(t testing.TB) *DB {
	t.Helper()
	d, err := Open(filepath.Join(t.TempDir(), "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Close() })
	return d
}

func putNumber(tx kv.Tx, name any, n int) error {
	return tx.Put(numbers, fmt.Append(nil, name), fmt.Append(nil, n))
}

// together runs the writes as one group, in order: it holds a commit open until all are queued.
func together(s *DB, writes ...func(kv.Tx) error) []error {
	var wg sync.WaitGroup
	holding, release := make(chan struct{}), make(chan struct{})
	wg.Go(func() {
		_ = s.Update(context.Background(), nil, func(kv.Tx) error {
			close(holding)
			<-release
			return nil
		})
	})
	<-holding
	errs := make([]error, len(writes))
	for i, fn := range writes {
		wg.Go(func() { errs[i] = s.Update(context.Background(), nil, fn) })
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
	s := open(t)
	perTransaction := map[int]int{}
	writes := make([]func(kv.Tx) error, maxGroup+10)
	for i := range writes {
		writes[i] = func(within kv.Tx) error {
			perTransaction[within.(tx).bolt.ID()]++
			return putNumber(within, i, i)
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
	s := open(t)
	refused := errors.New("refused")
	put := func(n int, then func() error) func(kv.Tx) error {
		return func(tx kv.Tx) error { return errors.Join(putNumber(tx, n, n), then()) }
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
	s := open(t)
	var wg sync.WaitGroup
	for w := range 32 {
		wg.Go(func() {
			for range 5 {
				err := s.Update(t.Context(), nil, func(tx kv.Tx) error {
					text, _, _ := tx.Get(numbers, []byte("count"))
					n, _ := strconv.Atoi(string(text))
					if err := putNumber(tx, "count", n+1); err != nil || w%4 != 0 {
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
	s := open(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := s.Update(ctx, nil, func(tx kv.Tx) error { return putNumber(tx, "n", 1) })
	if !errors.Is(err, context.Canceled) || len(allNumbers(t, s)) != 0 {
		t.Errorf("got %v, and stored %v", err, allNumbers(t, s))
	}
}

func allNumbers(t *testing.T, s *DB) []int {
	t.Helper()
	var all []int
	err := s.View(t.Context(), func(tx kv.Tx) error {
		return tx.Scan(numbers, kv.Range{}, func(_, text []byte) bool {
			n, _ := strconv.Atoi(string(text))
			all = append(all, n)
			return true
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func BenchmarkUpdate(b *testing.B) {
	for _, writers := range []int{1, 64} {
		b.Run(fmt.Sprint(writers, "-writers"), func(b *testing.B) {
			s := open(b)
			var done atomic.Int64
			var wg sync.WaitGroup
			b.ResetTimer()
			for w := range writers {
				wg.Go(func() {
					for n := done.Add(1); n <= int64(b.N); n = done.Add(1) {
						if err := s.Update(b.Context(), nil, func(tx kv.Tx) error { return putNumber(tx, w, int(n)) }); err != nil {
							b.Error(err)
						}
					}
				})
			}
			wg.Wait()
		})
	}
}
