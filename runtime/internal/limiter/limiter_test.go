package limiter

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// wait starts an Acquire that is expected to block, and gives its outcome later.
func wait(ctx context.Context, l *Limiter, who string) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- l.Acquire(ctx, who) }()
	synctest.Wait()
	return outcome
}

func acquire(t *testing.T, l *Limiter, callers ...string) {
	t.Helper()
	for _, who := range callers {
		if err := l.Acquire(t.Context(), who); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOneCallerGetsHalfOfTheSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(4, time.Second)
		acquire(t, l, "a", "a")
		began := time.Now()
		if err := l.Acquire(t.Context(), "a"); !errors.Is(err, ErrWaitedTooLong) || time.Since(began) != time.Second {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
		acquire(t, l, "b", "b")
	})
}

func TestFreeSlotGoesToWhoHoldsFewest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(4, time.Second)
		acquire(t, l, "a", "a", "b", "b")
		earlier, later := wait(t.Context(), l, "a"), wait(t.Context(), l, "c")
		l.Release("a")
		if err := <-later; err != nil {
			t.Errorf("the caller with no slot got %v", err)
		}
		if err := <-earlier; !errors.Is(err, ErrWaitedTooLong) {
			t.Errorf("the caller with a slot got %v", err)
		}
	})
}

func TestFullQueueRefusesAtOnceAndCancellingEmptiesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(1, time.Hour)
		acquire(t, l, "holder")
		ctx, cancel := context.WithCancel(t.Context())
		var waiting []<-chan error
		for _, who := range []string{"a", "b", "c", "d"} {
			for range 64 {
				waiting = append(waiting, wait(ctx, l, who))
			}
			if err := l.Acquire(ctx, who); !errors.Is(err, ErrQueueFull) {
				t.Errorf("past its share of the queue, %s got %v", who, err)
			}
		}
		if err := l.Acquire(ctx, "e"); !errors.Is(err, ErrQueueFull) {
			t.Errorf("past the end of the queue: %v", err)
		}
		cancel()
		for _, outcome := range waiting {
			if err := <-outcome; !errors.Is(err, context.Canceled) {
				t.Fatalf("a waiting call got %v", err)
			}
		}
		l.Release("holder")
		if len(l.callers)+len(l.waiting)+l.taken != 0 {
			t.Errorf("the limiter still remembers %+v", l)
		}
	})
}

func TestNeverMoreInsideThanSlots(t *testing.T) {
	l := New(3, 200*time.Microsecond)
	var inside atomic.Int32
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() {
			who := fmt.Sprint(i % 7)
			for range 100 {
				if l.Acquire(t.Context(), who) != nil {
					continue
				}
				if n := inside.Add(1); n > 3 {
					t.Errorf("%d are inside", n)
				}
				time.Sleep(10 * time.Microsecond)
				inside.Add(-1)
				l.Release(who)
			}
		})
	}
	callers.Wait()
	if len(l.callers)+l.taken != 0 {
		t.Errorf("the limiter still remembers %+v", l)
	}
}
