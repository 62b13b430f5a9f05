package app

import (
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
)

func TestDeletingAThreadTakesItsTurnsFromMemorysQueue(t *testing.T) {
	a, _ := openWithTools(t, "memory: {debounce_seconds: 3600}")
	key := agent.ThreadKey{UserID: "ann", ThreadID: "t"}
	queued := func() bool {
		stored, err := a.Store.LoadMemory(t.Context(), "ann", "")
		return err != nil || strings.Contains(string(stored), "bees")
	}
	if err := a.Memory.Observe(t.Context(), middleware.MemoryTurn{Thread: key, Question: "I keep bees."}); err != nil || !queued() {
		t.Fatalf("the turn was not queued: %v", err)
	}
	if err := a.DeleteThread(t.Context(), key); err != nil || queued() {
		t.Errorf("the turn is still queued: %v", err)
	}
}
