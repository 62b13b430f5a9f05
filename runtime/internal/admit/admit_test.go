package admit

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

// wait starts an Enter that is expected to block, and gives its outcome later.
func wait(ctx context.Context, g *Gate, who string) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- g.Enter(ctx, who) }()
	synctest.Wait()
	return outcome
}

func enter(t *testing.T, g *Gate, callers ...string) {
	t.Helper()
	for _, who := range callers {
		if err := g.Enter(t.Context(), who); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOneCallerGetsHalfOfThePlaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(4, time.Second)
		enter(t, g, "a", "a")
		began := time.Now()
		if err := g.Enter(t.Context(), "a"); !errors.Is(err, ErrWaitedTooLong) || time.Since(began) != time.Second {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
		enter(t, g, "b", "b")
	})
}

func TestFreePlaceGoesToWhoHoldsFewest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(4, time.Second)
		enter(t, g, "a", "a", "b", "b")
		earlier, later := wait(t.Context(), g, "a"), wait(t.Context(), g, "c")
		g.Leave("a")
		if err := <-later; err != nil {
			t.Errorf("the caller with no place got %v", err)
		}
		if err := <-earlier; !errors.Is(err, ErrWaitedTooLong) {
			t.Errorf("the caller with a place got %v", err)
		}
	})
}

func TestFullQueueRefusesAtOnceAndCancellingEmptiesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(1, time.Hour)
		enter(t, g, "holder")
		ctx, cancel := context.WithCancel(t.Context())
		var waiting []<-chan error
		for _, who := range []string{"a", "b", "c", "d"} {
			for range 64 {
				waiting = append(waiting, wait(ctx, g, who))
			}
			if err := g.Enter(ctx, who); !errors.Is(err, ErrQueueFull) {
				t.Errorf("past its share of the queue, %s got %v", who, err)
			}
		}
		if err := g.Enter(ctx, "e"); !errors.Is(err, ErrQueueFull) {
			t.Errorf("past the end of the queue: %v", err)
		}
		cancel()
		for _, outcome := range waiting {
			if err := <-outcome; !errors.Is(err, context.Canceled) {
				t.Fatalf("a waiting call got %v", err)
			}
		}
		if g.Leave("holder"); len(g.callers)+len(g.waiting)+g.taken != 0 {
			t.Errorf("the gate still remembers %+v", g)
		}
	})
}

func TestNeverMoreInsideThanPlaces(t *testing.T) {
	g := NewGate(3, 200*time.Microsecond)
	var inside atomic.Int32
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() {
			who := fmt.Sprint(i % 7)
			for range 100 {
				if g.Enter(t.Context(), who) != nil {
					continue
				}
				if n := inside.Add(1); n > 3 {
					t.Errorf("%d are inside", n)
				}
				time.Sleep(10 * time.Microsecond)
				inside.Add(-1)
				g.Leave(who)
			}
		})
	}
	if callers.Wait(); len(g.callers)+g.taken != 0 {
		t.Errorf("the gate still remembers %+v", g)
	}
}
