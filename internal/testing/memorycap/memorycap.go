// Package memorycap runs a test in a process of its own, which is ended if it takes too much memory.
package memorycap

import (
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

const childVariable = "DEERFLOW_CAPPED_TEST"

// Run runs body for the top-level test t, and fails if the process's resident memory passes
// limit bytes. That is measured only on Linux, and not under the race detector, which multiplies it.
func Run(t *testing.T, limit int64, body func()) {
	t.Helper()
	if os.Getenv(childVariable) != t.Name() {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), childVariable+"="+t.Name())
		output, err := child.CombinedOutput()
		t.Logf("%s", output)
		if err != nil {
			t.Fatal(err)
		}
		return
	}
	var peak atomic.Int64
	if info, _ := debug.ReadBuildInfo(); !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		go watch(limit, &peak)
	}
	body()
	t.Logf("at most %d MiB were resident, of a cap of %d MiB", peak.Load()>>20, limit>>20)
}

func watch(limit int64, peak *atomic.Int64) {
	for range time.Tick(5 * time.Millisecond) {
		statm, err := os.ReadFile("/proc/self/statm")
		if err != nil {
			return
		}
		var size, pages int64
		_, _ = fmt.Sscan(string(statm), &size, &pages)
		resident := pages * int64(os.Getpagesize())
		peak.Store(max(peak.Load(), resident))
		if resident > limit {
			fmt.Printf("%d MiB are resident, which is over the cap of %d MiB\n", resident>>20, limit>>20)
			os.Exit(1)
		}
	}
}
