package runtime

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func TestEveryCallStartsFromTheSameMemory(t *testing.T) {
	r := open(t, Options{}, probe(t))
	var users sync.WaitGroup
	for user := range 8 {
		users.Go(func() {
			for range 50 {
				if got := r.must(action("test.probe", "count", fmt.Sprint(user), "{}")); got != "[1,1]" {
					t.Errorf("a guest counted %s calls", got)
				}
			}
		})
	}
	users.Wait()
	if why := r.unresettable(); why != "" {
		t.Errorf("a Go guest is not reset, because %s", why)
	}
}

func TestRandomNumbersDifferBetweenCalls(t *testing.T) {
	r := open(t, Options{}, probe(t))
	seen := map[string]bool{}
	for range 50 {
		var drawn map[string]json.RawMessage
		if err := json.Unmarshal([]byte(r.must(probeAction("random", "{}"))), &drawn); err != nil {
			t.Fatal(err)
		}
		seen[string(drawn["math"])], seen[string(drawn["crypto"])] = true, true
	}
	if len(seen) != 100 {
		t.Errorf("100 draws gave %d values", len(seen))
	}
}

func TestClocksAndSleepAreReal(t *testing.T) {
	r := open(t, Options{}, probe(t))
	before := time.Now().Truncate(time.Microsecond)
	var got struct {
		Now   time.Time
		Slept time.Duration
	}
	if err := json.Unmarshal([]byte(r.must(probeAction("clock", "{}"))), &got); err != nil {
		t.Fatal(err)
	}
	if got.Now.Before(before) || got.Now.After(time.Now()) || got.Slept < 5*time.Millisecond || got.Slept > time.Since(before) {
		t.Errorf("at %v the guest saw %+v", before, got)
	}
}

func TestFailedCallKeepsNoWriteAndTheNextWorks(t *testing.T) {
	source := probe(t)
	source.Limits.Memory = 32 << 20
	r := open(t, Options{}, source)
	stored := 0
	for then, want := range map[string]struct {
		kind error
		text string
	}{
		"loop":     {ErrTimeout, ""},
		"sleep":    {ErrTimeout, ""},
		"panic":    {ErrFailed, "on purpose"},
		"crash":    {ErrFailed, "in another goroutine"},
		"exit":     {ErrFailed, "exited with status 2"},
		"hoard":    {ErrFailed, "memory limit of 32 MiB"},
		"recurse":  {ErrFailed, "limit of"},
		"refuse":   {ErrInvalidInput, "not that"},
		"fail":     {ErrFailed, "\uFFFD[2Jit broke"},
		"overflow": {ErrResultTooLarge, "70002 bytes"},
	} {
		patience := time.Minute
		if errors.Is(want.kind, ErrTimeout) {
			patience = 100 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		_, err := r.Call(ctx, probeTool("raise", `{"then":"`+then+`"}`))
		cancel()
		if !errors.Is(err, want.kind) || !strings.Contains(err.Error(), want.text) {
			t.Errorf("%s: got %v, want %v with %q", then, err, want.kind, want.text)
		}
		stored++
		if r.must(probeAction("raise", "{}")) != fmt.Sprint(stored) {
			t.Fatalf("%s kept its write", then)
		}
	}
}

func TestConcurrentCallsOfOneUserLoseNoUpdate(t *testing.T) {
	r := open(t, Options{}, probe(t))
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			for range 25 {
				r.must(probeAction("raise", "{}"))
			}
		})
	}
	calls.Wait()
	if own, other := r.must(probeAction("raise", "{}")), r.must(action("test.probe", "raise", "other", "{}")); own != "201" || other != "1" {
		t.Errorf("the counters are %s and %s", own, other)
	}
}

func TestCallsAreRefusedInTheContractsOrder(t *testing.T) {
	off := probe(t)
	off.Name, off.Config = "off", map[string]any{"enabled": false, "namespace": "test.off"}
	r := open(t, Options{}, probe(t), off)
	padded := func(size int) string { return "{" + strings.Repeat(" ", size-2) + "}" }
	for _, test := range []struct {
		call Call
		want error
	}{
		{action("test.none", "none", "owner", "["), ErrNoPlugin},
		{action("test.off", "none", "owner", "["), ErrNoHandler},
		{probeTool("count", "{}"), ErrNoHandler},
		{action("test.off", "count", "owner", padded(MaxInputBytes+1)), ErrDisabled},
		{probeAction("count", padded(MaxInputBytes)+"]"), ErrInputTooLarge},
		{probeAction("count", padded(MaxInputBytes)), nil},
		{probeAction("count", ""), ErrNotObject},
		{probeAction("count", "[]"), ErrNotObject},
		{probeAction("count", `{"a":`+strings.Repeat("[", 100)+strings.Repeat("]", 100)+"}"), ErrInvalidInput},
		{probeTool("say", `{"text":1}`), ErrSchema},
		{probeAction("say", `{"text":1}`), ErrInvalidInput},
		{action("test.probe", "count", "", "{}"), ErrFailed},
		{probeAction("say", `{"text":"not JSON"}`), ErrFailed},
	} {
		if _, err := r.Call(t.Context(), test.call); !errors.Is(err, test.want) {
			t.Errorf("%s %s %.30s: got %v, want %v", test.call.Kind, test.call.Name, test.call.Input, err, test.want)
		}
	}
}

func TestToolResultIsCountedAsTheModelReadsIt(t *testing.T) {
	r := open(t, Options{}, probe(t))
	saying := func(output string) Call {
		input, _ := json.Marshal(map[string]string{"text": output})
		return probeTool("say", string(input))
	}
	if got := r.must(saying(`{ "a": "\u4e2d\u003c\n", "n": 1.50 }`)); got != `{"a":"中<\n","n":1.50}` {
		t.Errorf("got %s", got)
	}
	exact := `"` + strings.Repeat(`\u4e2d`, 21844) + `ab"`
	if got := r.must(saying(exact)); len(got) != 64<<10 {
		t.Errorf("got %d bytes", len(got))
	}
	if _, err := r.Call(t.Context(), saying(strings.Replace(exact, "ab", "abc", 1))); !errors.Is(err, ErrResultTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestToolSeesOnlyTheUserIDAndActionNoThread(t *testing.T) {
	r := open(t, Options{}, probe(t))
	for kind, want := range map[bundle.Kind]string{
		bundle.Action: `{"principal":{"user_id":"u","is_admin":true,"is_internal":false,"roles":["editor"]},"thread":"","version":""}`,
		bundle.Tool:   `{"principal":{"user_id":"u","is_admin":false,"is_internal":false,"roles":[]},"thread":"t","version":""}`,
	} {
		call := probeAction("caller", "{}")
		call.Kind, call.ThreadID, call.Principal = kind, "t", identity.Principal{UserID: "u", IsAdmin: true, Roles: []string{"editor"}}
		if got := r.must(call); got != want {
			t.Errorf("%s: got %s", kind, got)
		}
	}
}

func TestModuleInMemoryMayReturnMoreThanAPlugin(t *testing.T) {
	r := open(t, Options{}, Source{Name: "embedded", Module: guesttest.Wasm(t, "testdata/guests/probe"), Limits: Limits{Result: 1 << 20}})
	if got := r.must(probeTool("raise", `{"then":"overflow"}`)); len(got) != 70_002 {
		t.Errorf("got %d bytes", len(got))
	}
}
