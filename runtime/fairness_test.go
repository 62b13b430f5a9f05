package runtime

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

func TestWellBehavedPluginAnswersWhileTheRestAreContained(t *testing.T) {
	hostile := map[string][]string{
		"runaway": {"tight_loop", "branch_table_loop", "recursion", "indirect_recursion", "long_sleep", "huge_fills",
			"huge_copies", "ref_func_loop", "random_loop", "alloc_and_free_loop"},
		"greedy": {"grow_memory", "large_blocks", "tiny_blocks", "one_vast_block", "vars", "recursion", "wide_recursion",
			"huge_random", "many_subscriptions", "printing", "logging"},
		"greedy_table": {"grow_table"},
		"stray":        {"store_nowhere", "store_over_header", "store_after_free", "output_past_end", "exit_2"},
	}
	sources := []Source{probe(t)}
	for name, exports := range hostile {
		source := foreign(t, name, wat.Guest(t, name), exports...)
		source.Limits = Limits{Timeout: 300 * time.Millisecond, Memory: 32 << 20}
		sources = append(sources, source)
	}
	r := open(t, Options{}, sources...)

	var attacks sync.WaitGroup
	for name, exports := range hostile {
		for _, export := range exports {
			attacks.Go(func() {
				if _, err := r.Call(t.Context(), action(name, export, export, "{}")); !errors.Is(err, ErrTimeout) && !errors.Is(err, ErrFailed) {
					t.Errorf("%s: got %v", export, err)
				}
			})
		}
	}
	ctx, over := context.WithCancel(t.Context())
	go func() { attacks.Wait(); over() }()
	for n := 1; n == 1 || ctx.Err() == nil; n++ {
		if got := r.must(probeAction("raise", "{}")); got != fmt.Sprint(n) {
			t.Errorf("call %d gave %s", n, got)
		}
	}
}

func TestBusyUserIsRefusedAndOthersAreServed(t *testing.T) {
	source := probe(t)
	source.Limits.Concurrency = 2
	r := open(t, Options{}, source)
	ctx, disconnect := context.WithCancel(t.Context())
	var busy sync.WaitGroup
	busy.Go(func() {
		if _, err := r.Call(ctx, probeAction("raise", `{"then":"sleep"}`)); !errors.Is(err, context.Canceled) {
			t.Errorf("the cancelled call gave %v", err)
		}
	})
	r.awaitLog("sleeping", 1)

	if _, err := r.Call(t.Context(), probeAction("count", "{}")); !errors.Is(err, ErrOverloaded) {
		t.Errorf("past its share, a user got %v", err)
	}
	r.must(action("test.probe", "count", "other", "{}"))
	disconnect()
	busy.Wait()
	if got := r.must(probeAction("raise", "{}")); got != "1" {
		t.Errorf("after a cancelled call, the counter is %s", got)
	}
}

func TestCallPastTheMemoryBudgetIsOverloaded(t *testing.T) {
	r := open(t, Options{Budget: NewBudget(64 << 20)}, probe(t))
	if _, err := r.Call(t.Context(), probeAction("raise", `{"then":"hoard"}`)); !errors.Is(err, ErrOverloaded) {
		t.Errorf("got %v", err)
	}
	r.must(probeAction("count", "{}"))
}
