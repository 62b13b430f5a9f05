package model_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

var (
	owner = identity.Principal{UserID: "owner"}
	quiet = slog.New(slog.DiscardHandler)
)

// turn runs one turn as a newly started process would, and counts the tool's runs.
func turn(t *testing.T, dataDir string, c model.Config, text string) (runs int) {
	t.Helper()
	st, err := store.Open(dataDir)
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	tool := add
	tool.Run = func(context.Context, agent.Call) (agent.Result, error) {
		runs++
		return agent.Result{Text: "3"}, nil
	}
	a, err := agent.New(agent.Config{Model: open(t, c), Tools: []agent.Tool{tool}, Threads: agent.NewThreads(st.Checkpointer()), Thinking: true, Logger: quiet})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := a.Run(t.Context(), agent.Input{Principal: owner, ThreadID: "thread", Messages: []agent.Message{agent.Human(text)}}, nil); err != nil {
		t.Fatal(err)
	}
	return runs
}

func TestReasoningGoesBackUnchangedAlsoAfterARestart(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		s.Push(modeltest.Reply{Reasoning: thought, Calls: []modeltest.Call{{Name: "add", Args: `{"a":1}`}}}, modeltest.Say("It is 3."), modeltest.Say("Bye."))
		dataDir := t.TempDir()
		turn(t, dataDir, thinkingConfig(t, s), "Add.")
		turn(t, dataDir, thinkingConfig(t, s), "Thanks.")

		carrier := map[modeltest.Protocol]string{
			modeltest.Chat:      `"reasoning_content":`,
			modeltest.VLLM:      `"reasoning":`,
			modeltest.Gemini:    modeltest.GeminiSignature,
			modeltest.Responses: modeltest.Sign(thought),
			modeltest.Anthropic: modeltest.Sign(thought),
		}[s.Protocol]
		for i, req := range s.Requests()[1:] {
			if !strings.Contains(string(req.Body), carrier) || s.Protocol != modeltest.Gemini && (req.Messages[1].Reasoning != thought || !req.Thinking) {
				t.Errorf("request %d: %s", i+2, req.Body)
			}
		}
	})
}

func TestMalformedCallRunsNothingAndTheModelIsTold(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		s.Push(modeltest.Reply{Reasoning: thought, Calls: []modeltest.Call{
			{Name: "add", Args: `{"a":`}, {Name: "add", Args: `[1]`}, {Name: "a d d", Args: `{}`},
		}}, modeltest.Say("Sorry."))
		if runs := turn(t, t.TempDir(), thinkingConfig(t, s), "Add."); runs != 0 {
			t.Errorf("the tool ran %d times", runs)
		}
		results := lastRequest(s).Messages[2:]
		if len(results) != 3 {
			t.Fatalf("results = %+v", results)
		}
		for _, result := range results {
			if !strings.HasPrefix(result.Text, "Error") {
				t.Errorf("result = %q", result.Text)
			}
		}
	})
}
