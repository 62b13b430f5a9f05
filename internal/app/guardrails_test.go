package app

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
)

func TestNoRestrictionOnAMisspeltToolPassesInSilence(t *testing.T) {
	denying := func(name string) string {
		return "guardrails: {enabled: true, provider: {use: allowlist, config: {denied_tools: [" + name + "]}}}"
	}
	for sections, want := range map[string]string{
		denying("bsah"):         "did you mean bash? It would run unguarded",
		denying("Bash"):         "did you mean bash? It would run unguarded",
		denying("present_file"): "did you mean present_files? It would run unguarded",
		denying("shell"):        `names the tool \"shell\", and there is none`,
		denying("wiki_delet"):   `names the tool \"wiki_delet\", and there is none`,
		denying("task, write_todos, view_image, tool_search, image_search"):                                  "",
		"subagents: {custom_agents: {a: {description: d, system_prompt: p, disallowed_tools: [web-fetch]}}}": "did you mean web_fetch? It would run unguarded",
	} {
		t.Chdir(t.TempDir())
		for name, text := range map[string]string{
			"config.yaml":            "models: [{name: m, use: openai, model: m, base_url: 'http://127.0.0.1:9'}]\n" + sections,
			"extensions_config.json": `{"mcpServers": {"wiki": {"type": "http"}}}`,
		} {
			if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		var log strings.Builder
		a, err := Open(t.Context(), Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		if err == nil {
			_, err = a.LeadAgent(t.Context(), AgentOptions{})
			a.Close()
		}
		got := fmt.Sprint(err, log.String())
		if !strings.Contains(got, want) || want == "" && (err != nil || strings.Contains(got, "guardrail")) {
			t.Errorf("%s: want %q in %s", sections, want, got)
		}
	}
}
