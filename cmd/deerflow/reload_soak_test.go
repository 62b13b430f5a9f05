//go:build ship && linux

package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// holdings are what a process has of the system's.
type holdings struct{ mebibytes, descriptors, mappings int }

func holdingsOf(t *testing.T, pid int) holdings {
	proc := fmt.Sprintf("/proc/%d/", pid)
	rollup, err := os.ReadFile(proc + "smaps_rollup")
	must(t, err)
	kib, err := strconv.Atoi(string(regexp.MustCompile(`Rss: +(\d+)`).FindSubmatch(rollup)[1]))
	must(t, err)
	descriptors, err := os.ReadDir(proc + "fd")
	must(t, err)
	mappings, err := os.ReadFile(proc + "maps")
	must(t, err)
	return holdings{kib >> 10, len(descriptors), strings.Count(string(mappings), "\n")}
}

// Each reload brings a module with other bytes than the last, so that its native code,
// snapshot and instances all have to be made, and the last one's freed.
func TestShip200ReloadsUnderLoadFailNoCallAndLeakNoMemory(t *testing.T) {
	const (
		raise = "POST /api/plugins/test.probe/actions/raise"
		users = 4
	)
	d := newDeployment(t)
	module := string(guesttest.Wasm(t, "testdata/guests/probe"))
	d.write("v0/plugin.wasm", module)
	d.write("v1/plugin.wasm", module+"\x00\x02\x01v") // an empty custom section
	var tokens []string
	for user := range users {
		tokens = append(tokens, d.signUp(fmt.Sprintf("user%d@example.com", user)))
	}
	s, version := d.serve(), 0
	reload := func() {
		version++
		d.write("config.yaml", fmt.Sprintf("plugins: [{name: probe, use: ./v%d, config: {version: v%d}}]", version%2, version))
		must(t, s.cmd.Process.Signal(syscall.SIGHUP))
		s.await(`audit=reload loaded=\[probe\] failed=\[\]`)
		expectContains(t, s.expect(200, tokens[0], "POST /api/plugins/test.probe/actions/caller", "{}"), fmt.Sprintf(`"version":"v%d"`, version))
	}
	reload()

	var counts [users]int
	var calls atomic.Int64
	underLoad := func(reloads int) holdings {
		ctx, stop := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		defer callers.Wait()
		defer stop()
		for user, token := range tokens {
			callers.Go(func() {
				for ctx.Err() == nil && !t.Failed() {
					counts[user]++
					if got := strings.TrimSpace(s.expect(200, token, raise, "{}")); got != strconv.Itoa(counts[user]) {
						t.Errorf("a user's call number %d found the count at %s", counts[user], got)
					}
					calls.Add(1)
				}
			})
		}
		for range reloads {
			reload()
		}
		stop()
		callers.Wait()
		for range 3 { // each ends with a collection, and native code goes only with its finalizer
			reload()
		}
		return holdingsOf(t, s.cmd.Process.Pid)
	}
	before := underLoad(10)
	calls.Store(0)
	after := underLoad(200)
	t.Logf("%d calls during 200 reloads; the server held %+v before and %+v after", calls.Load(), before, after)
	if calls.Load() < 200 {
		t.Errorf("%d calls are no load", calls.Load())
	}
	// One version that is not freed holds about 2 MiB, a descriptor and several mappings.
	if after.mebibytes > before.mebibytes+64 || after.descriptors > before.descriptors+20 || after.mappings > before.mappings+100 {
		t.Error("the server has kept some of the old versions")
	}
}
