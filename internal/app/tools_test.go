package app

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
)

// openWithTools opens an App with a model and the given sections, in a new working folder.
func openWithTools(t *testing.T, sections string, own ...agent.Tool) (*App, *strings.Builder) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, name := range []string{"TAVILY_API_KEY", "FIRECRAWL_API_KEY", "JINA_API_KEY", "SEARXNG_URL"} {
		t.Setenv(name, "")
	}
	if err := os.WriteFile("config.yaml", []byte("models: [{name: m, use: openai, model: m, base_url: 'http://127.0.0.1:9'}]\n"+sections), 0o600); err != nil {
		t.Fatal(err)
	}
	log := new(strings.Builder)
	a, err := Open(t.Context(), Options{Tools: own, Logger: slog.New(slog.NewTextHandler(log, nil))})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { a.Close() })
	return a, log
}

// offered gives an agent's tools, each as name(group).
func offered(t *testing.T, a *App, options AgentOptions) string {
	t.Helper()
	config, err := a.AgentConfig(options)
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, tool := range config.Tools {
		words = append(words, tool.Name+"("+tool.Group+")")
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func TestWithNoConfigurationTheToolsAreOfferedAndNoneIsCompiled(t *testing.T) {
	a, log := openWithTools(t, "")
	const want = "bash(bash) glob(file:read) grep(file:read) ls(file:read) read_file(file:read) str_replace(file:write) web_fetch(web) write_file(file:write)"
	if got := offered(t, a, AgentOptions{}); got != want {
		t.Errorf("got %s", got)
	}
	for _, part := range []string{"web_search is left out", "image_search is left out", "set TAVILY_API_KEY or FIRECRAWL_API_KEY or SEARXNG_URL"} {
		if !strings.Contains(log.String(), part) {
			t.Errorf("%q is not in the log: %s", part, log)
		}
	}
	if err := a.Close(); err != nil {
		t.Fatal(err)
	}
	if compiled, err := os.ReadDir(filepath.Join(a.options.DataDir, "cache")); err != nil || len(compiled) > 0 {
		t.Errorf("the cache has %v (%v)", compiled, err)
	}
}

func TestToolsFollowTheConfigurationAndANamedAgentsGroups(t *testing.T) {
	own := agent.Tool{Name: "read_file", Group: "mine", Run: func(context.Context, agent.Call) (agent.Result, error) { return agent.Result{}, nil }}
	a, log := openWithTools(t, `
tools:
  - {name: read_file, use: "deerflow.sandbox.tools:read_file_tool"}
  - {name: ls, group: web}
  - {name: grep}
  - {name: bash, enabled: false}
  - {name: web_search, use: searxng, base_url: "http://127.0.0.1:9"}
  - {name: image_search, use: tavily}`, own)
	if got := offered(t, a, AgentOptions{}); got != "grep(file:read) ls(web) read_file(mine) web_search(web)" {
		t.Errorf("got %s", got)
	}
	if !strings.Contains(log.String(), `level=WARN msg="image_search is left out" reason="image_search: tavily needs an api_key" fix="set TAVILY_API_KEY,`) {
		t.Errorf("the log is %s", log)
	}

	folder := filepath.Join(a.agentsDir, "scout")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "config.yaml"), []byte("tool_groups: [web]"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := offered(t, a, AgentOptions{Name: "scout"}); got != "ls(web) web_search(web)" {
		t.Errorf("the named agent has %s", got)
	}
}
