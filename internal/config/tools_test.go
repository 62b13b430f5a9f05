package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
)

func withoutProviders(t *testing.T) {
	for _, p := range webProviders {
		t.Setenv(p.variable, "") // which restores it afterwards
		os.Unsetenv(p.variable)
	}
}

func TestWhichToolsAreOn(t *testing.T) {
	const all = "bash glob grep image_search ls read_file str_replace web_fetch web_search write_file"
	for text, want := range map[string]string{
		"":                                      all,
		"tools:":                                all,
		"tools: [{name: web_fetch, use: jina}]": all,
		"tools: [{name: bash, enabled: false}]": strings.TrimPrefix(all, "bash "),
		"tools: []":                             "",
		fullFile(t):                             "bash read_file web_search",
	} {
		equal(t, "tools", strings.Join(slices.Sorted(maps.Keys(load(t, text, "MODEL_KEY=k\nOTHER=2").Tools)), " "), want)
	}
}

func TestAWebToolsProvider(t *testing.T) {
	for _, c := range []struct {
		tool, record, dotenv string
		want                 Web
	}{
		{"web_search", "", "", Web{}},
		{"web_search", "", "JINA_API_KEY=j\nTAVILY_API_KEY=t", Web{Provider: "tavily", APIKey: "t"}},
		{"web_search", "", "SEARXNG_URL=http://127.0.0.1:9", Web{Provider: "searxng", BaseURL: "http://127.0.0.1:9"}},
		{"image_search", "", "JINA_API_KEY=j", Web{}},
		{"web_fetch", "", "TAVILY_API_KEY=t", Web{}},
		{"web_fetch", "use: 'deerflow.community.jina_ai.tools:web_fetch_tool', timeout: 10", "", Web{Provider: "jina", Timeout: yamlfile.Duration(10 * time.Second)}},
		{"web_search", "use: firecrawl, max_results: 3", "FIRECRAWL_API_KEY=f", Web{Provider: "firecrawl", APIKey: "f", MaxResults: 3}},
		{"web_search", "use: tavily, api_key: $UNSET", "TAVILY_API_KEY=t", Web{Provider: "tavily"}},
		// A placeholder from DeerFlow's example .env is no key, and hides no real one.
		{"web_search", "", "TAVILY_API_KEY=your-tavily-api-key", Web{}},
		{"web_search", "", "TAVILY_API_KEY=your-tavily-api-key\nFIRECRAWL_API_KEY=f", Web{Provider: "firecrawl", APIKey: "f"}},
		{"web_fetch", "use: jina", "JINA_API_KEY=your-jina-api-key", Web{Provider: "jina"}},
		// A key that was meant for another service goes to none of ours.
		{"web_search", "use: 'deerflow.community.exa.tools:web_search_tool', api_key: other", "TAVILY_API_KEY=t", Web{Provider: "tavily", APIKey: "t"}},
	} {
		withoutProviders(t)
		equal(t, c.record+c.dotenv, load(t, "tools: [{name: "+c.tool+", "+c.record+"}]", c.dotenv).Tools[c.tool].Web, c.want)
	}
}

func TestTheSandboxProvider(t *testing.T) {
	const local = "use: 'deerflow.sandbox.local:LocalSandboxProvider'"
	for section, want := range map[string]string{
		"": "wasm", "allow_host_bash: true": "wasm", local: "wasm", "use: bubblewrap": "bubblewrap",
		"use: 'deerflow.community.aio_sandbox:AioSandboxProvider', allow_host_bash: true": "wasm",
		local + ", allow_host_bash: true":                                                 "host", "use: host, allow_host_bash: true": "host",
	} {
		equal(t, section, load(t, "sandbox: {"+section+"}", "").Sandbox.Provider, want)
	}
}

func TestTheShellsGrantAndPython(t *testing.T) {
	c := load(t, `sandbox:
  grant: {http: [a.example], secrets: {TOKEN: {value: $SHELL_TEST_KEY, hosts: [a.example]}}}
  python: {fetch: false, wheels: [wheels]}`, "SHELL_TEST_KEY=hunter2")
	equal(t, "hosts", c.Sandbox.Grant.HTTP, []string{"a.example"})
	equal(t, "secret", c.Sandbox.Grant.Secrets["TOKEN"].Value, "hunter2")
	equal(t, "no fetch", c.Sandbox.Python.NoFetch, true)
	equal(t, "wheels", c.Sandbox.Python.Wheels, []string{filepath.Join(c.Dir, "wheels")})
	equal(t, "no fetch by default", load(t, "", "").Sandbox.Python.NoFetch, false)
}

func TestMistakesAboutToolsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"tools: [{name: bsh, enabled: false}]":                     "did you mean bash?",
		"tools: [{name: bash, enable: false}]":                     "did you mean enabled?",
		"tools: [{name: ls}, {name: ls}]":                          "has a record for ls too",
		"tools: [bash]":                                            "expected a record",
		"tools: [{name: image_search, use: jina}]":                 "tavily, firecrawl, searxng",
		"tools: [{name: web_search, api_key: k}]":                  "add use:",
		"tools: [{name: web_search, use: searxng, base_url: sx}]":  "expected an address",
		"tools: [{name: web_fetch, max_chars: 5}]":                 "from 200 to",
		"tools: [{name: web_fetch, private_hosts: ['http://x/']}]": "is not a host",
		"sandbox: {use: host}":                                     "add allow_host_bash: true",
		"sandbox: {grant: {htp: [a.example]}}":                     "did you mean http?",
		"sandbox: {grant: {files: read}}":                          "unknown key",
		"sandbox: {grant: {http: ['https://a.example']}}":          "is not a host",
		"sandbox: {python: {fetsh: false}}":                        "did you mean fetch?",
		"sandbox: {file_quota: 10}":                                "at least 1MiB",
	} {
		if _, err := Load(write(t, text, "")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	c := load(t, "tool_groups: [{name: web}]\ntools: [{name: ls, group: wbe}, {name: browser, use: 'my.tools:browser'}]", "")
	if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], "wbe is not among the tool_groups") {
		t.Errorf("the warnings are %q", c.Warnings)
	}
	equal(t, "unsupported", c.Unsupported, []string{"tool browser"})
}
