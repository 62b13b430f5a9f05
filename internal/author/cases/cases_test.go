package cases

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func read(t testing.TB, text string, base runtime.Source) ([]Case, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"a.yaml": text, "._a.yaml": "\x00\x05", "fixture.txt": "from a file"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Read(dir, base, config.PluginSettings)
}

// A check that could not fail would pass the conformance suite too.
func TestEveryExpectationCanFail(t *testing.T) {
	base := runtime.Source{Path: guesttest.Bundle(t, "pdk/conformance/go"), Config: map[string]any{"enabled": true}, GrantAsked: true}
	runner, err := NewRunner(guesttest.CacheDir(t))
	if err != nil {
		t.Fatal(err)
	}
	defer runner.Close()
	const (
		get   = `{action: fetch, input: {requests: [{url: "https://a.example.com/"}]}`
		post  = `{action: fetch, input: {requests: [{url: "https://a.example.com/", post: '{"n": 2}'}]}}`
		url   = `url: "https://a.example.com"`
		later = `{action: jobs, input: {do: schedule, after: 3600}`
		ask   = `{action: model, input: {prompt: tea}`
		done  = `, {text: Done}]`
	)
	for text, want := range map[string]string{
		`steps: [{action: echo, input: {a: 1, b: 2}, result: {a: 1}}]`:                                              "a.yaml:1: action echo: the result differs\n--- expected\n+++ actual\n",
		`steps: [{action: echo, input: {a: 9007199254740993}, result: {a: 9007199254740992}}]`:                      `+  "a": 9007199254740993`,
		`steps: [{action: echo, result: null}]`:                                                                     "-null\n+{}",
		`steps: [{action: echo, input: {a: "1"}, contains: {a: 1}}]`:                                                `+  "a": "1"`,
		`steps: [{action: echo, contains: {a: null}}]`:                                                              `-  "a": null`,
		`steps: [{action: echo, input: {a: [1]}, contains: {a: []}}]`:                                               `-  "a": []`,
		`steps: [{action: echo, input: {a: [{b: 1, c: 2}]}, contains: {a: [{b: 1.0}]}}]`:                            "",
		`steps: [{action: echo, error: failed}]`:                                                                    "expected the error failed, but it returned {}",
		`steps: [{action: order}]`:                                                                                  "expected a result, but got the error invalid",
		`steps: [{action: order, error: failed}]`:                                                                   "expected the error failed, but got invalid",
		`steps: [{action: order, error: invalid, message: colour}]`:                                                 `expected "colour" in the error`,
		`steps: [{tool: echo, error: failed}]`:                                                                      "no such tool; it has action echo, ",
		`steps: [{action: system, input: {sleep_ms: 0}}, {action: echo, log: slept}]`:                               `expected "slept" in the log`,
		`steps: [{action: echo, save: e}, {action: echo, input: {a: "{{e.id}}"}}]`:                                  "{{e.id}}: there is no id in {}",
		`steps: [{action: echo, input: {a: [7]}, save: e}, {tool: order, input: {name: "n{{e.a.0}}"}, result: n7}]`: "",

		`steps: [{action: echo, files: {outputs/a: ""}}]`:                                        "outputs/a does not exist",
		`files: {a: x}, steps: [{action: echo, files: {a: null}}]`:                               "a should not exist",
		`files: {a: {from: fixture.txt}}, steps: [{action: echo, files: {/mnt/user-data/a: x}}]`: "-x\n+from a file",

		`steps: [` + get + `}]`:                                                    "no entry of http answers GET https://a.example.com/",
		`http: [{` + url + `}], steps: [{action: echo}]`:                           "the plugin never sent GET https://a.example.com",
		`http: [{` + url + `, headers: {Accept: c}}], steps: [` + get + `}]`:       `its header Accept is "a, b", not "c"`,
		`http: [{` + url + `, method: post, body: {n: 1}}], steps: [` + post + `]`: `+  "n": 2`,
		`http: [{` + url + `, response: {status: 503}}, {` + url + `}], steps: [` + get + `, contains: [{status: 503}]}, ` +
			get + `, contains: [{status: 200}]}, ` + get + `, contains: [{status: 200}]}]`: "",

		`steps: [{say: Hi, replies: [{text: Hello}], answer: Bye}]`:                                                             "-Bye\n+Hello",
		`steps: [{say: Hi, replies: [{tool_calls: [{name: order}]}` + done + `}]`:                                               `tool order: expected a result, but the model saw the error "Invalid plugin tool input.`,
		`steps: [{say: Hi, replies: [{tool_calls: [{name: about, error: Invalid}]}` + done + `}]`:                               `expected an error with "Invalid"`,
		`steps: [{say: Hi, replies: [{tool_calls: [{name: about, contains: {calls: 2}}]}` + done + `}]`:                         `+  "calls": 1`,
		`steps: [{say: Hi, replies: [{tool_calls: [{name: echo}]}` + done + `}]`:                                                "the plugin has no tool echo; it has ",
		`steps: [{say: Hi, replies: [{tool_calls: [{name: order, args: {name: "\"\n\\\t"}, result: "\"\n\\\t"}]}` + done + `}]`: "",

		`steps: [{action: order, refusal: colour}]`:                                                `expected "colour" in the refusal "name: is required"`,
		`steps: [{action: order, error: invalid, refusal: null}]`:                                  `expected a private error, but its caller is told "name: is required"`,
		`steps: [{action: store, input: {ops: [], then: refuse}, refusal: purpose}]`:               "expected a refusal, but the error is private",
		`steps: [{action: echo, presented: [outputs/a]}]`:                                          `-  "outputs/a"`,
		`steps: [{hook: guard, input: {name: ls}, error: failed}]`:                                 `is an object with tool and args: unknown field "name"`,
		`steps: [{hook: redact, input: {text: 5}}]`:                                                "text can't be of the kind number",
		`steps: [{webhook: open, input: {json: {}}, error: failed}]`:                               `unknown field "json"`,
		`steps: [{webhook: open, sign: key}]`:                                                      "the webhook open verifies no signature",
		`steps: [{webhook: open, input: {body: {a: 1}}, contains: {json: {hex: 7b2261223a317d}}}]`: "",
		`steps: [{migrate: 3, stored: {a: 1}, error: failed}]`:                                     "data_version is 3, so it does not migrate from 3",
		`steps: [{action: echo}, {migrate: 1, stored: {a: 1}}]`:                                    "before the user's first call",
		`users: {a: {settings: {size: 2}}}, steps: [{action: echo}]`:                               "user a: settings: size: it is not a setting that a user can change",
		`users: {a: {secrets: {token: x}}}, steps: [{action: echo}]`:                               `no user secret called "token"`,

		`steps: [` + later + `, jobs: []}]`:                                                 "the user's waiting jobs differ",
		`steps: [` + later + `, jobs: [{paused: false, failures: 0}]}, {wait: 1h, ran: 1}]`: "",
		`steps: [` + later + `}, {wait: 1m, ran: 1}]`:                                       "the jobs that ran differ: expected 1, but there are 0",
		`steps: [` + later + `}, {wait: 1d, ran: [{ok: false}]}]`:                           `+    "ok": true`,
		`steps: [{action: jobs, input: {do: schedule, payload: {refuse: 1}}, ran: 1}]`:      "the job tick failed; if it should, list it in ran",
		`now: "2027-01-02T00:00:00Z", steps: [{wait: "2027-01-01T00:00:00Z"}]`:              "can't go back",
		`steps: [{action: threads, input: {do: start, prompt: a}, runs: [{prompt: b}]}]`:    `+    "prompt": "a"`,

		`steps: [` + ask + `}]`:                                     "the step's model has no reply left for this request",
		`steps: [` + ask + `, model: [{text: a}, {text: b}]}]`:      "never asked the model for the reply on line 1",
		`steps: [` + ask + `, model: [{prompt: coffee, text: a}]}]`: `expected "coffee" in the request to the model`,
		`steps: [` + ask + `, model: [{json: {}}]}]`:                "this request has no schema",

		`load_error: anything`:                       "the plugin loaded, and should not have",
		`config: {size: x}, load_error: colour`:      `expected "colour" in the error`,
		`config: {size: x}, steps: [{action: echo}]`: "the plugin does not load: ",
	} {
		all, err := read(t, "cases: [{name: a, "+text+"}]", base)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := runner.Run(t.Context(), all[0]).Failure; !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

var mistakes = map[string]string{
	``:         "a.yaml:1: cases: expected a list of cases",
	`case: []`: "case: unknown key; did you mean cases?",
	"cases:\n- name: a\n  steps:\n  - acton: x":                                                      "a.yaml:4: cases[0].steps[0].acton: unknown key; did you mean action?",
	`cases: [{name: a, steps: [{action: x, reslt: 1}]}]`:                                             "did you mean result?",
	`cases: [{name: a, steps: [{action: x, answer: y}]}]`:                                            "answer: unknown key",
	`cases: [{name: a}]`:                                                                             "needs steps or a load_error",
	`cases: [{steps: [{action: x}]}]`:                                                                "cases[0].name: is required",
	`cases: [{name: a, load_error: x}, {name: a, load_error: x}]`:                                    `an earlier case is named "a" too`,
	`cases: [{name: a, steps: [{action: x, tool: y}]}]`:                                              "exactly one of " + kindNames() + ", migrate, wait and say",
	`cases: [{name: a, steps: [{action: x, error: too long}]}]`:                                      "text to look for goes in message",
	`cases: [{name: a, steps: [{action: x, error: failed, result: 1}]}]`:                             "has no result",
	`cases: [{name: a, steps: [{action: x, message: y}]}]`:                                           "needs error",
	`cases: [{name: a, steps: [{action: x, input: '{}'}]}]`:                                          "input: expected a mapping",
	`cases: [{name: a, steps: [{action: x, result: .inf}]}]`:                                         "no infinity",
	`cases: [{name: a, steps: [{say: x}]}]`:                                                          "say needs replies",
	`cases: [{name: a, steps: [{say: x, replies: [{tool_calls: [{name: y}]}]}]}]`:                    "the last has only text",
	`cases: [{name: a, steps: [{say: x, replies: [{text: y}], answer: {count: 1}}]}]`:                "answer: expected text",
	`cases: [{name: a, steps: [{wait: 5}]}]`:                                                         "wait: expected a duration such as 90s",
	`cases: [{name: a, steps: [{wait: -1h}]}]`:                                                       "wait: expected a duration",
	`cases: [{name: a, steps: [{wait: 1h, result: 1}]}]`:                                             "result: unknown key",
	`cases: [{name: a, steps: [{action: x, sign: y}]}]`:                                              "sign: unknown key",
	`cases: [{name: a, steps: [{action: x, jobs: {key: y}}]}]`:                                       "jobs: expected a list, or the number",
	`cases: [{name: a, steps: [{action: x, refusal: null}]}]`:                                        "so it needs error",
	`cases: [{name: a, steps: [{action: x, model: [{text: a, error: limit}]}]}]`:                     "one of text, json and error",
	`cases: [{name: a, steps: [{migrate: 1}]}]`:                                                      "migrate needs stored",
	`cases: [{name: a, load_error: x, now: "2027-01-04 09:00"}]`:                                     "now: expected a time with its zone",
	`users: {a: {threads: {b: {messages: [{type: user}]}}}}` + "\ncases: [{name: a, load_error: x}]": "expected one of human, ai, tool, system",
	`cases: [{name: a, load_error: x, files: {../b: c}}]`:                                            "expected a path in the conversation's files",
	`cases: [{name: a, load_error: x, http: [{url: /items}]}]`:                                       "expected a whole URL",
	`cases: [{name: a, load_error: x, http: [{url: "http://a", error: 500}]}]`:                       "expected timeout or refused",
	`cases: [{name: a, load_error: x, limits: {timeout: soon}}]`:                                     "limits.timeout: ",
}

func TestAMistakeIsNamedWithItsPlace(t *testing.T) {
	for text, want := range mistakes {
		if _, err := read(t, text, runtime.Source{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if all, err := read(t, text, runtime.Source{}); err == nil && len(all) == 0 {
			t.Error("no cases, and no error")
		}
	})
}

func TestAFileFromWindowsMeansTheSame(t *testing.T) {
	const clean = "cases:\n  - name: 茶\n    files:\n      a.csv: |\n        a,b\n        1,2\n    steps:\n      - action: add\n        input: {text: $5}\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for _, text := range []string{clean, "\ufeff" + crlf, utf16} {
		all, err := read(t, text, runtime.Source{})
		if err != nil {
			t.Fatal(err)
		}
		got := []any{all[0].Name, all[0].files[0].text, all[0].steps[0].line, string(all[0].steps[0].doing.(call).input)}
		if want := []any{"茶", "a,b\n1,2\n", 8, `{"text":"$5"}`}; !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestJUnitCountsEachFileAndKeepsTextAsText(t *testing.T) {
	text := JUnit([]Outcome{
		{Case: Case{Name: "one", File: "a.yaml"}},
		{Case: Case{Name: `<"two">`, File: "a.yaml"}, Failure: "differs\n]]></failure>", Log: "\x1b[0m"},
		{Case: Case{Name: "three", File: "b.yaml"}},
	})
	var report struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Suites   []struct {
			Tests    int            `xml:"tests,attr"`
			Failures []junitFailure `xml:"testcase>failure"`
		} `xml:"testsuite"`
	}
	if err := xml.Unmarshal(text, &report); err != nil {
		t.Fatal(err)
	}
	if report.Tests != 3 || report.Failures != 1 || len(report.Suites) != 2 || report.Suites[0].Tests != 2 ||
		!reflect.DeepEqual(report.Suites[0].Failures, []junitFailure{{"differs", "differs\n]]></failure>"}}) {
		t.Errorf("%s", text)
	}
}

func kindNames() string {
	var names []string
	for _, kind := range bundle.Kinds() {
		names = append(names, string(kind))
	}
	return strings.Join(names, ", ")
}
