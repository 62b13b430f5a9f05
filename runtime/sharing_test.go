package runtime

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/contention/fair"
	"github.com/deerflow-wasm/deerflow/internal/testing/memorycap"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const forEver = `"ms":3600000`

// tenant is the probe with the handlers that occupy memory and locks.
func tenant(t *testing.T) Source {
	source := probe(t)
	source.Config, source.GrantAsked, source.Limits.Timeout = map[string]any{"tenant": true}, true, time.Hour
	return source
}

func toolAs(user, name, input string) Call {
	call := action("test.probe", name, user, input)
	call.Kind = bundle.Tool
	return call
}

// crowd makes calls that go on until they are cancelled.
type crowd struct {
	context.Context
	cancel context.CancelFunc
	calls  sync.WaitGroup
}

func newCrowd(t *testing.T) *crowd {
	c := &crowd{}
	c.Context, c.cancel = context.WithCancel(t.Context())
	t.Cleanup(c.leave)
	return c
}

func (c *crowd) add(r *testRegistry, n int, call Call) {
	for range n {
		c.calls.Go(func() {
			if _, err := r.Call(c, call); !errors.Is(err, context.Canceled) {
				r.t.Errorf("a call of %s ended with %v", call.Principal.UserID, err)
			}
		})
	}
}

func (c *crowd) leave() {
	c.cancel()
	c.calls.Wait()
}

func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never:", what)
		}
	}
}

func wantNothingHeld(t *testing.T, budget *Budget, r *testRegistry) {
	t.Helper()
	usage := r.Plugins()[0].Usage()
	if held, _ := (*fair.Pool)(budget).Load(); held != 0 || usage != (Usage{Idle: usage.Idle}) {
		t.Errorf("with no call under way, %d bytes are held, and the plugin has %+v", held, usage)
	}
}

func TestHeavyUserLeavesMemoryForOthersInEveryRegistry(t *testing.T) {
	t.Parallel()
	memorycap.Run(t, 2<<30, func() {
		budget := NewBudget(0)
		first, second := open(t, Options{Budget: budget}, tenant(t)), open(t, Options{Budget: budget}, tenant(t))
		greedy, heavy := newCrowd(t), toolAs("greedy", "hold", `{"mib":112,`+forEver+`}`)
		greedy.add(first, 8, heavy)
		first.awaitLog("holding", 8)
		greedy.add(second, 10, heavy) // All of these would take the process past its cap.
		until(t, "the user's share is full", func() bool {
			_, waiting := (*fair.Pool)(budget).Load()
			return waiting > 0 && waiting+second.logged("holding") == 10
		})

		for _, r := range []*testRegistry{first, second} {
			r.must(action("test.probe", "count", "light", "{}"))
			r.must(action("test.probe", "hold", "also heavy", `{"mib":112}`))
		}
		if _, err := first.Call(t.Context(), action("test.probe", "hold", "greedy", `{"mib":112}`)); !errors.Is(err, ErrOverloaded) {
			t.Errorf("an action past its user's share got %v", err)
		}
		greedy.leave()
		wantNothingHeld(t, budget, first)
	})
}

func TestLoneUsersToolCallsWaitTheirTurn(t *testing.T) {
	t.Parallel()
	memorycap.Run(t, 384<<20, func() {
		budget := NewBudget(256 << 20)
		r := open(t, Options{Budget: budget}, tenant(t))
		var calls sync.WaitGroup
		for range 20 {
			calls.Go(func() { r.must(toolAs("alone", "hold", `{"mib":40,"ms":400}`)) })
		}
		calls.Wait()
		wantNothingHeld(t, budget, r)
	})
}

func TestOwnStorageWaitsNeitherForTheSharedLockNorForItsWaiters(t *testing.T) {
	t.Parallel()
	budget := NewBudget(0)
	r := open(t, Options{Budget: budget}, tenant(t))
	r.must(toolAs("slow", "share", "{}"))
	r.must(action("test.probe", "raise", "slow", "{}"))
	waiters := newCrowd(t)
	waiters.add(r, 1, toolAs("slow", "share", "{"+forEver+"}"))
	r.awaitLog("locked", 2)
	for user := range 8 { // These are three times as many calls as there are slots.
		waiters.add(r, 6, toolAs(fmt.Sprint(user), "share", "{"+forEver+"}"))
	}
	r.awaitLog("locking", 50)

	if got := r.must(action("test.probe", "raise", "private", "{}")); got != "1" {
		t.Errorf("a private write gave %s", got)
	}
	if got := r.must(action("test.probe", "peek", "slow", "{}")); got != "[1,1]" {
		t.Errorf("a peek at two locked scopes gave %s", got)
	}
	until(t, "only the lock's holder has a slot", func() bool { return r.Plugins()[0].Usage().Running == 1 })
	waiters.leave()
	wantNothingHeld(t, budget, r)
}

func TestCallsThatLentTheirSlotsLoseNoUpdate(t *testing.T) {
	t.Parallel()
	budget, source := NewBudget(0), tenant(t)
	source.Limits.Concurrency = 3
	r := open(t, Options{Budget: budget}, source)
	var calls sync.WaitGroup
	for i := range 30 {
		calls.Go(func() { r.must(toolAs(fmt.Sprint(i%5), "share", `{"ms":15}`)) })
	}
	calls.Wait()
	if got := r.must(action("test.probe", "peek", "0", "{}")); got != "[0,30]" {
		t.Errorf("the counters are %s", got)
	}
	wantNothingHeld(t, budget, r)
}

func TestOnlyAnActionSeesRoles(t *testing.T) {
	for _, kind := range append(bundle.Kinds(), "yet to be invented") {
		if sees := (Call{Kind: kind}).forHost(t.Context(), kind.Traits()).SeesRoles; sees != (kind == bundle.Action) {
			t.Errorf("a handler of the kind %q sees roles: %v", kind, sees)
		}
	}
}
