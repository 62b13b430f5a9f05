package model_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/internal/config"
)

const countNotes = "ext_acme_notes_count_notes_d8aad91f72da"

const notesScript = `turns:
  - when: how many
    replies:
      - text: Counting.
        tool_calls:
          - name: acme.notes/count_notes
            args: {asked: "{{input}}", limit: 5}
          - name: add
      - text: |
          Found
          {{result}}
replies:
  - text: "You said:
      {{input}}"
`

func scriptConfig(t *testing.T, script string) model.Config {
	path := filepath.Join(t.TempDir(), "script.yaml")
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	return model.Config{Name: "demo", Use: "scripted", Script: path}
}

func TestScriptPlaysTheSameHoweverItWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(notesScript)
	if err != nil {
		t.Fatal(err)
	}
	for name, script := range map[string]string{
		"clean": notesScript, "BOM": "\ufeff" + notesScript, "CRLF": strings.ReplaceAll(notesScript, "\n", "\r\n"), "UTF-16": utf16,
	} {
		t.Run(name, func(t *testing.T) {
			c := scriptConfig(t, script)
			req := ask(`How many "notes" {{result}}?`)
			req.Tools = []agent.Tool{add, {Name: countNotes}}
			first := generate(t, open(t, c), req)
			if got, want := fmt.Sprintf("%s %s %s %s", first.ToolCalls[0].Name, first.ToolCalls[0].Args, first.ToolCalls[1].Name, first.ToolCalls[1].Args),
				countNotes+` {"asked":"How many \"notes\" {{result}}?","limit":5} add {}`; got != want {
				t.Errorf("calls = %s", got)
			}

			// Another instance goes on from the history alone, whatever was slipped into it.
			req = answered(req, first)
			req.Messages = append(req.Messages, agent.Message{Role: agent.RoleHuman, Text: "A reminder.", Hidden: true})
			second := generate(t, open(t, c), req)
			if second.Text != "Found\n3\n3\n" {
				t.Errorf("second reply = %q", second.Text)
			}

			req.Messages = append(req.Messages, second, agent.Human("<uploaded_files>\n- how many.csv\n</uploaded_files>\n\nBye."))
			if got := generate(t, open(t, c), req).Text; got != "You said: Bye." {
				t.Errorf("next turn = %q", got)
			}
		})
	}
}

func TestScriptedModelSaysThatItIsOne(t *testing.T) {
	c := config.ModelEntry{Config: scriptConfig(t, notesScript), DisplayName: "Demo"}
	if name := generate(t, open(t, c.Config), ask("Hi.")).Metadata["model_name"]; c.Label() != "Demo (scripted)" || name != "scripted" {
		t.Errorf("label %q, model_name %q", c.Label(), name)
	}
}

func TestBadScriptNamesThePlaceAndTheFix(t *testing.T) {
	for script, want := range map[string]string{
		"":                                "the shortest script is",
		"replies:\n  - txt: Hi":           `[2:5] unknown field "txt"`,
		"replies: [":                      "[1:10]",
		"replies: [{}]":                   "turn 1, reply 1: it needs text or tool_calls",
		"replies: [{text: a}, {text: b}]": "the next reply would never play",
		"turns: [{when: a}]":              "turn 1 has no replies",
		"turns: [{replies: [{text: a}]}, {when: b, replies: [{text: b}]}]": `turn 1 has no "when"`,
		"replies: [{tool_calls: [{name: acme.notes.count}]}]":              "must be a plugin's namespace/name",
		"replies: [{tool_calls: [{name: a, args: [1]}]}]":                  "must be a mapping",
		"#" + strings.Repeat(" ", 1<<20):                                   "larger than 1 MiB",
		"replies: " + strings.Repeat("[", 10_000):                          "nested",
		"replies: [&a {text: a}, *a]":                                      "aliases are not supported",
	} {
		_, err := model.New(scriptConfig(t, script))
		if got := fmt.Sprint(err); !strings.Contains(got, want) || !strings.Contains(got, "script.yaml") {
			t.Errorf("%.60q: %.200v", script, err)
		}
	}
}

func TestScriptThatDoesNotFitTheRunSaysWhy(t *testing.T) {
	m := open(t, scriptConfig(t, "turns: [{when: add, replies: [{tool_calls: [{name: add}]}]}, {when: count, replies: [{tool_calls: [{name: acme.notes/cuont}]}]}]"))
	withTools := func(text string) agent.Request {
		req := ask(text)
		req.Tools = []agent.Tool{add, {Name: countNotes}}
		return req
	}
	for want, req := range map[string]agent.Request{
		`contain one of ["add" "count"]`:             withTools("Hello."),
		"calls acme.notes/cuont, which is not among": withTools("Count."),
		"has nothing after reply 1 of turn 1":        answered(withTools("Add."), generate(t, m, withTools("Add."))),
	} {
		if _, err := m.Generate(t.Context(), req, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
