package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
	"github.com/deerflow-wasm/deerflow/internal/lead/memory"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func TestMain(m *testing.M) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OPENAI_") || strings.HasPrefix(name, "ANTHROPIC_") {
			os.Unsetenv(name)
		}
	}
	m.Run()
}

func write(t testing.TB, config, dotenv string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{DefaultFile: config, ".env": dotenv} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, DefaultFile)
}

func load(t *testing.T, config, dotenv string) *Config {
	t.Helper()
	c, err := Load(write(t, config, dotenv))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func fullFile(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/deerflow.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func TestAFullFileWrittenForDeerFlowLoads(t *testing.T) {
	windows := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for name, save := range map[string]func(string) string{
		"plain":        func(text string) string { return text },
		"BOM and CRLF": func(text string) string { return "\ufeff" + windows(text) },
		"UTF-16": func(text string) string {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows(text))
			return text
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := load(t, save(fullFile(t)), save("MODEL_KEY=k1\nOTHER=2\n"))
			first, merged := c.Models[0], c.Models[1]
			equal(t, "models", len(c.Models), 6)
			equal(t, "first model", []any{first.Name, first.APIKey, first.BaseURL, first.Timeout, *first.MaxRetries},
				[]any{"推理", "k1", "http://127.0.0.1:9/v1", 90500 * time.Millisecond, 4})
			equal(t, "merged model", []string{merged.Name, merged.Model, merged.APIKey}, []string{"quick", "3.10", "k1"})
			equal(t, "summarization", c.Summarization, Summarization{
				Enabled: true, ModelName: "quick", Trigger: []Amount{{"tokens", 32000}, {"fraction", 0.8}},
				Keep: Amount{"messages", 10}, Trim: 12000, Prompt: "Condense this:\n{messages}\n",
			})
			equal(t, "memory", c.Memory.Config, memory.Config{
				Enabled: true, InjectionEnabled: true, DebounceSeconds: 15, MaxFacts: 40, FactConfidenceThreshold: 0.6, MaxInjectionTokens: 1500,
			})
			equal(t, "guardrails", c.Guardrails, &Guardrails{Denied: []string{"bash", "write_file"}})
			equal(t, "registration", c.Auth.AllowRegistration, true)
			if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], "`deerflow plugin build . -o "+filepath.Join(c.Dir, "plugins")) {
				t.Errorf("the warnings are %q, want one with the command that builds the Python plugin", c.Warnings)
			}
			for _, want := range []string{"channels", "scheduler", "sandbox.environment", "models[0].pricing"} {
				if !slices.Contains(c.Unsupported, want) {
					t.Errorf("%q is not among %q", want, c.Unsupported)
				}
			}
		})
	}
}

func TestOnlyTheDefaultFileIsOptional(t *testing.T) {
	t.Chdir(t.TempDir())
	c, err := Load("")
	if err != nil || len(c.Models) > 0 || !c.Memory.Enabled || len(c.Unsupported) > 0 {
		t.Errorf("got %+v, %v", c, err)
	}
	if _, err := Load("other.yaml"); err == nil || !strings.Contains(err.Error(), "other.yaml") {
		t.Errorf("got %v", err)
	}
	for _, empty := range []string{"", "# nothing\n", "---\n", "%YAML 1.1\n---\nmodels:\n...\n"} {
		equal(t, "models of "+empty, len(load(t, empty, "").Models), 0)
	}
}

func TestAFileWithNearlyTheDefaultNameIsWarnedOf(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("config.yml", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if c, err := Load(""); err != nil || !strings.Contains(fmt.Sprint(c.Warnings), "config.yml is not read") {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestTheEnvironmentOutranksDotenvAndIsNotChanged(t *testing.T) {
	t.Setenv("WORDS", "9")
	c := load(t, "title: {max_words: $WORDS, max_chars: $CHARS, enabled: $SWITCH}", "WORDS=1\nexport CHARS='30'\nSWITCH=False")
	equal(t, "title", []any{c.Title.MaxWords, c.Title.MaxChars, c.Title.Enabled}, []any{yamlfile.Count(9), yamlfile.Count(30), false})
	equal(t, "CHARS", os.Getenv("CHARS"), "")
}

func TestAModelComesFromTheEnvironmentWhenThereIsNone(t *testing.T) {
	for prefix, protocol := range map[string]modeltest.Protocol{"OPENAI": modeltest.Chat, "ANTHROPIC": modeltest.Anthropic} {
		server := modeltest.New(t, protocol, modeltest.Say("pong"))
		dotenv := fmt.Sprintf("%[1]s_MODEL=m\n%[1]s_API_KEY=%[2]s\n%[1]s_BASE_URL=%[3]s", prefix, modeltest.Key, server.URL)
		c := load(t, "models:\n", dotenv)
		reply, err := c.Models[0].Client.Generate(t.Context(), agent.Request{Messages: []agent.Message{agent.Human("ping")}}, nil)
		if err != nil || reply.Text != "pong" || c.Models[0].Name != "m" {
			t.Errorf("%s: got %q, %v", prefix, reply.Text, err)
		}
		equal(t, "models beside a configured one", len(load(t, "models: ["+server.YAML("own")+"]", dotenv).Models), 1)
	}
	equal(t, "models with a key alone", len(load(t, "", "OPENAI_API_KEY=k\nANTHROPIC_MODEL=m").Models), 0)
}

func TestPluginRecords(t *testing.T) {
	c := load(t, `
sandbox: {memory_budget: 1.5 GiB}
plugins:
  - name: issues
    use: ./plugins/issues.zip
    required: true
    ui: trusted
    config: {enabled: true, label: $LABEL, ratio: 0.5, tags: [a, null], floor: -1}
    grant:
      http: [api.example.com]
      secrets: {token: {value: $TOKEN, hosts: [api.example.com]}}
      files: read
    limits: {memory: 64MiB, timeout: 1m30s, concurrency: 4, storage: 2MB}
  - {use: notes.zip, limits: {timeout: 5}}
  - {use: off, enabled: false, config: {key: $UNSET}}
`, "LABEL='$5 off'\nTOKEN=t0")
	equal(t, "plugins", c.Plugins, []runtime.Source{{
		Name: "issues", Path: filepath.Join(c.Dir, "plugins", "issues.zip"), Required: true, TrustedUI: true,
		Config: map[string]any{"enabled": true, "label": "$5 off", "ratio": 0.5, "tags": []any{"a", nil}, "floor": int64(-1)},
		Grant: hostfuncs.Grant{
			HTTP: []string{"api.example.com"}, Files: hostfuncs.FilesRead,
			Secrets: map[string]hostfuncs.Secret{"token": {Value: "t0", Hosts: []string{"api.example.com"}}},
		},
		Limits: runtime.Limits{Memory: 64 << 20, Timeout: 90 * time.Second, Concurrency: 4, Storage: 2_000_000},
	}, {
		Name: "notes", Path: filepath.Join(c.Dir, "notes.zip"), Limits: runtime.Limits{Timeout: 5 * time.Second},
	}})
	equal(t, "budget", c.MemoryBudget, int64(3<<29))
	equal(t, "unsupported", c.Unsupported, []string(nil))
}

func TestAGrantHasEachPower(t *testing.T) {
	oauth := &hostfuncs.OAuth{AuthorizeURL: "https://id.example/a", TokenURL: "https://id.example/t", Scopes: []string{"read"}, ClientID: "7", ClientSecret: "v"}
	for text, want := range map[string]hostfuncs.Grant{
		"model: true":        {Model: hostfuncs.ModelGrant{Granted: true}},
		"model: false":       {},
		"model: null":        {},
		"model: $ON":         {Model: hostfuncs.ModelGrant{Granted: true}},
		"model: {name: $ON}": {Model: hostfuncs.ModelGrant{Granted: true, Name: "on"}},
		"model: {name: fast, daily_tokens: 50_000}":                  {Model: hostfuncs.ModelGrant{Granted: true, Name: "fast", DailyTokens: 50_000}},
		"hooks: after_run, jobs: true, webhooks: true, threads: run": {Hooks: []hostfuncs.HookPoint{"after_run"}, Jobs: true, Webhooks: true, Threads: "run"},
		"user_secrets: {key: null}":                                  {UserSecrets: map[string]hostfuncs.UserSecret{"key": {}}},
		"user_secrets: {key: {hosts: a.example, oauth: {authorize_url: 'https://id.example/a', token_url: 'https://id.example/t', scopes: [read], client_id: 7, client_secret: $KEY}}}": {
			UserSecrets: map[string]hostfuncs.UserSecret{"key": {Hosts: []string{"a.example"}, OAuth: oauth}},
		},
	} {
		source, err := ReadPlugin(write(t, "grant: {"+text+"}\nlimits: {jobs: 5, daily_runs: 2}", "KEY=v\nON=on"))
		equal(t, text, []any{source.Grant, source.Limits, err}, []any{want, runtime.Limits{Jobs: 5, DailyRuns: 2}, nil})
	}
}

func TestReadPluginTakesOneRecord(t *testing.T) {
	source, err := ReadPlugin(write(t, "name: pasted\nconfig: {key: $KEY}\ngrant: {shared_storage: true}\nlimits: {timeout: 2s}", "KEY=v"))
	equal(t, "error", err, nil)
	equal(t, "source", source, runtime.Source{
		Config: map[string]any{"key": "v"}, Grant: hostfuncs.Grant{SharedStorage: true}, Limits: runtime.Limits{Timeout: 2 * time.Second},
	})
	if _, err := ReadPlugin(write(t, "grants: {}", "")); err == nil || !strings.Contains(err.Error(), "did you mean grant?") {
		t.Errorf("got %v", err)
	}
}

func TestWhatHasNoEffectIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"sandbox: {use: 'deerflow.sandbox.local:LocalSandboxProvider'}": "",
		"memory: {storage_path: memory.json, max_facts: 5}":             "memory.storage_path",
		"auth: {oidc: {enabled: true}}":                                 "auth.oidc",
		"sandbox: {use: 'acme.boxes:BoxProvider'}":                      "sandbox acme.boxes:BoxProvider (bash runs in wasm)",
		"uploads: {auto_convert_documents: false}":                      "uploads.auto_convert_documents",
		"modles: []":            ":1: modles: unknown key, ignored; did you mean models?",
		"title:\n  max_word: 3": ":2: title.max_word: unknown key, ignored; did you mean max_words?",
		"guardrails: {provider: {use: allowlist}}": "has no effect without enabled: true",
	} {
		c := load(t, text, "")
		if got := strings.Join(slices.Concat(c.Unsupported, c.Warnings), "\n"); !strings.HasSuffix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestAnEmptyAllowlistIsNotAnAbsentOne(t *testing.T) {
	c := load(t, "guardrails: {enabled: true, provider: {use: allowlist, config: {allowed_tools: []}}}", "")
	equal(t, "allowed", c.Guardrails.Allowed, []string{})
}
