package app

import (
	"errors"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func TestACallWithNoModelMeetsTheGuardrails(t *testing.T) {
	plugin := runtime.Source{
		Name: "guest", Path: guesttest.Bundle(t, "agent/tools/testdata/guest"), Required: true,
		Config: map[string]any{"enabled": true, "more": []string{"risky"}},
	}
	t.Chdir(t.TempDir())
	config := "guardrails: {enabled: true, provider: {use: allowlist, config: {denied_tools: [test.clash/other, test.clash/gone, bash], approval_tools: [test.clash/risky]}}}"
	if err := os.WriteFile("config.yaml", []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	a, err := Open(t.Context(), Options{Logger: slog.New(slog.NewTextHandler(&log, nil)), OwnPlugins: []runtime.Source{plugin}})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	if strings.Count(log.String(), "a guardrail names") != 1 || !strings.Contains(log.String(), "tool=test.clash/gone") {
		t.Errorf("want one warning, of the tool that is not there:\n%s", log.String())
	}

	const echo = `{"do":"echo","text":"hi"}`
	for _, c := range []struct {
		name, input, thread string
		approved            bool
		want                error
	}{
		{name: "act", input: echo},
		{name: "act", input: echo, thread: "t1"},
		{name: "act", input: echo, thread: "../t1", want: agent.ErrInvalidInput},
		{name: "other", input: echo, approved: true, want: ErrRefused},
		{name: "risky", input: echo, want: ErrNeedsApproval},
		{name: "risky", input: echo, approved: true},
		{name: "act", input: `{"do":"fail"}`, want: runtime.ErrFailed},
		{name: "act", input: `{}`, want: runtime.ErrSchema},
		{name: "act", input: `[]`, want: runtime.ErrNotObject},
		{name: "none", input: echo, want: runtime.ErrNoHandler},
		{name: "no such", input: echo, want: runtime.ErrNoHandler},
	} {
		output, err := a.CallTool(t.Context(), ToolCall{
			Principal: identity.Principal{UserID: "ann"}, Namespace: "test.clash", Name: c.name,
			Input: []byte(c.input), ThreadID: c.thread, Approved: c.approved,
		})
		if !errors.Is(err, c.want) || err == nil && strings.TrimSpace(string(output)) != `["hi","ann",false,"`+c.thread+`"]` {
			t.Errorf("%+v: got %s, %v", c, output, err)
		}
	}
	if list, err := a.PluginTools(t.Context(), "ann"); err != nil || len(list) != 2 || list[0].Name != "act" || list[0].NeedsApproval || !list[1].NeedsApproval {
		t.Errorf("the tools are %+v", list)
	}
}
