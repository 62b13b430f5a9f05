package deerflow_test

import (
	"bytes"
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func TestWithNoModelAllButTurnsWorks(t *testing.T) {
	s := newSite(t)
	s.write("config.yaml", "")
	client := s.open(deerflow.Options{})
	_, err := client.Chat(t.Context(), "Hello")
	s.is(err, deerflow.ErrNoModel)
	s.contains(err, "OPENAI_MODEL", true)
	_, err = client.AddFact(t.Context(), deerflow.FactChange{Content: "Likes tea"})
	s.ok(err)
}

func TestAFullDeerFlowFileStartsWithOneWarningOfWhatIsIgnored(t *testing.T) {
	s := newSite(t)
	full, err := os.ReadFile("internal/config/testdata/deerflow.yaml")
	s.ok(err)
	s.write("config.yaml", string(full))
	s.write(".env", "MODEL_KEY=k")
	s.write("extensions_config.json", `{"mcpServers": {"wiki": {"command": "wiki"}, "idle": {"enabled": false}}}`)
	var log bytes.Buffer
	client := s.open(deerflow.Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))})

	s.equal("lines logged", strings.Count(log.String(), "\n"), 3) // the others are for the Python plugin, and the search key that is not set
	for part, want := range map[string]bool{"scheduler": true, "web_search is left out": true, "Python plugin bookmarks": true, "wiki": false} {
		s.contains(&log, part, want)
	}
	s.equal("models", len(client.Models()), 6)
	info, err := client.Model("claude")
	s.ok(err)
	s.equal("model", info, deerflow.ModelInfo{Name: "claude", Model: "claude-example", DisplayName: "claude", SupportsThinking: true, SupportsVision: true})
	_, err = client.Model("absent")
	s.is(err, fs.ErrNotExist)
}

func TestAFailedStartNamesTheFaultAndReleasesTheFolder(t *testing.T) {
	s := newSite(t)
	builtin := counter(nil)
	builtin[0].Name = "write_todos"
	for want, options := range map[string]deerflow.Options{
		`"titel"`:                           {Before: map[string][]agent.Middleware{"titel": {{Name: "mine"}}}},
		`two tools are named "write_todos"`: {Tools: builtin},
		"required plugin":                   {Plugins: []runtime.Source{{Path: filepath.Join(s.dir, "absent"), Required: true}}},
		"not both":                          {KeepThreads: true, Checkpointer: new(agent.MemoryCheckpointer)},
	} {
		_, err := deerflow.New(t.Context(), s.options(options))
		s.contains(err, want, true)
	}
	s.open(deerflow.Options{})
	_, err := deerflow.New(t.Context(), s.options(deerflow.Options{}))
	s.contains(err, "in use by another", true)
}

func TestMiddlewareIsPlacedBesideBuiltinsWithClarificationLast(t *testing.T) {
	s := newSite(t)
	config, err := s.open(deerflow.Options{
		Middleware: []agent.Middleware{{Name: "late"}},
		Before:     map[string][]agent.Middleware{middleware.NameThreadData: {{Name: "a"}, {Name: "b"}}},
		After:      map[string][]agent.Middleware{middleware.NameTodoList: {{Name: "c"}}, middleware.NameClarification: {{Name: "d"}}},
	}).AgentConfig()
	s.ok(err)
	var names []string
	for _, m := range config.Middleware {
		names = append(names, m.Name)
	}
	s.equal("first", names[:3], []string{"a", "b", "thread_data"})
	s.equal("after one that is off", names[slices.Index(names, "todo_list")+1], "c")
	s.equal("last", names[len(names)-3:], []string{"d", "late", "clarification"})
}

func TestSwitchesApplyToTheirOwnCallAlone(t *testing.T) {
	s := newSite(t)
	const thinking = ", supports_thinking: true, thinking: {type: enabled}}"
	thinker := modeltest.New(t, modeltest.Anthropic)
	s.write("config.yaml", "memory: {enabled: false}\nmodels: ["+s.model.YAML("default")+", "+strings.Replace(thinker.YAML("thinker"), "}", thinking, 1)+"]")
	task := counter(nil)
	task[0].Name = "task"
	client := s.open(deerflow.Options{Tools: task})

	on := s.ask(client, "Hello", deerflow.WithPlanMode(true), deerflow.WithSubagents(true))
	off := s.ask(client, "Hello")
	for _, tool := range []string{"write_todos", "task"} {
		s.contains(on.Tools, tool, true)
		s.contains(off.Tools, tool, false)
	}
	s.model = thinker
	s.equal("thinking by default", s.ask(client, "Hello", deerflow.WithModel("thinker")).Thinking, true)
	s.equal("thinking switched off", s.ask(client, "Hello", deerflow.WithModel("thinker"), deerflow.WithThinking(false)).Thinking, false)
}

func TestSkillsAndNamedAgentsFollowTheirFiles(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"charting", "proofing"} {
		s.write("skills/public/"+name+"/SKILL.md", "---\nname: "+name+"\ndescription: Useful.\n---\nSteps.")
	}
	s.write("agents/poet/config.yaml", "skills: [proofing]\ntool_groups: [verse]")
	s.write("agents/poet/SOUL.md", "Answer in rhyme.")
	tools := counter(nil)
	tools[0].Group = "sums"
	client := s.open(deerflow.Options{Tools: tools})

	s.contains(s.ask(client, "Hello").System, "charting", true)
	s.contains(s.ask(client, "Hello", deerflow.WithSkills()).System, "charting", false)
	poet := s.ask(client, "Hello", deerflow.WithAgent("poet"))
	s.contains(poet.System, "Answer in rhyme.", true)
	s.contains(poet.System, "charting", false)
	s.contains(poet.Tools, "count", false)

	s.write("agents/poet/SOUL.md", "Answer in prose.")
	s.contains(s.ask(client, "Hello", deerflow.WithAgent("poet")).System, "Answer in prose.", true)
	s.ok(client.SetSkillEnabled("charting", false))
	s.contains(s.ask(client, "Hello").System, "charting", false)
	skills, err := client.Skills()
	s.ok(err)
	s.equal("listed", skills[0], deerflow.Skill{Name: "charting", Description: "Useful.", Category: "public"})
	s.is(client.SetSkillEnabled("absent", true), fs.ErrNotExist)
}

func TestPluginToolsReachTheAgentUnderTheGuardrails(t *testing.T) {
	const tool = "ext_acme_notes_count_notes_d8aad91f72da"
	s := newSite(t, modeltest.CallTool(tool, "{}"), modeltest.Say("None."), modeltest.CallTool(tool, "{}"), modeltest.Say("Denied."))
	notes := guesttest.Bundle(t, "examples/notes")
	options := deerflow.Options{Plugins: []runtime.Source{{Path: notes, Config: map[string]any{"enabled": true}}}}
	client := s.open(options)
	s.collect(client.Stream(t.Context(), "How many?"))
	s.equal("result", s.lastRequest().Last().Text, `{"count":0}`)
	s.ok(client.Close())

	s.configure("memory: {enabled: false}\nguardrails: {enabled: true, provider: {use: allowlist, config: {denied_tools: [acme.notes/count_notes]}}}")
	client = s.open(options)
	s.collect(client.Stream(t.Context(), "How many?"))
	s.contains(s.lastRequest().Last().Text, `"count"`, false)

	s.ok(os.WriteFile(filepath.Join(notes, "plugin.wasm"), []byte("damaged"), 0o600))
	s.contains(client.Reload(t.Context()), "plugin", true)
	s.contains(s.ask(client, "Hello").Tools, tool, true)
}

func TestConfiguredLimitsReachTheMiddleware(t *testing.T) {
	s := newSite(t)
	s.configure(`memory: {enabled: false}
title: {max_words: 2}
loop_detection: {warn_threshold: 2, hard_limit: 3}
summarization: {enabled: true, trigger: {type: messages, value: 9}, keep: {type: messages, value: 1}, summary_prompt: "Shorten {messages}"}`)
	s.model.Respond(func(r modeltest.Request) modeltest.Reply {
		if bytes.Contains(r.Body, []byte(`"tool_choice":"none"`)) || len(r.Tools) == 0 {
			return modeltest.Say("Enough.")
		}
		return modeltest.CallTool("count", "{}")
	})
	runs := new(atomic.Int32)
	client := s.open(deerflow.Options{Tools: counter(runs), KeepThreads: true}, deerflow.WithThread("t"))
	events := s.collect(client.Stream(t.Context(), "count for ever"))
	s.equal("runs", runs.Load(), int32(2))
	s.contains(events[len(events)-1].State.Title, "count for", true)
	s.contains(events[len(events)-1].State.Title, "ever", false)
	s.collect(client.Stream(t.Context(), "more"))
	s.equal("summarised", slices.ContainsFunc(s.model.Requests(), func(r modeltest.Request) bool { return bytes.Contains(r.Body, []byte("Shorten ")) }), true)
}

func TestMCPServersKeepTheirSecrets(t *testing.T) {
	s := newSite(t)
	client := s.open(deerflow.Options{})
	s.ok(client.SetMCPServers(map[string]deerflow.MCPServer{"wiki": {Command: "wiki", Env: map[string]string{"KEY": "hunter2"}}}))
	servers, err := client.MCPServers()
	s.ok(err)
	s.equal("shown", servers["wiki"], deerflow.MCPServer{Type: "stdio", Command: "wiki", Env: map[string]string{"KEY": "***"}})
	s.ok(client.SetMCPServers(servers))
	stored, err := os.ReadFile(filepath.Join(s.dir, "extensions_config.json"))
	s.ok(err)
	s.contains(string(stored), "hunter2", true)
}

// echo is a model that repeats the last message.
type echo struct{}

func (echo) Generate(_ context.Context, req agent.Request, _ func(agent.Delta)) (agent.Message, error) {
	return agent.Message{Text: req.Messages[len(req.Messages)-1].Text}, nil
}

func TestTheProgramsModelGoesFirst(t *testing.T) {
	s := newSite(t)
	client := s.open(deerflow.Options{Model: echo{}})
	reply, err := client.Chat(t.Context(), "Hello")
	s.equal("reply", []any{reply, err}, []any{"Hello", nil})
	s.equal("names", []string{client.Models()[0].Name, client.Models()[1].Name}, []string{"custom", "default"})
}
