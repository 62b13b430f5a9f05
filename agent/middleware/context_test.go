package middleware_test

import (
	"context"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/modeltest"
)

func summarising(t *testing.T, trigger, keep middleware.Size, replies ...modeltest.Reply) (middleware.Options, *modeltest.Server) {
	model, server := at.Model(t, modeltest.Chat, replies...)
	server.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Say("ASIDE") })
	return middleware.Options{Summarization: middleware.SummarizationOptions{Model: model, Triggers: []middleware.Size{trigger}, Keep: keep}}, server
}

func TestASummaryNeverPartsACallFromItsResultsAndKeepsTheQuestion(t *testing.T) {
	o, summariser := summarising(t, middleware.Size{Messages: 9}, middleware.Size{Messages: 2})
	f := standard(t, o, modeltest.Say("old answer"), at.Calls("ping"), at.Calls("ping", "ping", "ping"), modeltest.Say("done"))
	f.Run(agent.Input{Messages: []agent.Message{{Role: agent.RoleSystem, Text: "rule"}, agent.Human("old question")}})
	f.Say("the question")
	at.Equal(t, at.Outline(f.Stored().State.Messages), "system:rule human(summary) human:the question ai[ping][ping][ping] tool:ping tool:ping tool:ping ai:done")
	at.Contains(t, summariser.Requests()[0].Last().Text, "human: old question\nai: old answer\nai:  [calls ping {}]\ntool: ping")
	at.Contains(t, f.LastRequest().Messages[0].Text, "ASIDE")
	at.Equal(t, f.Streamed(), "done")
}

func TestTokensAndFractionsTriggerASummaryOfBoundedInput(t *testing.T) {
	for _, trigger := range []middleware.Size{{Tokens: 30_000}, {Fraction: 0.25}} {
		o, summariser := summarising(t, trigger, middleware.Size{Tokens: 100})
		o.Summarization.Prompt = "Shorten: {messages}"
		long := modeltest.Say(strings.Repeat("word ", 14_000))
		f := standard(t, o, long, long, long, long, modeltest.Say("e"))
		f.Say("my name is Needle")
		f.Say("b")
		at.Equal(t, len(summariser.Requests()), 0)
		f.Say("c")
		f.Say("d")
		at.Equal(t, at.Outline(f.Say("e").State.Messages), "human(summary) human:e ai:e")
		first, second := summariser.Requests()[0].Last().Text, summariser.Requests()[1].Last().Text
		at.Contains(t, first, "Shorten: human: my name is Needle", "human: b")
		at.Contains(t, second, "ASIDE", "human: d")
		if len(first) > 16_100 {
			t.Errorf("the summariser was shown %d bytes", len(first))
		}
	}
}

func TestAFailedSummaryLosesNoHistory(t *testing.T) {
	o, _ := summarising(t, middleware.Size{Messages: 3}, middleware.Size{Messages: 1}, modeltest.Reply{Status: 500})
	f := standard(t, o, modeltest.Say("1"), modeltest.Say("2"))
	f.Say("a")
	at.Equal(t, at.Outline(f.Say("b").State.Messages), "human:a ai:1 human:b ai:2")
	at.Contains(t, f.Log(), "not summarised")
}

func TestATodoListOutlivesASummary(t *testing.T) {
	o, _ := summarising(t, middleware.Size{Messages: 7}, middleware.Size{Messages: 2})
	o.PlanMode = true
	const write = `write_todos {"todos":[{"content":"research","status":"in_progress"}]}`
	f := standard(t, o, at.Calls(`write_todos {"todos":[{"content":"x","status":"soon"}]}`), at.Calls(write), at.Calls("ping"), modeltest.Say("done"))
	end := f.Say("plan")
	at.Contains(t, f.Server.Requests()[1].Last().Text, "Error: invalid arguments")
	at.Equal(t, end.State.Todos, "[{research in_progress}]")
	at.Equal(t, at.Outline(end.State.Messages), "human:plan human(summary) ai[ping] tool:ping human(todo_reminder) ai:done")
	at.Contains(t, f.LastRequest().Last().Text, "[in_progress] research")
}

func TestTitles(t *testing.T) {
	for _, c := range []struct {
		question string
		model    *modeltest.Reply
		want     string
	}{
		{"  Plan a\ntrip ", nil, "Plan a trip"},
		{"one two three four five six seven", nil, "one two three four five six…"},
		{strings.Repeat("长", 70), nil, strings.Repeat("长", 59) + "…"},
		{"hello", &modeltest.Reply{Text: "\"A Greeting\"\nI chose it because"}, "A Greeting"},
		{"hello", &modeltest.Reply{Status: 500}, "hello"},
	} {
		var o middleware.Options
		if c.model != nil {
			o.Title.Model, _ = at.Model(t, modeltest.Chat, *c.model)
		}
		f := standard(t, o, modeltest.Say("answer"), modeltest.Say("more"))
		f.Say(c.question)
		at.Equal(t, f.Streamed(), "answer")
		f.Say("something else")
		at.Equal(t, f.Stored().State.Title, c.want)
	}
}

// notebook remembers every turn, word for word.
type notebook map[string]string

func (n notebook) Recall(_ context.Context, userID, agentName string) (string, error) {
	return n[userID+"/"+agentName], nil
}

func (n notebook) Observe(_ context.Context, turn middleware.MemoryTurn) error {
	n[turn.Thread.UserID+"/"+turn.AgentName] += turn.Question + "=" + turn.Answer + ";"
	return nil
}

func TestMemoryEndsTheSystemTextAndSeesOnlyQuestionsAndAnswers(t *testing.T) {
	notes := notebook{}
	f := standard(t, middleware.Options{DataDir: t.TempDir(), Memory: notes, AgentName: "coder"}, at.Calls("ping"), modeltest.Say("hello"), modeltest.Reply{Status: 401})
	f.Run(agent.Input{Messages: []agent.Message{{Role: agent.RoleHuman, Text: "hi", Files: []agent.File{{Name: "a.csv"}}}}})
	before := f.LastRequest().System
	f.Say("this one fails")
	at.Equal(t, notes, "map[owner/coder:hi=hello;]")
	added, isPrefix := strings.CutPrefix(f.LastRequest().System, before)
	at.Equal(t, isPrefix, true)
	at.Contains(t, added, "## Memory Context", "hi=hello;")
}
