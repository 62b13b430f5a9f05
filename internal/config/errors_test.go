package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
)

func TestErrorsGiveTheLineAndTheFixButNoSecret(t *testing.T) {
	const model = "models:\n  - name: m\n    use: openai\n    model: m\n    base_url: http://127.0.0.1:9\n"
	const guarded = "guardrails:\n  enabled: true\n  provider:\n"
	for _, test := range []struct{ text, want string }{
		{model + "    api_key: $NOT_SET", ":6: models[0].api_key: the variable NOT_SET is not set; export it, or add it to"},
		{model + "    api_key: ${NOT_SET}", ":6: models[0].api_key: a value that starts with $ must be just $NAME"},
		{model + "    api_key: $hunter2!", "put any other such value in a variable"},
		{model + "    api_key: *hunter2", ":6: models[0].api_key: no anchor"},
		{model + "    api_key: \"hunter2\n", "not valid YAML"},
		{model + "    max_tokens: hunter2", ":6: models[0].max_tokens: expected a whole number"},
		{model + "    max_tokens: 1.5", "expected a whole number"},
		{model + "    temperature: 0,7", "expected a number, such as 0.5"},
		{model + "    timeout: -1", ":2: models[0]: model \"m\": timeout must be"},
		{model + "    name: again", ":6: not valid YAML: mapping key \"name\" already defined"},
		{model + model[len("models:\n"):], ":6: models[1]: another model is named"},
		{"models:\n  - {name: m, use: 'some.module:Class', model: m}", ":2: models[0]: "},
		{"models:\n  - {name: m, use: openai, modell: m}", "modell: unknown key; did you mean model?"},
		{"models:\n  - {name: m, use: openai, model: m, api_key: k, baseUrl: 'http://127.0.0.1:9'}", "did you mean base_url?"},
		{"databse: {url: postgres://db/x}", "did you mean database?"},
		{"# caf\xe9\nskills: {path: caf\xe9}", ":2: skills.path: this is not UTF-8 text"},
		{"title:\n\tenabled: true", ":2: not valid YAML"},
		{"title: {model_name: absent}", "title.model_name: no model is named \"absent\""},
		{"title: {enabled: maybe}", "expected true or false"},
		{"guardrails:\n\u00a0\u00a0enabled: true", ":2: indented with a no-break or wide space"},
		{"guardrails: true", ":1: guardrails: expected a section"},
		{"- a\n- b", ":1: expected lines of the form key: value"},
		{"title: {}\n---\nguardrails: {}", "a second YAML document"},
		{"title: !!python/object x", "tags are not supported"},
		{"summarization:\n  trigger: {type: fraction, value: 80}", ":2: summarization.trigger: expected type:"},
		{"sandbox: {use: docker}", "expected wasm, bubblewrap or host"},
		{"sandbox: {memory_budget: 512}", "expected a size with a unit"},

		{"database:\n  url: mysql://u:hunter2@db/x", ":2: database.url: expected PostgreSQL's address"},
		{"database:\n  backend: postgres\n  postgres_url: $NOT_SET", "NOT_SET"},
		{"database: {backend: postgres}", "expected PostgreSQL's address"},
		{"database: {ulr: postgres://db/x}", "did you mean url?"},
		{"database: {url: postgres://db/x, backend: sqlite}", "but backend is sqlite"},
		{"database: {url: postgres://db/x, pool_size: 1}", "from 2 to 1000"},
		{"checkpointer: {type: postgres}", "expected PostgreSQL's address"},

		{"authorization:\n  enabled: yes", ":2: authorization.enabled: authorization is not supported"},
		{"authorisation: {enabled: true}", "did you mean authorization?"},
		{"guardrail: {enabled: true}", "did you mean guardrails?"},
		{"guardrails: {enable: true}", "did you mean enabled?"},
		{"guardrails: {enabled: true}", "tools would run unguarded"},
		{guarded + "    use: company.rules:Provider", ":4: guardrails.provider.use: the guardrail provider \"company.rules:Provider\" is not supported"},
		{guarded + "    use: allowlist\n    config: {deny: [bash]}", "the keys here are allowed_tools, approval_tools, denied_tools"},
		{guarded + "    use: allowlist\n    config:\n      denied_tools: bash, grep", ":6: guardrails.provider.config.denied_tools: expected a list of whole names"},
		{guarded + "    use: allowlist\n    config: {approval_tools: [bash，grep]}", "approval_tools[0]: expected a list of whole names"},
		{"subagents: {custom_agents: {a: {disallowed_tools: [wiki_*]}}}", "with no patterns"},

		{"plugins:\n  - {use: 'acme_notes:install', required: true}", ":2: plugins[0].use: the Python plugin acme_notes:install is not loaded"},
		{"plugins: [notes.zip]", "plugins[0]: expected a record"},
		{"plugins: [{name: a}]", "add use:"},
		{"plugins:\n  - use: a/notes\n  - use: b/notes.zip", ":3: plugins[1]: the plugin on line 2 is named \"notes\" too"},
		{"plugins: [{use: a, ui: sandboxed}]", "expected isolated or trusted"},
		{"plugins: [{use: a, limits: {memroy: 1MiB}}]", "plugins[0].limits.memroy: unknown key; did you mean memory?"},
		{"plugins: [{use: a, limits: {memory: 128}}]", "expected a size from 64KiB to 4GiB"},
		{"plugins: [{use: a, limits: {storage: '1,5GiB'}}]", "expected a size above zero"},
		{"plugins: [{use: a, limits: {timeout: 0}}]", "expected a time above zero"},
		{"plugins: [{use: a, limits: {concurrency: -1}}]", "expected a whole number above zero"},
		{"plugins: [{use: a, grant: {secrets: {t: {value: hunter2}}}}]", "plugins[0].grant: secrets: t: hosts is empty"},
		{"plugins: [{use: a, limits: {daily_runs: 0}}]", "limits.daily_runs: expected a whole number above zero"},
		{"plugins: [{use: a, grant: {job: true}}]", "grant.job: unknown key; did you mean jobs?"},
		{"plugins: [{use: a, grant: {hooks: true}}]", `grant: hooks: "true" is not before_model`},
		{"plugins: [{use: a, grant: {threads: write}}]", `grant: threads: "write" is not read or run`},
		{"plugins: [{use: a, grant: {model: fast}}]", "grant.model: expected true, false, or a mapping such as {name: fast"},
		{"plugins: [{use: a, grant: {model: {daily_token: 5}}}]", "grant.model.daily_token: unknown key; did you mean daily_tokens?"},
		{"plugins: [{use: a, grant: {model: {daily_tokens: many}}}]", "grant.model.daily_tokens: expected a whole number"},
		{"plugins: [{use: a, grant: {model: {daily_tokens: 0}}}]", "grant.model: daily_tokens must be above zero"},
		{"plugins: [{use: a, grant: {user_secrets: {t: {host: a.example}}}}]", "user_secrets.t.host: unknown key; did you mean hosts?"},
		{"plugins: [{use: a, grant: {user_secrets: {t: {value: hunter2}}}}]", "user_secrets.t.value: unknown key"},
		{"plugins: [{use: a, grant: {user_secrets: {t: {oauth: {client_secrets: hunter2}}}}}]", "did you mean client_secret?"},
		{"plugins: [{use: a, config: {n: .inf}}]", "config.n: expected a number"},
	} {
		_, err := Load(write(t, test.text, ""))
		if got := fmt.Sprint(err); !strings.Contains(got, test.want) || !strings.Contains(got, DefaultFile+":") || strings.Contains(got, "hunter2") {
			t.Errorf("%s\n got: %s\nwant: %s", test.text, got, test.want)
		}
	}
}

func TestABadDotenvIsLocatedWithoutBeingQuoted(t *testing.T) {
	_, err := Load(write(t, "", "A=1\nbad line!\nKEY=hunter2\n"))
	if got := fmt.Sprint(err); !strings.Contains(got, ".env:2: expected NAME=value") || strings.Contains(got, "hunter2") {
		t.Errorf("got %s", got)
	}
}

func TestADotenvValueArrivesAsItWasTyped(t *testing.T) {
	t.Setenv("OUTER", "o")
	env := func(text string) yamlfile.Environment {
		e, err := yamlfile.ReadEnvironment(filepath.Dir(write(t, "", text)))
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	for text, want := range map[string]string{
		"K=pa$SWORD$1":                "pa$SWORD$1",
		`K="pa$SWORD" # $NOTE`:        "pa$SWORD",
		"# Keys\rK=v\rOTHER=w":        "v",
		"A=i\nB=${A}\nK=${B}${OUTER}": "io",
	} {
		equal(t, text, env(text).Get("K"), want)
	}
	_, err := Load(write(t, "skills: {path: $K}", "K=caf\xe9"))
	if !strings.Contains(fmt.Sprint(err), "the variable K is not UTF-8") {
		t.Errorf("got %v", err)
	}
}

func TestANameThatMatchesNothingIsWarnedOf(t *testing.T) {
	for text, want := range map[string]string{
		"skills: {path: absent}": "skills.path: there are no skills",
		"guardrails: {enabled: true, provider: {use: allowlist, config: {denied_tools: [ls, Bash]}}}": "denied_tools[1]: no built-in tool has this name; did you mean bash?",
	} {
		if got := load(t, text, "").Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: got %q, want %s", text, got, want)
		}
	}
}

func TestOversizedFilesAreRefused(t *testing.T) {
	// Each level names the one before it nine times.
	bomb := func(first, level string) string {
		text := "a0: &a0 " + first + "\n"
		for i := range 30 {
			text += fmt.Sprintf("a%d: &a%[1]d ", i+1) + strings.ReplaceAll(level, "X", fmt.Sprint("*a", i)) + "\n"
		}
		return text
	}
	for _, test := range []struct{ text, want string }{
		{bomb("x", "[X, X, X, X, X, X, X, X, X]"), "aliases expand"},
		{bomb("{k: v}", "{a: {<<: [X, X, X]}, b: {<<: X}, c: X}"), "aliases expand"},
		{bomb(strings.Repeat("x", 500_000), "[X, X, X]"), "aliases expand"},
		{"a: &a [*a]", "no anchor"},
		{"a: " + strings.Repeat("[", 10_000), "nested more than 64"},
		{"a:\n" + strings.Repeat("- ", 10_000) + "x", "nested more than 64"},
		{strings.Repeat("- a\n", 11_000), "more than 10000 values"},
		{strings.Repeat("k", 201) + ": [1]", "a key is longer than 200"},
		{strings.Repeat("#", 1<<20+1), "larger than 1 MiB"},
	} {
		if _, err := Load(write(t, test.text, "")); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%.40q: got %v, want %s", test.text, err, test.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(fullFile(f))
	f.Add("plugins: [&p {use: a, config: {k: [1, $V]}, limits: {memory: 1MiB}}, {<<: *p, name: b}]")
	f.Fuzz(func(t *testing.T, text string) {
		root, err := yamlfile.Parse(filepath.Join("testdata", DefaultFile), text)
		if err == nil && !strings.Contains(text, "script") { // a script is another file
			_, err = decode(root, yamlfile.Environment{}.With(map[string]string{"V": "1", "MODEL_KEY": "k"}))
		}
		if err != nil && !strings.Contains(err.Error(), DefaultFile) {
			t.Errorf("the error names no file: %v", err)
		}
	})
}

func TestSingleSignOnNeedsARuleForWhoMayHaveAnAccount(t *testing.T) {
	for rule, want := range map[string]string{
		"name: ID":                               "say who may have an account",
		"admin_roles: [ops]":                     "say who may have an account",
		"allowed_roles: []":                      "say who may have an account",
		"allowed_roles: [a], allow_anyone: true": "remove it, or them",
		"allowed_domains: ['@example.com']":      "whole domains",
		"allowed_roles: [a]":                     "<nil>",
		"allowed_domains: [example.com]":         "<nil>",
		"allow_anyone: true":                     "<nil>",
	} {
		path := filepath.Join(t.TempDir(), "config.yaml")
		text := "server: {url: 'https://chat.example'}\nauth: {sso: {issuer: 'https://id.example', client_id: c, " + rule + "}}"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", rule, err, want)
		}
	}
}

func TestAProxyThatIsOnlyInDotEnvIsWarnedOf(t *testing.T) {
	c := &Config{Dir: t.TempDir()}
	t.Setenv("HTTPS_PROXY", "")
	os.Unsetenv("HTTPS_PROXY")
	if err := os.WriteFile(filepath.Join(c.Dir, ".env"), []byte("HTTPS_PROXY=http://127.0.0.1:9\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(c.IgnoredProxies()); !strings.Contains(got, "HTTPS_PROXY has no effect in .env") {
		t.Errorf("got %s", got)
	}
}
