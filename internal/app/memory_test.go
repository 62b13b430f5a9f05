package app

import (
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/lead/prompt"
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

func TestARunThatOutlastsItsAgentLeavesNoMemory(t *testing.T) {
	a, _ := openWithTools(t, "memory: {debounce_seconds: 3600}")
	turn := middleware.MemoryTurn{Thread: agent.ThreadKey{UserID: "ann", ThreadID: "t"}, AgentName: "coder", Question: "I keep bees."}
	remembers := func() bool {
		if err := a.chainOptions(recipe{}).Memory.Observe(t.Context(), turn); err != nil {
			t.Fatal(err)
		}
		stored, _ := a.Store.LoadMemory(t.Context(), "ann", "coder")
		return stored != nil
	}
	if _, err := a.AddAgent(t.Context(), "ann", prompt.Agent{Name: "coder"}); err != nil || !remembers() {
		t.Fatalf("the agent remembers nothing: %v", err)
	}
	if err := a.RemoveAgent(t.Context(), "ann", "coder"); err != nil || remembers() {
		t.Errorf("its memory is back: %v", err)
	}
}
