package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// provider is a stand-in, and the README's variables for it.
type provider struct {
	protocol      modeltest.Protocol
	prefix, model string
	// refusals is how many requests a new process has refused before it has learned the provider's ways.
	refusals int
}

var providers = map[string]provider{
	"Claude": {modeltest.Anthropic, "ANTHROPIC", "claude-opus-5-5", 0},
	"GPT":    {modeltest.OpenAI, "OPENAI", "gpt-6.2-sol", 1},
	"Gemini": {modeltest.Gemini, "OPENAI", "gemini-3.8-flash", 0},
	"Ollama": {modeltest.Ollama, "OPENAI", "qwen3", 0},
}

func (p provider) deploy(t *testing.T) (*deployment, *modeltest.Server) {
	d, model := newDeployment(t), modeltest.New(t, p.protocol)
	d.write(".env", fmt.Sprintf("%[1]s_MODEL=%s\n%[1]s_BASE_URL=%[3]s\n%[1]s_API_KEY=%[4]s\n", p.prefix, p.model, model.URL, modeltest.Key))
	return d, model
}

// exits runs a command that must end with the status, and gives its two outputs.
func (d *deployment) exits(status int, args ...string) (stdout, stderr string) {
	d.t.Helper()
	var out, notes bytes.Buffer
	cmd := d.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &notes
	_ = cmd.Run()
	if cmd.ProcessState.ExitCode() != status {
		d.t.Errorf("deerflow %s: %v, want status %d\n%s%s", args, cmd.ProcessState, status, &out, &notes)
	}
	return out.String(), notes.String()
}

// Each turn is a process of its own, which updates memory as it ends, so the next one's prompt differs.
func TestTenTurnsOnEachProviderFromTheReadmesVariables(t *testing.T) {
	t.Parallel()
	for name, p := range providers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, model := p.deploy(t)
			model.Respond(func(r modeltest.Request) modeltest.Reply {
				if r.Truncated && r.Path == "/api/chat" {
					t.Error("the start of the prompt was dropped")
				}
				count := slices.IndexFunc(r.Tools, func(name string) bool { return strings.Contains(name, "count_notes") })
				switch {
				case count < 0:
					fact, _ := json.Marshal(fmt.Sprint("Fact number ", len(model.Requests())))
					return modeltest.Say(`{"newFacts":[{"content":` + string(fact) + `,"category":"context","confidence":0.9}]}`)
				case r.Last().Role == "tool":
					return modeltest.Reply{Reasoning: "That is the count.", Text: "It gave " + r.Last().Text}
				}
				return modeltest.Reply{Reasoning: "I should count.", Calls: []modeltest.Call{{Name: r.Tools[count], Args: "{}"}}}
			})
			for turn := range 10 {
				question := fmt.Sprintf("Turn %d: how many notes? %s", turn, strings.Repeat("Please. ", 250))
				out, notes := d.exits(0, "chat", "--plugin", guesttest.Bundle(t, "examples/notes"), "--thread", "t", question)
				if refusals := model.TakeRefusals(); out != "It gave {\"count\":0}\n" || len(refusals) != p.refusals || strings.Contains(notes, "WARN") {
					t.Fatalf("turn %d printed %q and %q, after the refusals %.500v", turn, out, notes, refusals)
				}
			}
			requests := slices.DeleteFunc(model.Requests(), func(r modeltest.Request) bool { return r.Tools == nil })
			last := requests[len(requests)-1]
			expectContains(t, string(last.Body), "Turn 0:", "Turn 9:")
			if facts := strings.Count(string(last.Body), "Fact number"); facts != 9 {
				t.Errorf("the last turn was told %d facts, want 9", facts)
			}
			if searches := slices.Contains(last.Tools, "web_search"); searches != (name == "Claude" || name == "GPT") {
				t.Errorf("web_search is offered: %t", searches)
			}
		})
	}
}

func TestSearchUsesTheModelsKeyUnlessAProviderIsSet(t *testing.T) {
	t.Parallel()
	d, model := providers["Claude"].deploy(t)
	d.write("config.yaml", "memory: {enabled: false}")
	model.Push(modeltest.CallTool("web_search", `{"query":"tea","max_results":"1"}`), modeltest.Reply{Pages: []modeltest.Page{
		{Title: "Figs", URL: "https://example.com/figs"}, {Title: "Tea & more", URL: "https://example.com/tea", Quote: "It is a leaf."},
	}})
	model.Respond(func(r modeltest.Request) modeltest.Reply { return modeltest.Say(r.Last().Text) })
	if got := d.succeed("chat", "Search."); got != `[{"title":"Tea & more","url":"https://example.com/tea","content":"It is a leaf."}]` {
		t.Errorf("the tool gave %s", got)
	}

	for config, want := range map[string]string{
		"tools: [{name: web_search, use: searxng, base_url: 'http://127.0.0.1:1'}]": "web_search: it uses searxng",
		"tools: []": "configuration: it is valid\nFAILED",
	} {
		d.write("config.yaml", config)
		out, _ := d.exits(1, "doctor") // this model makes no tool call
		expectContains(t, out, want)
	}
}

func TestChatsExitStatusSaysHowTheReplyEnded(t *testing.T) {
	t.Parallel()
	d, model := provider{modeltest.Chat, "OPENAI", "m", 0}.deploy(t)
	d.write("config.yaml", "memory: {enabled: false}")
	for status, reply := range map[int]modeltest.Reply{
		1: {Status: 401}, 3: {Text: "half", OutOfTokens: true}, 4: {Text: "half", Filtered: true}, 5: {Text: "No.", Refusal: true}, 6: {},
	} {
		model.Push(reply, modeltest.Say("whole"))
		thread := fmt.Sprint("t", status)
		out, notes := d.exits(status, "chat", "--thread", thread, "Go.")
		expectContains(t, notes, "--thread "+thread+" --retry")
		if strings.TrimSpace(out) != reply.Text {
			t.Errorf("status %d came with %q", status, out)
		}
		if got := d.succeed("chat", "--thread", thread, "--retry"); got != "whole" {
			t.Errorf("the retry gave %q", got)
		}
	}
}

func TestEndingsTheGaugeAndCompactionOverHTTPAndInChat(t *testing.T) {
	t.Parallel()
	d, model := provider{modeltest.Chat, "OPENAI", "m", 0}.deploy(t)
	d.write("config.yaml", "memory: {enabled: false}")
	token := d.signUp("owner@example.com")
	s := d.serve()
	const thread = "/api/threads/t"
	model.Push(modeltest.Reply{Text: "half", OutOfTokens: true, InputTokens: 64_000}, modeltest.Reply{Text: "whole", InputTokens: 64_000})
	question := `{"if_not_exists":"create","input":{"messages":["` + strings.Repeat("word ", 40_000) + `"]}}`
	expectContains(t, s.expect(200, token, "POST "+thread+"/runs/wait", question), `"finish_reason":"length"`, `"context_usage":{"tokens":64009,"window":128000`)
	expectContains(t, s.expect(200, token, "GET "+thread+"/runs", ""), `"status":"error"`)
	again := s.expect(200, token, "POST "+thread+"/runs/wait", `{}`)
	expectContains(t, again, `"whole"`)
	expectLacks(t, again, `"half"`)

	chat := []string{"chat", "--user", "owner@example.com", "--thread", "t"}
	_, notes := d.exits(0, append(chat, "--context")...)
	expectContains(t, notes, "50% full: 64009 of 128000 tokens")

	model.Push(modeltest.Reply{Status: 500}, modeltest.Say("SUMMARY"), modeltest.Say("next"), modeltest.Say("SECOND"))
	s.expect(502, token, "POST "+thread+"/compact", `{}`)
	s.expect(422, token, "POST "+thread+"/compact", `{"model_name":"absent"}`)
	s.expect(404, d.signUp("other@example.com"), "POST "+thread+"/compact", `{}`)
	expectContains(t, s.expect(200, token, "POST "+thread+"/compact", ""), `"compacted":true`, `"removed_message_count":2`)
	expectContains(t, s.expect(200, token, "POST "+thread+"/compact", `{"force":true}`), `"compacted":false`)
	expectContains(t, s.expect(200, token, "GET "+thread+"/state", ""), "word word", `"whole"`, `"summary":"SUMMARY"`)
	d.exits(0, append(chat, "Go on.")...)
	sent := string(model.Requests()[len(model.Requests())-1].Body)
	expectContains(t, sent, "SUMMARY")
	expectLacks(t, sent, "word word")
	_, notes = d.exits(0, append(chat, "--compact")...)
	expectContains(t, notes, "Summarised 2 message(s)")
}

func TestDoctorSaysWhatToMend(t *testing.T) {
	t.Parallel()
	for name, p := range providers {
		d, model := p.deploy(t)
		model.Respond(func(r modeltest.Request) modeltest.Reply {
			if r.Last().Role == "tool" {
				return modeltest.Say(r.Last().Text)
			}
			return modeltest.CallTool("look_up", `{"name":"deerflow"}`)
		})
		out, _ := d.exits(0, "doctor")
		expectContains(t, out, "ok       model "+p.model+": it called a tool", "its context window is")
		if refusals := model.TakeRefusals(); len(refusals) != p.refusals {
			t.Errorf("%s refused %v", name, refusals)
		}
	}

	d, model := newDeployment(t), modeltest.New(t, modeltest.Chat, modeltest.Reply{Status: 401, Error: "not " + modeltest.Key}, modeltest.Say("I have no tools."))
	d.write("config.yaml", "titel: {enabled: false}\nplugins: [{use: absent}]\nmodels: ["+model.YAML("locked")+", "+model.YAML("plain")+"]")
	shareCache(t, d.path("desk/cache"))
	args, err := json.Marshal([]string{"mcp", guesttest.Bundle(t, "examples/notes"), "--data-dir", "desk"})
	must(t, err)
	d.write("extensions_config.json", fmt.Sprintf(`{"mcpServers":{"desk":{"command":"deerflow","args":%s},"gone":{"command":"./absent"}}}`, args))
	out, notes := d.exits(1, "doctor")
	expectContains(t, out, "did you mean title?", "FAILED   plugin", "model locked: The model provider rejected the credentials", "model plain: it answered, but made no tool call",
		"ok       MCP server desk: it has", "FAILED   MCP server gone:")
	expectContains(t, notes, "4 check(s) failed")
	expectLacks(t, out, modeltest.Key)

	d.write("config.yaml", "models: [{use: openai}]")
	out, _ = d.exits(1, "doctor")
	expectContains(t, out, "FAILED   configuration: config.yaml:1")
}
