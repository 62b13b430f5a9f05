package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"

	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

// Each route is first shown to work on a shared instance of the stock go-sdk, so
// that finding nothing here means something.
func TestNothingPassesFromOneCallToTheNext(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "note.txt"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	request := fmt.Appendf(nil, `{"url":%q}`, server.URL)

	onEachResetPath(t, func(t *testing.T, engine *Engine) {
		for _, name := range []string{"smuggler", "smuggler_table", "smuggler_segment", "smuggler_global"} {
			wasm := wat.Guest(t, name)
			guest := start(t, engine, wasm, testConfig())
			for export := range guest.exports {
				route, ok := strings.CutPrefix(export, "hide_")
				if !ok {
					continue
				}
				shared := stock(t, wasm, extism.Manifest{AllowedHosts: []string{"127.0.0.1"}},
					wazero.NewModuleConfig().WithFSConfig(wazero.NewFSConfig().WithFSMount(os.DirFS(folder), "/mnt")))
				const clearedByStock = "extism_block"
				if route != clearedByStock && !carries(t, route, func(export string) (int32, error) {
					code, _, err := shared.Call(export, request)
					return int32(code), err
				}) {
					t.Errorf("%s carries nothing even on a shared instance", route)
				}
				if carries(t, route, func(export string) (int32, error) {
					result, err := guest.Call(t.Context(), export, request, &testHost{folder: folder})
					return result.Code, err
				}) {
					t.Errorf("%s carries a mark to the next call", route)
				}
			}
		}
	})
}

// carries reports whether hiding a mark changes what seeking it gives.
func carries(t *testing.T, route string, call func(export string) (int32, error)) bool {
	t.Helper()
	before, errBefore := call("seek_" + route)
	if code, err := call("hide_" + route); code != 0 || err != nil && !errors.Is(err, errOutsideBlock) {
		t.Fatalf("hiding in %s: %d, %v", route, code, err)
	}
	after, errAfter := call("seek_" + route)
	return before != after || (errBefore == nil) != (errAfter == nil)
}

func TestUnfinishedLineGoesToItsOwnCallsLog(t *testing.T) {
	guest := start(t, NewEngine(Options{}), wat.Guest(t, "smuggler"), testConfig())
	for range 2 {
		host := &testHost{}
		if _, err := guest.Call(t.Context(), "print", nil, host); err != nil || !slices.Equal(host.log, []string{"note.txt"}) {
			t.Errorf("got the log %q, and %v", host.log, err)
		}
	}
}

func TestInstanceIsReusedAfterGrowingAndNotAfterATrap(t *testing.T) {
	onEachResetPath(t, func(t *testing.T, engine *Engine) {
		guest := start(t, engine, wat.Guest(t, "smuggler"), testConfig())
		mustCall(t, guest, "hide_memory")
		first := guest.pool.idle[0]
		mustCall(t, guest, "hide_grown_memory")
		if !slices.Equal(guest.pool.idle, []*instance{first}) {
			t.Error("an instance that grew was not reused")
		}
		if _, err := guest.Call(t.Context(), "seek_memory_bounds", nil, &testHost{}); err == nil || len(guest.pool.idle) > 0 {
			t.Errorf("after %v, %d instances are kept", err, len(guest.pool.idle))
		}
	})
}

func TestStartUpRunsOnceAndInOrder(t *testing.T) {
	for _, reseeds := range []bool{false, true} {
		guest, err := NewEngine(Options{}).Start(t.Context(), wat.Guest(t, "dice"), testConfig())
		if err != nil {
			t.Fatal(err)
		}
		defer guest.Close()
		if err := guest.Ready(reseeds); err != nil {
			t.Fatal(err)
		}
		for range 3 {
			if steps := mustCall(t, guest, "steps").Code; steps != 1234 {
				t.Errorf("start-up ran the steps %d, want 1234", steps)
			}
		}
		// This guest does not reseed. If it says that it does, it is believed.
		if same := bytes.Equal(mustCall(t, guest, "roll").Output, mustCall(t, guest, "roll").Output); same != reseeds {
			t.Errorf("with reseeds %v, two calls share their randomness: %v (%s)", reseeds, same, guest.Unresettable())
		}
	}
}

func TestIdleInstancesAreReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		guest := start(t, NewEngine(Options{}), wat.Guest(t, "smuggler"), testConfig())
		idle := func() int {
			guest.pool.mu.Lock()
			defer guest.pool.mu.Unlock()
			return len(guest.pool.idle)
		}
		for range 20 {
			in, err := guest.instantiate()
			if err != nil {
				t.Fatal(err)
			}
			guest.pool.put(in)
		}
		if idle() != 16 {
			t.Errorf("the pool keeps %d instances, want its bound of 16", idle())
		}
		for range 18 {
			mustCall(t, guest, "seek_memory")
			time.Sleep(7 * time.Second)
		}
		if idle() != 1 {
			t.Errorf("%d instances are kept for one caller", idle())
		}
		time.Sleep(2 * time.Minute)
		if idle() != 0 {
			t.Errorf("%d instances are kept for no caller", idle())
		}
		mustCall(t, guest, "seek_memory")
	})
}

func TestInstanceIsReusedOnlyIfItsDescriptorsAreAsTheyBegan(t *testing.T) {
	guest := start(t, NewEngine(Options{}), wat.Guest(t, "opener"), testConfig())
	withNote := t.TempDir()
	if err := os.WriteFile(filepath.Join(withNote, "note.txt"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	call := func(export, folder string) int32 {
		result, err := guest.Call(t.Context(), export, nil, &testHost{folder: folder})
		if err != nil {
			t.Fatal(err)
		}
		return result.Code
	}
	for export, kept := range map[string]int{"open_and_close": 1, "leave_open": 0, "close_mount": 0, "list_mount": 0, "fail_to_list": 0} {
		if code := call(export, withNote); code != 0 || len(guest.pool.idle) != kept {
			t.Errorf("%s gave %d, and %d instances are kept", export, code, len(guest.pool.idle))
		}
		if code := call("leave_open", t.TempDir()); code != errnoNoEntry {
			t.Errorf("after %s, opening the file in another folder gave %d", export, code)
		}
	}
}
