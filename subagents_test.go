package deerflow_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func tasks(kind string, prompts ...string) (reply modeltest.Reply) {
	for _, prompt := range prompts {
		args := fmt.Sprintf(`{"description":"Part","prompt":%q,"subagent_type":%q}`, prompt, kind)
		reply.Calls = append(reply.Calls, modeltest.Call{ID: "id-" + prompt, Name: "task", Args: args})
	}
	return reply
}

func toolResults(r modeltest.Request) string {
	var texts []string
	for _, m := range r.Messages {
		if m.Role == "tool" {
			texts = append(texts, m.Text)
		}
	}
	return strings.Join(texts, "|")
}

// delegating has the lead agent give a reply, and then repeat its results. subagent plays the rest.
func (s site) delegating(first modeltest.Reply, subagent func(modeltest.Request) modeltest.Reply) {
	s.model.Respond(func(r modeltest.Request) modeltest.Reply {
		switch {
		case strings.HasPrefix(r.System, "You are a subagent"):
			return subagent(r)
		case len(r.Messages) == 1:
			return first
		}
		return modeltest.Say(toolResults(r))
	})
}

// calling is a subagent that calls the tool that its task names, and reports the result.
func calling(r modeltest.Request) modeltest.Reply {
	if len(r.Messages) == 1 {
		return modeltest.CallTool(r.Last().Text, "{}")
	}
	return modeltest.Say(toolResults(r))
}

func plainTool(name string, run func(context.Context, agent.Call) string) agent.Tool {
	return agent.Tool{Name: name, Run: func(ctx context.Context, call agent.Call) (agent.Result, error) {
		return agent.Result{Text: run(ctx, call)}, nil
	}}
}

// taskEvents returns each task's events, as in "started running1 completed".
func (s site) taskEvents(events []deerflow.Event) map[string]string {
	byTask := map[string]string{}
	for _, event := range events {
		var custom struct {
			Type  string
			ID    string      `json:"task_id"`
			Index json.Number `json:"message_index"`
		}
		if event.Type == deerflow.EventCustom {
			s.ok(json.Unmarshal(event.Custom, &custom))
			byTask[custom.ID] = strings.TrimSpace(byTask[custom.ID] + " " + strings.TrimPrefix(custom.Type, "task_") + custom.Index.String())
		}
	}
	return byTask
}

func answerOf(events []deerflow.Event) string {
	messages := events[len(events)-1].State.Messages
	return messages[len(messages)-1].Text
}

func TestSubagentsRunAtOnceForTheSameUserInContextsOfTheirOwn(t *testing.T) {
	s := newSite(t)
	var arrived sync.WaitGroup
	arrived.Add(3)
	meet := plainTool("meet", func(_ context.Context, call agent.Call) string {
		arrived.Done()
		arrived.Wait()
		return fmt.Sprint(call.Run.Thread(), call.Run.Principal().Roles)
	})
	s.delegating(tasks("general-purpose", "a", "b", "c", "d"), func(r modeltest.Request) modeltest.Reply {
		s.contains(r.Messages, "private", false)
		for _, tool := range []string{"task", "ask_clarification", "present_files", "write_todos"} {
			s.equal(tool+" is offered", slices.Contains(r.Tools, tool), false)
		}
		if len(r.Messages) == 1 {
			return modeltest.Reply{Text: "Thinking aloud", Calls: []modeltest.Call{{Name: "meet", Args: "{}"}}, InputTokens: 1_000_000}
		}
		return modeltest.Say(r.Messages[0].Text + toolResults(r))
	})
	client := s.open(deerflow.Options{Tools: []agent.Tool{meet}}, deerflow.WithSubagents(true), deerflow.WithPlanMode(true))
	events := s.collect(client.Stream(t.Context(), "private", deerflow.WithUser("ann", "editor"), deerflow.WithThread("t")))

	s.contains(answerOf(events), "Task Succeeded. Result: a{ann t} [editor]|Task Succeeded. Result: b{ann t} [editor]|Task Succeeded. Result: c", true)
	s.contains(answerOf(events), "|Error: this task was not started", true)
	const whole = "started running1 running2 completed"
	s.equal("events", s.taskEvents(events), map[string]string{"id-a": whole, "id-b": whole, "id-c": whole})
	s.equal("millions of tokens", events[len(events)-1].Usage.InputTokens/1_000_000, 3)
	for _, event := range events {
		s.contains(event.Delta.Text+event.Message.Text, "aloud", false)
	}
}

func TestASubagentIsUnderItsParentsPolicy(t *testing.T) {
	s := newSite(t)
	s.configure("memory: {enabled: false}\nguardrails: {enabled: true, provider: {use: allowlist, config: {denied_tools: [wipe], approval_tools: [pay]}}}")
	var ran atomic.Int32
	options := deerflow.Options{KeepThreads: true, Middleware: []agent.Middleware{{
		WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
			if call.Name == "fire" {
				return agent.Result{Text: "not in your role"}, nil
			}
			return next(ctx, call)
		},
	}}}
	for _, name := range []string{"wipe", "pay", "fire"} {
		options.Tools = append(options.Tools, plainTool(name, func(context.Context, agent.Call) string { return fmt.Sprint("ran ", ran.Add(1)) }))
	}
	s.delegating(tasks("general-purpose", "wipe", "fire", "pay"), calling)
	client := s.open(options, deerflow.WithSubagents(true), deerflow.WithThread("t"))
	events := s.collect(client.Stream(t.Context(), "go"))
	s.equal("question", string(events[len(events)-1].Interrupts[0].Value), `{"type":"tool_approval","tool":"pay","args":{}}`)
	s.equal("run before the answer", ran.Load(), int32(0))

	s.ok(client.Close())
	events = s.collect(s.open(options, deerflow.WithSubagents(true), deerflow.WithThread("t")).Resume(t.Context(), true))
	for _, part := range []string{"a guardrail denied", "not in your role", "Result: ran 1"} {
		s.contains(answerOf(events), part, true)
	}
	s.equal("events", s.taskEvents(events), map[string]string{"id-pay": "started running2 completed"})
}

func TestASubagentThatCannotFinishFailsOnlyItsTask(t *testing.T) {
	s := newSite(t)
	s.configure("memory: {enabled: false}\nsubagents: {agents: {general-purpose: {max_turns: 2}}, custom_agents: {hasty: {description: d, system_prompt: p, timeout_seconds: 0.05}}}")
	first := tasks("general-purpose", "endless", "refused")
	first.Calls = append(first.Calls, tasks("hasty", "slow").Calls...)
	s.delegating(first, func(r modeltest.Request) modeltest.Reply {
		return map[string]modeltest.Reply{
			"endless": {Text: fmt.Sprint("At ", len(r.Messages)), Calls: []modeltest.Call{{Name: "absent", Args: "{}"}}},
			"refused": {Status: 400, Error: "too long"},
			"slow":    {Hold: make(chan struct{})},
		}[r.Messages[0].Text]
	})
	client := s.open(deerflow.Options{}, deerflow.WithSubagents(true))
	events := s.collect(client.Stream(t.Context(), "go"))
	for _, part := range []string{"not done after its 2 turns.\nThe last that the subagent wrote: At 3|", "too long", "timed out after 50ms"} {
		s.contains(answerOf(events), part, true)
	}
	s.equal("events", s.taskEvents(events), map[string]string{
		"id-endless": "started running1 running2 failed", "id-refused": "started running1 failed", "id-slow": "started timed_out",
	})

	s.delegating(tasks("wizard", "a"), calling)
	s.contains(answerOf(s.collect(client.Stream(t.Context(), "go"))), "Use one of: general-purpose, bash, hasty.", true)
}

func TestCancellingARunCancelsItsSubagents(t *testing.T) {
	s := newSite(t)
	ctx, cancel := context.WithCancel(t.Context())
	wait := plainTool("wait", func(ctx context.Context, _ agent.Call) string { cancel(); <-ctx.Done(); return "" })
	s.delegating(tasks("general-purpose", "wait"), calling)
	config, err := s.open(deerflow.Options{Tools: []agent.Tool{wait}}).AgentConfig(deerflow.WithSubagents(true))
	s.ok(err)
	lead, err := agent.New(config)
	s.ok(err)
	var last any
	_, err = lead.Run(ctx, agent.Input{Messages: []agent.Message{agent.Human("go")}}, func(e agent.Event) {
		if e.Kind == agent.EventCustom {
			last = e.Custom
		}
	})
	s.is(err, context.Canceled)
	s.contains(last, "task_cancelled", true)
	s.equal("requests", len(s.model.Requests()), 2)
}

func TestEachTypeOfSubagentHasItsOwnToolsSkillsAndModel(t *testing.T) {
	s := newSite(t)
	cheap := modeltest.New(t, modeltest.Anthropic, modeltest.Say("reviewed"))
	s.write("config.yaml", "memory: {enabled: false}\nmodels: ["+s.model.YAML("default")+", "+cheap.YAML("cheap")+`]
subagents:
  custom_agents:
    reviewer: {description: Reads drafts, system_prompt: Be strict., tools: [read_file, ls, task], disallowed_tools: [ls], skills: [style], model: cheap}`)
	for _, name := range []string{"style", "charts"} {
		s.write("skills/custom/"+name+"/SKILL.md", "---\nname: "+name+"\ndescription: d\n---\n")
	}
	s.write("agents/reader/config.yaml", "tool_groups: ['file:read']")
	first := tasks("reviewer", "a")
	first.Calls = append(first.Calls, tasks("bash", "b").Calls...)
	s.delegating(first, func(r modeltest.Request) modeltest.Reply {
		return modeltest.Say(fmt.Sprint(slices.Sorted(slices.Values(r.Tools))))
	})
	client := s.open(deerflow.Options{}, deerflow.WithSubagents(true))

	s.contains(answerOf(s.collect(client.Stream(t.Context(), "go"))), "reviewed|Task Succeeded. Result: [bash ls read_file str_replace write_file]", true)
	s.contains(string(s.lastRequest().Body), "reviewer: Reads drafts", true)
	asked := cheap.Requests()[0]
	s.equal("tools", asked.Tools, []string{"read_file"})
	for part, want := range map[string]bool{"Be strict.": true, "style/SKILL.md": true, "charts": false, "present_files": false} {
		s.contains(asked.System, part, want)
	}

	s.delegating(tasks("bash", "b"), calling)
	s.contains(answerOf(s.collect(client.Stream(t.Context(), "go", deerflow.WithAgent("reader")))), "Use one of: general-purpose, reviewer.", true)
}
