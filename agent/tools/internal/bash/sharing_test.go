package bash

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/internal/testing/memorycap"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func budgetOf(bytes int64) func(*builtin.Options) {
	return func(o *builtin.Options) { o.Budget = runtime.NewBudget(bytes) }
}

// sleepers starts n commands for a user that sleep after their work, and returns once awaited of them do.
func (r rig) sleepers(t *testing.T, user string, n, awaited int, work string) (wake func()) {
	thread := agent.ThreadKey{UserID: user, ThreadID: "sleep"}
	ctx, cancel := context.WithCancel(t.Context())
	var commands sync.WaitGroup
	for i := range n {
		commands.Go(func() {
			result, err := r.Run(ctx, thread, fmt.Sprintf("%s; touch asleep%d; sleep 600", work, i))
			if !errors.Is(err, context.Canceled) {
				t.Errorf("a command of %s ended with %q, %v", user, result.Text, err)
			}
		})
	}
	wake = func() { cancel(); commands.Wait() }
	t.Cleanup(wake)
	workspace := filepath.Join(filesOf(r.common.DataDir, thread).HostDir(), "workspace")
	for deadline := time.Now().Add(time.Minute); !t.Failed(); time.Sleep(10 * time.Millisecond) {
		if asleep, _ := os.ReadDir(workspace); len(asleep) >= awaited {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("%d commands of %s sleep, want %d", len(asleep), user, awaited)
		}
	}
	return wake
}

func testSleepersStopNobody(t *testing.T, r rig) {
	defer r.sleepers(t, "first", 64, 42, ":")()
	defer r.sleepers(t, "second", 64, 10, ":")()
	r.expect(t, "awake", "echo $((6 * 7))", "42")
}

func TestOthersCommandsRunBesideHeavyOnes(t *testing.T) {
	t.Parallel()
	memorycap.Run(t, 2<<30, func() {
		r := open(t, Options{}, budgetOf(0))
		testSleepersStopNobody(t, r)

		const fill = `x=0123456789abcdef; for i in {1..19}; do x=$x$x; done; for i in {1..20}; do a[i]=$x$i; done`
		r.sleepers(t, "heavy", 4, 4, fill)
		if held, _ := r.common.Memory().Load(); held < 1<<30 {
			t.Fatalf("the four commands hold only %d MiB", held>>20)
		}
		r.expect(t, "awake", "echo '[42]' | jq '.[0]'", "42")
	})
}

// A shell waits for its program, so if the budget saw the two apart, it would see no deadlock.
func TestPipelinesThatOutgrowTheirUsersShareAllFinish(t *testing.T) {
	t.Parallel()
	r := open(t, Options{}, budgetOf(128<<20))
	var commands sync.WaitGroup
	for range 20 {
		commands.Go(func() { r.expect(t, "pipes", `sleep 0.2; jq -n '[range(100000)] | length'`, "100000") })
	}
	commands.Wait()
	if held, _ := r.common.Memory().Load(); held != 0 {
		t.Errorf("%d bytes are still held", held)
	}
}
