package deerflow_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestOnlyADebugLogHasWhatUsersAndModelsWrite(t *testing.T) {
	for _, level := range []slog.Level{slog.LevelInfo, slog.LevelDebug} {
		s := newSite(t,
			modeltest.Reply{Calls: []modeltest.Call{
				{Name: "bash", Args: `{"command":"cat <<END\nprivate-command\nEND"}`}, {Name: "bash", Args: `{"command":"echo 'private-word"}`}, {Name: "fail", Args: "{}"},
			}},
			modeltest.Say("ok"),
			modeltest.Reply{Status: 422, Error: "bad input: private-turn"},
			modeltest.Reply{Status: 422, Error: "bad input: private-memory"},
		)
		s.configure("memory: {debounce_seconds: 3600}")
		var log strings.Builder
		client := s.open(deerflow.Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: level})), Tools: []agent.Tool{
			plainTool("bash", func(context.Context, agent.Call) string { return "ran" }),
			{Name: "fail", Run: func(context.Context, agent.Call) (agent.Result, error) {
				return agent.Result{}, errors.New("no private-file")
			}},
		}})
		s.collect(client.Stream(t.Context(), "one"))
		s.collect(client.Stream(t.Context(), "two"))
		s.ok(client.Close())
		for _, text := range []string{"private-command", "private-word", "private-file", "private-turn", "private-memory"} {
			s.contains(log.String(), text, level == slog.LevelDebug)
		}
		for _, event := range []string{"shell audit", "could not be parsed", "tool failed", "HTTP 422", "memory was not updated"} {
			s.contains(log.String(), event, true)
		}
	}
}
