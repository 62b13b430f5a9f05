package sandbox

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

func TestGuestCatchesWhatItThrows(t *testing.T) {
	guest := start(t, NewEngine(Options{}), wat.Guest(t, "thrower"), testConfig())
	for export, want := range map[string]int32{"ok": 0, "local": 12, "many_deep_throws": 1000, "delegate": 3, "rethrow": 1} {
		if got := mustCall(t, guest, export).Code; got != want {
			t.Errorf("%s gave %d, want %d", export, got, want)
		}
	}
	if idle := guest.Idle(); idle != 1 || guest.Unresettable() != "" {
		t.Errorf("%d instances are idle, and the guest is not reset because %q", idle, guest.Unresettable())
	}
}

func TestExceptionsPassNoLimitAndReachNoLaterCall(t *testing.T) {
	guest := start(t, NewEngine(Options{}), wat.Guest(t, "thrower"), testConfig())
	for export, want := range map[string]string{
		"uncaught": "threw an exception, and did not catch it", "null": "unreachable", "recursion": "stack overflow",
	} {
		if _, err := guest.Call(t.Context(), export, nil, &testHost{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %.200v, want %q", export, err, want)
		}
		if mustCall(t, guest, "ok").Code != 0 {
			t.Errorf("the call after %s caught an exception", export)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	if _, err := guest.Call(ctx, "catch_loop", nil, &testHost{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}
}

// Emscripten built this one, with the real C++ runtime.
func TestCxxGuestCatchesByType(t *testing.T) {
	guest := start(t, NewEngine(Options{}), guesttest.Wazero(t, "experimental/testdata/cpp_exceptions.wasm"), testConfig())
	for export, want := range map[string]int32{"test_no_throw": 42, "test_catch_specific": -1, "test_catch_base": 1, "test_rethrow": -42} {
		if got := mustCall(t, guest, export).Code; got != want {
			t.Errorf("%s gave %d, want %d", export, got, want)
		}
	}
}
