package fair

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// later starts work that may block, and gives its outcome when there is one.
func later(work func() error) chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- work() }()
	synctest.Wait()
	return outcome
}

func queue(ctx context.Context, p *Pool, who string, n int64) chan error {
	return later(func() error {
		_, err := p.Acquire(ctx, who, n)
		return err
	})
}

func answered(outcome chan error) bool {
	synctest.Wait()
	return len(outcome) > 0
}

// fill starts jobs of weight n for who until one would wait.
func fill(p *Pool, who string, n int64) (holds []*Hold) {
	for h := p.Try(who, n); h != nil; h = p.Try(who, n) {
		holds = append(holds, h)
	}
	return holds
}

func TestEachGreedyUserLeavesRoomForTheNext(t *testing.T) {
	for _, c := range []struct {
		Options
		want string
	}{
		{Options{Capacity: 1}, "[1 0 0 0 0 0]"},
		{Options{Capacity: 2}, "[1 1 0 0 0 0]"},
		{Options{Capacity: 16}, "[11 2 1 1 1 0]"},
		{Options{Capacity: 16, PerUser: 2}, "[2 2 2 2 2 2]"},
		{Options{Capacity: 2048, Small: 32}, "[1344 336 84 32 32 32]"},
	} {
		p := New(c.Options)
		var got []int
		for user := range 6 {
			got = append(got, len(fill(p, fmt.Sprint(user), 1)))
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%+v: six users in turn got %v, want %s", c.Options, got, c.want)
		}
	}
}

func TestWhatComesFreeGoesToWhoHoldsLeast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Options{Capacity: 2})
		first, _ := p.Try("a", 1), p.Try("b", 1)
		heavier, earlier, last := queue(t.Context(), p, "b", 1), queue(t.Context(), p, "c", 1), queue(t.Context(), p, "d", 1)
		first.Release()
		if answered(heavier) || !answered(earlier) || answered(last) {
			t.Error("the slot did not go to the first of those who hold nothing")
		}
	})
}

func TestFullQueueRefusesAtOnceButTakesANewcomer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Options{Capacity: 1, Queue: 8})
		holder := p.Try("holder", 1)
		ctx, cancel := context.WithCancel(t.Context())
		var waiting []chan error
		join := func(who string, want error) {
			t.Helper()
			outcome := queue(ctx, p, who, 1)
			if want == nil {
				waiting = append(waiting, outcome)
			} else if !answered(outcome) || !errors.Is(<-outcome, want) {
				t.Errorf("%s was not refused", who)
			}
		}
		for _, who := range []string{"a", "b", "c", "d"} {
			join(who, nil)
			join(who, nil)
			join(who, ErrQueueFull)
		}
		for newcomer := range 8 {
			join(fmt.Sprint(newcomer), nil)
			join(fmt.Sprint(newcomer), ErrQueueFull)
		}
		join("one too many", ErrQueueFull)
		cancel()
		for _, outcome := range waiting {
			if err := <-outcome; !errors.Is(err, context.Canceled) {
				t.Fatalf("a waiting job got %v", err)
			}
		}
		holder.Release()
		wantEmpty(t, p)
	})
}

func TestHeaviestJobIsServedAmongLighterOnesAndAHeavierOneRefused(t *testing.T) {
	for _, lighter := range []string{"heavy", "another"} {
		synctest.Test(t, func(t *testing.T) {
			p := New(Options{Capacity: 1000, Small: 10})
			if _, err := p.Acquire(t.Context(), "heavy", p.Largest()+1); !errors.Is(err, ErrTooLarge) {
				t.Errorf("a job that could never fit got %v", err)
			}
			running := p.Try(lighter, 100)
			heavy := queue(t.Context(), p, "heavy", p.Largest())
			for range 12 { // These overlap, so the pool would never be empty.
				if next := p.Try(lighter, 100); next != nil {
					running.Release()
					running = next
				}
			}
			if small := p.Try("third", 10); small == nil {
				t.Error("a small job stayed behind the heavy one")
			} else {
				small.Release()
			}
			if p.Try(lighter, 100) != nil {
				t.Errorf("%s's jobs overtake for ever", lighter)
			}
			running.Release()
			if err := <-heavy; err != nil {
				t.Error(err)
			}
		})
	}
}

// growTogether runs jobs that each grow to size in steps, and counts those that fail.
func growTogether(t *testing.T, p *Pool, users []string, size int64) int32 {
	var failed atomic.Int32
	var jobs sync.WaitGroup
	for _, who := range users {
		jobs.Go(func() {
			h, err := p.Acquire(t.Context(), who, 4)
			if err != nil {
				t.Error(err)
				return
			}
			defer h.Release()
			for held := int64(4); held < size; held += 4 {
				time.Sleep(time.Millisecond)
				if err := h.Grow(t.Context(), 4); errors.Is(err, ErrDeadlock) {
					failed.Add(1)
					return
				} else if err != nil {
					t.Error(err)
				}
			}
			time.Sleep(time.Second)
		})
	}
	jobs.Wait()
	wantEmpty(t, p)
	return failed.Load()
}

func TestJobsThatOutgrowTheirUsersShareTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if failed := growTogether(t, New(Options{Capacity: 2048, Small: 32}), make([]string, 20), 300); failed > 0 {
			t.Errorf("%d of 20 failed", failed)
		}
	})
}

func TestDeadlockCostsOnlySomeOfItsJobs(t *testing.T) {
	for _, users := range [][]string{{"a", "a", "a"}, {"a", "b", "c"}} {
		synctest.Test(t, func(t *testing.T) {
			if failed := growTogether(t, New(Options{Capacity: 2048, Small: 32}), users, 1200); failed == 0 || failed == 3 {
				t.Errorf("%v: %d of 3 failed", users, failed)
			}
		})
	}
}

func TestReleaseEndsAWaitToGrow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Options{Capacity: 100})
		holds := fill(p, "a", 10)
		growing := later(func() error { return holds[0].Grow(t.Context(), 10) })
		for _, h := range holds {
			h.Release()
			h.Shrink(5)
			h.Release()
		}
		if <-growing == nil || holds[0].TryGrow(1) {
			t.Error("a job grew after its end")
		}
		wantEmpty(t, p)
	})
}

func wantEmpty(t *testing.T, p *Pool) {
	t.Helper()
	if held, waiting := p.Load(); held != 0 || waiting+len(p.users)+p.running != 0 {
		t.Errorf("the pool still remembers %+v", p)
	}
}

// Whatever three users do, the capacity holds, every request is answered, and a fourth's small job starts at once.
func TestRandomJobsKeepThePromises(t *testing.T) {
	for seed := range uint64(100) {
		synctest.Test(t, func(t *testing.T) {
			capacity := 256 + rand.New(rand.NewPCG(seed, 0)).Int64N(4000)
			p := New(Options{Capacity: capacity, Small: capacity / 64, Queue: 32})
			var held atomic.Int64
			count := func(n int64) {
				if now := held.Add(n); now > capacity {
					t.Errorf("seed %d: %d of %d are held", seed, now, capacity)
				}
			}
			var jobs sync.WaitGroup
			for job := range uint64(40) {
				jobs.Go(func() { randomJob(t.Context(), p, rand.New(rand.NewPCG(seed, job+1)), count) })
			}
			for range 200 {
				time.Sleep(time.Millisecond)
				h := p.Try("light", capacity/64)
				if h == nil {
					t.Errorf("seed %d: a small job had to wait", seed)
					break
				}
				h.Release()
			}
			jobs.Wait() // synctest fails the test if any waits for ever.
			wantEmpty(t, p)
		})
	}
}

func randomJob(ctx context.Context, p *Pool, random *rand.Rand, count func(int64)) {
	pause := func() { time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond) }
	weight := func() int64 { return random.Int64N(p.options.Capacity >> random.IntN(8)) }
	if random.IntN(4) == 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 30*time.Millisecond)
		defer cancel()
	}
	pause()
	size := weight()
	h, err := p.Acquire(ctx, fmt.Sprint(random.IntN(3)), size)
	if err != nil {
		return
	}
	count(size)
	for range 5 {
		pause()
		switch n, step := weight(), random.IntN(3); {
		case step == 0:
			n = min(n, size)
			size -= n
			count(-n)
			h.Shrink(n)
		case step == 1 && h.TryGrow(n), step == 2 && h.Grow(ctx, n) == nil:
			size += n
			count(n)
		}
	}
	count(-size)
	h.Release()
}
