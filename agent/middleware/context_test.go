package middleware_test

import (
	"context"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func summarising(t *testing.T, trigger, keep middleware.Size, replies ...modeltest.Reply) (middleware.Options, *modeltest.Server) {
	model, server := at.Model(t, modeltest.Chat, replies...)
	server.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Say("ASIDE") })
	return middleware.Options{Summarization: middleware.SummarizationOptions{Model: model, Triggers: []middleware.Size{trigger}, Keep: keep}}, server
}

// sent outlines the last request, with the texts that are short.
func sent(f *at.Fixture) string {
	var words []string
	for _, m := range f.LastRequest().Messages {
		if m.Text != "" && len(m.Text) < 20 {
			m.Role += ":" + m.Text
		}
		words = append(words, m.Role)
	}
	return strings.Join(words, " ")
}

func TestASummaryNeverPartsACallFromItsResultsAndKeepsTheQuestion(t *testing.T) {
	o, summariser := summarising(t, middleware.Size{Messages: 9}, middleware.Size{Messages: 2})
	f := standard(t, o, modeltest.Say("old answer"), at.Calls("ping"), at.Calls("ping", "ping", "ping"), modeltest.Say("done"))
	f.Run(agent.Input{Messages: []agent.Message{{Role: agent.RoleSystem, Text: "rule"}, agent.Human("old question")}})
	f.Say("the question")
	at.Equal(t, at.Outline(f.Stored().State.Messages), "system:rule human:old question ai:old answer "+
		"human:the question ai[ping] tool:ping ai[ping][ping][ping] tool:ping tool:ping tool:ping ai:done")
	at.Equal(t, sent(f), "user user:the question assistant tool:ping tool:ping tool:ping")
	at.Contains(t, f.LastRequest().System, "rule")
	at.Contains(t, summariser.Requests()[0].Last().Text, "human: old question\nai: old answer\nhuman: the question\nai:  [calls ping {}]\ntool: ping")
	at.Contains(t, f.LastRequest().Messages[0].Text, "ASIDE")
	at.Equal(t, f.Streamed(), "done")
}

func TestTokensAndFractionsTriggerASummaryOfBoundedInput(t *testing.T) {
	for _, trigger := range []middleware.Size{{Tokens: 30_000}, {Fraction: 0.25}} {
		o, summariser := summarising(t, trigger, middleware.Size{Tokens: 100})
		o.Summarization.Prompt, o.Summarization.TrimTokens = "Shorten: {messages}", 4000
		long := modeltest.Say(strings.Repeat("word ", 14_000))
		f := standard(t, o, long, long, long, long, modeltest.Say("e"))
		f.Say("my name is Needle")
		f.Say("b")
		at.Equal(t, len(summariser.Requests()), 0)
		f.Say("c")
		f.Say("d")
		f.Say("e")
		at.Equal(t, sent(f), "user user:e")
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
	f.Say("b")
	at.Equal(t, sent(f), "user:a assistant:1 user:b")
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
	at.Equal(t, sent(f), "user user user:plan assistant tool:ping")
	at.Contains(t, f.LastRequest().Messages[0].Text, "[in_progress] research")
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

func TestMemorySeesOnlyQuestionsAndAnswers(t *testing.T) {
	notes := notebook{}
	f := standard(t, middleware.Options{DataDir: t.TempDir(), Memory: notes, AgentName: "coder"},
		at.Calls("ping"), modeltest.Say("hello"), modeltest.Reply{Status: 401}, modeltest.Reply{Text: "No.", Refusal: true})
	f.Run(agent.Input{Messages: []agent.Message{{Role: agent.RoleHuman, Text: "hi", Files: []agent.File{{Name: "a.csv"}}}}})
	f.Say("this one fails")
	f.Say("and this is refused")
	at.Equal(t, notes, "map[owner/coder:hi=hello;]")
}

func TestAChangeOfMemoryLeavesTheStartOfTheRequestAlone(t *testing.T) {
	notes := notebook{}
	f := standard(t, middleware.Options{Memory: notes})
	f.Server.Respond(ok)
	for _, turn := range []struct{ notes, want string }{
		{"", "user:q"},
		{"Likes tea.", "user:q assistant:ok user user:q"},
		{"Likes tea.", "user:q assistant:ok user user:q assistant:ok user:q"},
		{"Likes figs.", "user:q assistant:ok user:q assistant:ok user:q assistant:ok user user:q"},
		{"", "user:q assistant:ok user:q assistant:ok user:q assistant:ok user:q assistant:ok user:q"},
	} {
		notes["owner/"] = turn.notes
		stored, err := f.Say("q").State.MarshalJSON()
		at.Equal(t, []any{err, sent(f), f.LastRequest().System}, []any{nil, turn.want, f.Server.Requests()[0].System})
		at.Contains(t, string(f.LastRequest().Body), turn.notes)
		at.Lacks(t, string(stored), "Likes")
	}
}
