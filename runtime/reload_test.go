package runtime

import (
	"context"
	"fmt"
	goruntime "runtime"
	"slices"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

// The tests of the deerflow command do this to a server too, and measure its memory.
func TestEachOf200ReloadsIsOneStepAndFreesWhatItReplaces(t *testing.T) {
	module := wat.Guest(t, "stray")
	var sets [2][]Source
	for i := range sets {
		module = append(slices.Clone(module), "\x00\x02\x01v"...) // an empty custom section
		for _, namespace := range []string{"test.a", "test.b"} {
			source := foreign(t, namespace, module, "ok")
			source.TrustedUI = i == 1 // tells the sets apart
			sets[i] = append(sets[i], source)
		}
	}
	r := open(t, Options{}, sets[1]...)
	goroutines := goruntime.NumGoroutine()

	ctx, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	for user, source := range sets[0] {
		callers.Go(func() {
			for ctx.Err() == nil && !t.Failed() {
				r.must(action(source.Name, "ok", fmt.Sprint(user), "{}"))
				if both := r.Plugins(); len(both) != 2 || both[0].TrustedUI() != both[1].TrustedUI() {
					t.Error("a part of one set served with a part of another")
				}
				goruntime.Gosched()
			}
		})
	}
	var replaced []weak.Pointer[Plugin]
	for i := range 200 {
		for _, p := range r.Plugins() {
			replaced = append(replaced, weak.Make(p))
		}
		r.mustLoad(sets[i%2]...)
	}
	stop()
	callers.Wait()
	r.Settle()

	for deadline := time.Now().Add(30 * time.Second); len(replaced) > 0 || goruntime.NumGoroutine() > goroutines+10; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d old versions are still in memory, and the goroutines went from %d to %d", len(replaced), goroutines, goruntime.NumGoroutine())
		}
		goruntime.GC()
		replaced = slices.DeleteFunc(replaced, func(p weak.Pointer[Plugin]) bool { return p.Value() == nil })
	}
}
