package app

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func TestAgentsAreCachedByWhatTheyAreMadeFrom(t *testing.T) {
	t.Chdir(t.TempDir())
	config := "models: [{name: m, use: openai, model: m, base_url: 'http://127.0.0.1:9', supports_reasoning_effort: true}]"
	if err := os.WriteFile("config.yaml", []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	a, err := Open(t.Context(), Options{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	get := func(options AgentOptions) *agent.Agent {
		made, err := a.LeadAgent(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		return made
	}

	first := get(AgentOptions{})
	if get(AgentOptions{Model: "m", Thinking: true, MaxConcurrentSubagents: 3}) != first {
		t.Error("options that change nothing made another agent")
	}
	if get(AgentOptions{PlanMode: true}) == first {
		t.Error("plan mode shares the plain agent")
	}
	if _, err := a.Reload(t.Context(), nil); err != nil || get(AgentOptions{}) == first {
		t.Errorf("the agent outlived a reload (%v)", err)
	}
	for i := range 2 * maxCachedAgents {
		get(AgentOptions{Effort: fmt.Sprint(i)})
		if len(a.agents.agents) > maxCachedAgents {
			t.Fatalf("the cache holds %d agents", len(a.agents.agents))
		}
	}
}

func TestAPluginNamedByARecordAndTheCommandLineLoadsOnce(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	grant, limits := hostfuncs.Grant{SharedStorage: true}, runtime.Limits{Concurrency: 2}
	other := runtime.Source{Name: "other", Path: filepath.Join(dir, "other")}
	got := combine(
		[]runtime.Source{{Name: "mine", Path: dir, Config: map[string]any{"size": 3}, Grant: grant, Limits: limits}, other},
		[]runtime.Source{{Name: ".", Path: "build", Config: map[string]any{"enabled": true}, GrantAsked: true}})
	want := []runtime.Source{other, {
		Name: ".", Path: "build", Config: map[string]any{"enabled": true, "size": 3}, Grant: grant, GrantAsked: true, Limits: limits,
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
